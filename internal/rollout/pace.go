package rollout

import (
	"slices"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// pace is how many VMs one write may set moving, or 0 if Compute's own budget is the only limit. That budget cannot be less
// than one VM for each zone, so only a canary that grows bit by bit keeps a small regional group serving.
func (g *Group) pace() int {
	size := g.size()
	budget, asked := g.budget()
	switch {
	case size < 2, g.oneStep():
	case g.Spec.KeepsVMs():
		if budget > 1 || g.hasty() {
			return 1
		}
	case budget >= size && asked:
	case budget >= size || g.hasty():
		return max(1, g.readyVMs()-1)
	}
	return 0
}

// cannotBePaced reports whether the group needs a pace, and has kept a template that was set by hand. Any write of the spec's
// templates would then outdate all its VMs at once.
func (g *Group) cannotBePaced() bool {
	ofTemplate := func(d resource.Drift) bool {
		part, inSpec := spec.PathOf(d.Field)
		return inSpec && part.Overlaps(spec.TemplateParts...)
	}
	mode := plan.DriftMode(spec.Value(g.Management.Drift))
	keepsDrift := mode == plan.Safe || mode == plan.Report
	return g.pace() > 0 && keepsDrift && g.current() && slices.ContainsFunc(g.Status.Drift, ofTemplate)
}

// hasty reports whether Compute, for lack of a health check, goes on to the next VM before the load balancer has taken up the last.
func (g *Group) hasty() bool { return g.Spec.AutoHealingPolicies == nil && g.balanced() }

// budget is how many VMs Compute may take down at once. asked says that the spec could have allowed fewer.
func (g *Group) budget() (vms int, asked bool) {
	zones := max(1, len(spec.Value(g.Status.GroupManager).Zones))
	written := spec.Value(g.Spec.UpdatePolicy).MaxUnavailable
	switch {
	case written == nil:
		return zones, false
	case written.Nothing():
		return 0, false
	}
	return max(1, written.Of(g.size())), written.Percent != nil || spec.Value(written.Fixed) > zones
}

// atRest reports whether no VM is on its way up, as far as waiting can bring that about.
func (g *Group) atRest() bool {
	return g.readyVMs() >= g.size() || spec.Value(g.Status.Instances).Stable || g.Status.Phase == resource.PhaseDegraded
}

// mayWiden reports whether the canary can take another VM. Where none of the others serves, waiting for them gains nothing.
func (g *Group) mayWiden() bool {
	canaries := g.count()
	return g.atRest() || canaries.Ready == canaries.Total && canaries.Ready == g.readyVMs()
}

// hangsOnOneVM reports whether a step could take down the only VM that serves. Compute chooses which VM is the canary.
func (g *Group) hangsOnOneVM() bool {
	budget, _ := g.budget()
	if g.pace() == 0 || g.readyVMs() != 1 || budget < g.size() {
		return false
	}
	surge := spec.Value(g.Spec.UpdatePolicy).MaxSurge
	recreates := spec.Value(spec.Value(g.Spec.UpdatePolicy).ReplacementMethod) == spec.Recreate
	return g.Spec.KeepsVMs() || recreates || surge != nil && surge.Nothing()
}

// partOfWayBack gives a spec that takes only some VMs back, unless all may go at once.
func (d *decider) partOfWayBack(m *Member, g *Group) (part spec.Spec, paced bool) {
	if part, paced = d.canaryBack(m, g); paced {
		return part, true
	}
	pace, size, before := g.pace(), g.size(), d.before(m, g)
	whole := len(g.Spec.Versions) == 0
	if taken := g.Taken; pace > 0 && whole && taken != nil && !d.isBefore(m, g, *taken) {
		// The spec's own template has reached no VM. As the default version, it would reach them all at once.
		m.Clock.Awaited = pace
		return withCanary(d.asTaken(m, g).Into(g.Spec), d.returnName(), before, pace), size > pace
	}
	if pace == 0 || d.isBack(m, g) {
		return part, false
	}
	// A version that is renamed has its VMs replaced, so the change stays the default version once it has reached them all.
	isDefault := g.hasVersion(d.returnName()) || whole && m.VMs.Ready >= m.VMs.Total
	var stay int
	switch changed, back := g.sides(g.hasVersion(d.returnName())); {
	case g.current() && changed.Ready == 0:
	case g.current():
		stay = min(changed.Total, size) - pace
		m.Clock.Awaited = min(back.Ready+pace, size-stay)
	case whole && isDefault:
		stay = size - pace
		m.Clock.Awaited = pace
	default:
		// What was last written may be on its way, and is all that goes back for now.
		stay = min(m.VMs.Ready, size-1)
		m.Clock.Awaited = size - stay
	}
	if isDefault {
		return withCanary(g.Spec, d.returnName(), before, size-stay), stay > 0
	}
	return d.onChange(m, g, stay), stay > 0
}

func (d *decider) isBefore(m *Member, g *Group, taken Earlier) bool {
	return taken.Source.WithImage(taken.Name).Digest(g.Key) == d.before(m, g).WithImage(m.From).Digest(g.Key)
}

// asTaken gives what the VMs run as a default version. The way back of an image can then no longer be told from that.
func (d *decider) asTaken(m *Member, g *Group) spec.Source {
	if d.Summary.Change.Image != "" && m.Whole == "" {
		m.Whole = d.keep(m, d.before(m, g))
	}
	return g.Taken.Source.WithImage(g.Taken.Name)
}

// sides divides the VMs into those that run the change and those that do not. countsBack says which of them count tallies.
func (g *Group) sides(countsBack bool) (changed, back resource.TemplateCount) {
	vms := g.count()
	others := resource.TemplateCount{Total: vms.others, Ready: g.readyVMs() - vms.Ready}
	if countsBack {
		return others, vms.TemplateCount
	}
	return vms.TemplateCount, others
}
