package group

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// CodeRolledBack refuses a write that would bring back what was rolled back.
const CodeRolledBack = plan.CodeRolledBack

// keptRejections is far more than the releases that any pipeline may still have a manifest of.
const keptRejections = 50

// Rejection is something that the group was rolled back from. It is stored as JSON, in the column "rejected".
type Rejection struct {
	// Digests sum up the template, as it was written and with its very image, or else the whole spec.
	Digests []string `json:"digests"`
	// Image is set if the rollback went to another.
	Image string `json:"image,omitempty"`
	// Instead is the image that Family stood for after the rollback.
	Family  string `json:"family,omitempty"`
	Instead string `json:"instead,omitempty"`

	// Unproven marks what was not rolled back, but edited away while none of its VMs was ready. Only a default rollback avoids it.
	Unproven bool `json:"unproven,omitempty"`

	By   Caller    `json:"by"`
	Time time.Time `json:"time"`
}

// Rejections are in the order of their rollbacks.
type Rejections []Rejection

// Story says who rolled back, when and why.
func (r Rejection) Story() string {
	story := "rolled back by " + cmp.Or(r.By.OnBehalfOf, r.By.Actor) + " at " + r.Time.UTC().Format(time.RFC3339)
	if r.By.Reason != "" {
		story += " (" + r.By.Reason + ")"
	}
	return story
}

// Of gives the newest rejection of a source or of its image, or nil.
func (all Rejections) Of(k spec.Key, source spec.Source) *Rejection {
	if len(all) == 0 {
		return nil
	}
	digest, image := source.Digest(k), source.Image(k)
	for _, r := range slices.Backward(all) {
		if !r.Unproven && r.covers(digest, image) {
			return &r
		}
	}
	return nil
}

func (r Rejection) covers(digest, image string) bool {
	return slices.Contains(r.Digests, digest) || image != "" && image == r.Image
}

func (all Rejections) barredImages() map[string]plan.BarredImage {
	barred := map[string]plan.BarredImage{}
	for _, r := range all {
		if r.Image != "" {
			barred[r.Image] = plan.BarredImage{Family: r.Family, Instead: r.Instead, Story: r.Story()}
		}
	}
	return barred
}

// release is one of a spec's sources, with all that a rejection may know it by.
type release struct {
	digests []string
	// written is the image or the family that the source names, and image is the very one.
	written, image string
	// instanceTemplate is what stands for it in Compute.
	instanceTemplate string
}

// is holds also for a template and the same one written out.
func (r release) is(other release) bool {
	return r.digests[0] == other.digests[0] || r.instanceTemplate != "" && r.instanceTemplate == other.instanceTemplate
}

func (c *change) releasesOf(s spec.Spec, images spec.Images) (releases []release) {
	k, g := c.Key, c.Group
	names := plan.Goal{Key: k, Salt: g.Salt, Originals: g.Originals, Memory: g.Progress.Memory}
	sources, inCompute := s.Sources(k), names.InstanceTemplates(s, images)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		source := sources[name].Resolve(k)
		r := release{written: source.Image(k), image: source.Image(k), instanceTemplate: inCompute[name]}
		if source.Template != nil {
			r.image = cmp.Or(images[source.Template.Digest()], r.image)
		}
		r.digests = []string{source.Digest(k), source.WithImage(r.image).Digest(k)}
		releases = append(releases, r)
	}
	return releases
}

func wholeRelease(k spec.Key, s spec.Spec) release {
	return release{digests: []string{spec.Sum(s.Resolve(k))}}
}

func (r release) rejectedBy(rejection Rejection) bool {
	return slices.ContainsFunc(r.digests, func(digest string) bool { return rejection.covers(digest, r.image) })
}

// noteRejected keeps the rejections in step with an edit, whose images are in the group already. What the edit brings
// back is forgiven, and what a rollback leaves behind is rejected.
func (c *change) noteRejected(next edit, before, after spec.Spec) error {
	g := c.Group
	unproven := c.before.hasNoneReady(before)
	if len(g.Rejected) == 0 && !next.goesBack && !unproven {
		return nil
	}
	had, has := c.releasesOf(before, c.before.Images), c.releasesOf(after, g.Images)
	if next.leaves != nil {
		had = append(had, c.releasesOf(next.leaves.Into(spec.Spec{}), nil)...)
	}
	had, has = append(had, wholeRelease(g.Key, before)), append(has, wholeRelease(g.Key, after))
	var kept Rejections
	for _, rejection := range g.Rejected {
		isRejected := func(r release) bool { return r.rejectedBy(rejection) }
		switch {
		case !slices.ContainsFunc(has, isRejected):
			kept = append(kept, rejection)
		case rejection.Unproven || slices.ContainsFunc(had, isRejected):
		case next.keepsBadOut:
			return Conflict(CodeRolledBack, "this would bring back %s. Correct it, or use force to ship it again", rejection.subject(has))
		default:
			c.warn("this brings back " + rejection.subject(has))
		}
	}
	switch {
	case next.goesBack:
		left := c.rejectionsOf(next, had, has)
		c.warnOfBars(left)
		kept = append(kept, left...)
	case unproven:
		for _, left := range c.rejectionsOf(next, had, has) {
			kept = append(kept, Rejection{Digests: left.Digests, Unproven: true, By: left.By, Time: left.Time})
		}
	}
	g.Rejected = kept[max(0, len(kept)-keptRejections):]
	return nil
}

// hasNoneReady reports whether the VMs of the group's own template fail their checks, or are not up while others are.
func (g *Group) hasNoneReady(own spec.Spec) bool {
	s := g.Status
	if s.Instances == nil || s.ObservedGeneration != g.Generation || len(own.Versions) > 0 {
		return false
	}
	template := own.Resolve(g.Key).InstanceTemplate
	if len(s.Templates) > 0 {
		template = s.Templates[0].InstanceTemplate
	}
	return slices.ContainsFunc(s.Instances.ByTemplate, func(vms resource.TemplateCount) bool {
		return vms.InstanceTemplate == template && vms.Ready == 0 && (vms.Unhealthy > 0 || s.Instances.Ready > 0)
	})
}

// subject takes a list that ends with the whole spec.
func (r Rejection) subject(has []release) string {
	what := cmp.Or(r.Image, "a template")
	if has[len(has)-1].rejectedBy(r) {
		what = "a whole spec"
	}
	return what + ", which was " + r.Story()
}

// objectionTo says why a default rollback passes over a revision, or is empty.
func (c *change) objectionTo(earlier Revision) (string, error) {
	then, err := spec.Parse(earlier.Spec)
	releases := append(c.releasesOf(then, earlier.ResolvedImages), wholeRelease(c.Key, then))
	for _, rejection := range slices.Backward(c.Group.Rejected) {
		switch {
		case err != nil || !slices.ContainsFunc(releases, func(r release) bool { return r.rejectedBy(rejection) }):
		case rejection.Unproven:
			return "had no VM that was ready when it was left", nil
		default:
			return "was " + rejection.Story(), nil
		}
	}
	return "", err
}

// rejectionsOf takes lists that end with the whole spec.
func (c *change) rejectionsOf(next edit, had, has []release) (rejections Rejections) {
	if !next.restoresAll {
		had = had[:len(had)-1]
	}
	for _, left := range had {
		rejection := Rejection{By: c.Caller, Time: c.Now, Image: left.image}
		for _, digest := range left.digests {
			if !slices.ContainsFunc(has, func(r release) bool { return slices.Contains(r.digests, digest) }) {
				rejection.Digests = append(rejection.Digests, digest)
			}
		}
		for _, kept := range has {
			if kept.image == left.image {
				rejection.Image = ""
			} else if kept.written != kept.image {
				rejection.Family, rejection.Instead = kept.written, kept.image
			}
		}
		stays := slices.ContainsFunc(has, func(r release) bool { return r.instanceTemplate != "" && r.instanceTemplate == left.instanceTemplate })
		if len(rejection.Digests) > 0 && !stays {
			rejections = append(rejections, rejection)
		}
	}
	return rejections
}
