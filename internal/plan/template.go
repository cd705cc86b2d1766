package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/migd/migd/internal/spec"
)

// DefaultKeptTemplates is how many of the templates that a group has left stay, for a quick way back.
const DefaultKeptTemplates = 3

// keptRecords is how many of them it remembers more of than the name. Those records cost no quota.
const keptRecords = 3

// Template is a live instance template. As the original of a copy it is stored as JSON.
type Template struct {
	Identity
	Description string                  `json:"description,omitempty"`
	Properties  spec.InstanceProperties `json:"properties"`
	// CreateTime is known only of one that has just been read.
	CreateTime time.Time `json:"-"`
}

// Pinned is a template of the spec with its very image, and the instance template that stands for it.
type Pinned struct {
	spec.Template
	// Twin is the template itself, under migd's own name, if there is no other.
	Twin
}

// pin reports false while the template's family is not resolved, or its original not read.
func (g Goal) pin(t spec.Template) (Pinned, bool) {
	resolved := true
	if _, _, isFamily := t.Family(); isFamily {
		t.BootDisk.Image = g.Images[t.Digest()]
		resolved = t.BootDisk.Image != ""
	}
	return g.name(t), resolved && (t.From == "" || g.Originals.Of(t.From) != nil)
}

func (g Goal) name(t spec.Template) Pinned {
	// An original may have been made anew under its name, with other content.
	own := g.Key.TemplateRef(t, g.Salt+spec.Value(g.Originals.Of(t.From)).ID)
	if twin := find(g.Memory.Twins, func(twin Twin) bool { return twin.Of == own }); twin != nil {
		return Pinned{t, *twin}
	}
	return Pinned{t, Twin{Of: own, Ref: own}}
}

// InstanceTemplateOf gives the instance template that stands for a resolved source with its very image.
func (g Goal) InstanceTemplateOf(source spec.Source) string {
	if source.Template == nil {
		return source.InstanceTemplate
	}
	return g.name(*source.Template).Ref.String()
}

// InstanceTemplates gives those that stand for a spec's sources, by their pointers. It is the same for two ways to write one.
func (g Goal) InstanceTemplates(s spec.Spec, images spec.Images) map[string]string {
	g.Images = images
	links := map[string]string{}
	for pointer, source := range s.Sources(g.Key) {
		source = source.Resolve(g.Key)
		if links[pointer] = source.InstanceTemplate; source.Template != nil {
			pinned, _ := g.pin(*source.Template)
			links[pointer] = pinned.Ref.String()
		}
	}
	return links
}

func (g Goal) propertiesOf(t spec.Template) spec.InstanceProperties {
	return t.InstanceProperties(spec.Value(g.Originals.Of(t.From)).PropertiesFor(g.Key))
}

// sources gives what each version is made from, resolved, by the version's name.
func (g Goal) sources() map[string]spec.Source {
	if g.Deleting || len(g.Spec.Templates())+len(g.Originals) == 0 {
		return nil
	}
	s := g.Spec.Resolve(g.Key)
	byVersion := map[string]spec.Source{}
	if name, canary, has := canaryOf(s); has {
		byVersion[name] = spec.Source{InstanceTemplate: canary.InstanceTemplate, Template: canary.Template}
	}
	name := *s.DefaultVersionName
	// Two versions may both have no name.
	if _, taken := byVersion[name]; taken {
		name = spec.DefaultVersion
	}
	byVersion[name] = s.Source()
	return byVersion
}

func (g Goal) templates() map[string]*spec.Template {
	byVersion := map[string]*spec.Template{}
	for name, source := range g.sources() {
		if source.Template != nil {
			byVersion[name] = source.Template
		}
	}
	return byVersion
}

// Unresolved gives the templates whose image family has yet to be looked up.
func (g Goal) Unresolved() (templates []spec.Template) {
	for _, t := range g.templates() {
		if _, _, isFamily := t.Family(); isFamily && g.Images[t.Digest()] == "" {
			templates = append(templates, *t)
		}
	}
	return templates
}

// Origin is the description of an instance template. It says which template of a spec it was made from, family and all.
// It is a stored format and no message: later releases compare it, so its words must stay.
func Origin(t spec.Template) string { return "Made by migd from the template " + t.Digest() + "." }

// Inherited gives the manager's templates that an earlier record of the group may have made.
func (g Goal) Inherited(m *Manager) (refs []spec.Ref) {
	if m == nil {
		return nil
	}
	_, canary, _ := canaryOf(m.Spec)
	for _, link := range []string{m.Spec.InstanceTemplate, canary.InstanceTemplate} {
		if ref := spec.RefOf(link); ref.Project == g.Key.Project && ref.Scope == spec.Global && g.Memory.Lookup(ref).ID == "" {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Pinned gives the spec's templates that are resolved, by the names of their versions.
func (g Goal) Pinned() map[string]Pinned {
	all := map[string]Pinned{}
	for version, t := range g.templates() {
		if pinned, resolved := g.pin(*t); resolved {
			all[version] = pinned
		}
	}
	return all
}

// TemplatesToRead gives the instance templates that a plan must see. In the steady state there are none: a template cannot
// change, and cannot go while the manager has it.
func (g Goal) TemplatesToRead(m *Manager) []spec.Ref {
	refs := slices.Concat(g.spareTemplates(m), g.templatesToCompare(m))
	for _, owned := range g.Memory.Owned {
		if owned.Ref.Collection == spec.Templates && (owned.Insert != nil || g.Deleting) {
			refs = append(refs, owned.Ref)
		}
	}
	for _, pinned := range g.Pinned() {
		if !m.hasVersion(pinned.Ref) {
			refs = slices.Concat(refs, []spec.Ref{pinned.Ref, pinned.Of}, m.templatesInUse())
		}
	}
	for _, source := range g.sources() {
		if original, restored, saved := g.restoration(source); saved && !m.hasVersion(original.Ref) && !m.hasVersion(restored.Ref) {
			refs = append(refs, original.Ref, restored.Ref)
		}
	}
	slices.SortFunc(refs, func(a, b spec.Ref) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(refs)
}

// spareTemplates gives migd's templates that are older than the last few, and that neither the group nor its VMs use.
func (g Goal) spareTemplates(m *Manager) []spec.Ref {
	owned := slices.DeleteFunc(slices.Clone(g.Memory.Owned), func(o Owned) bool { return o.Ref.Collection != spec.Templates })
	kept := *cmp.Or(g.KeptTemplates, new(DefaultKeptTemplates))
	if g.InRollout {
		kept = max(kept, 1) // Its way back must not depend on the quota.
	}
	if g.TemplatesFull {
		kept = 0
	}
	if len(owned) <= kept || m == nil || !m.VersionReached && m.Instances == nil {
		return nil
	}
	wanted := g.wantedTemplates()
	owned = slices.DeleteFunc(owned, func(o Owned) bool { return slices.Contains(wanted, o.Ref) })
	var spare []spec.Ref
	for _, o := range owned[:max(0, len(owned)-kept)] {
		runs := func(vm Instance) bool { return vm.Template == o.Ref.String() }
		if o.RefusedTime.IsZero() && !m.hasVersion(o.Ref) && !slices.ContainsFunc(m.Instances, runs) {
			spare = append(spare, o.Ref)
		}
	}
	return spare
}

// wantedTemplates includes those that the spec refers to, since it may name one that migd made earlier.
func (g Goal) wantedTemplates() (refs []spec.Ref) {
	for _, pinned := range g.Pinned() {
		refs = append(refs, pinned.Ref)
	}
	for _, source := range g.sources() {
		if _, restored, saved := g.restoration(source); saved {
			refs = append(refs, restored.Ref)
		}
	}
	return slices.AppendSeq(refs, maps.Values(g.Spec.References(g.Key)))
}

// hasVersion allows for a manager that is nil.
func (m *Manager) hasVersion(template spec.Ref) bool {
	if m == nil {
		return false
	}
	_, canary, _ := canaryOf(m.Spec)
	return m.Spec.InstanceTemplate == template.String() || canary.InstanceTemplate == template.String()
}

// cleanups gives a delete for each spare template, the oldest first.
func (p *planner) cleanups(reason string) (actions []Action) {
	for _, ref := range p.goal.spareTemplates(p.observed.Manager) {
		if live := p.observed.Templates[ref]; live != nil && p.Memory.Owns(live.Identity) {
			actions = append(actions, Action{Verb: Delete, Target: ref, TargetID: live.ID, Reason: reason})
		}
	}
	return actions
}

func (p *planner) deleteSpareTemplates() {
	if p.goal.TemplatesFull {
		return
	}
	for _, action := range p.cleanups("the group has moved on, and no VM uses this template") {
		p.add(action)
	}
}

// makeRoom gives up the oldest template that was kept for a way back. A rollback can make it again.
func (p *planner) makeRoom() {
	if !p.goal.TemplatesFull || len(p.Actions) == 0 {
		return
	}
	if spare := p.cleanups("the project's quota of templates is full, and this is the group's oldest"); len(spare) > 0 {
		p.Actions = slices.Insert(p.Actions, 0, spare[0])
	}
}

// ImageChanges lists the families that a plan moves to another image than the group had.
func (p Plan) ImageChanges(before, after Goal, observed Observed) (changes []spec.Change) {
	after.Images, after.Originals = p.Images, observed.Originals
	had, has, written := before.Pinned(), after.Pinned(), after.templates()
	for _, version := range slices.Sorted(maps.Keys(has)) {
		from, to := had[version].BootDisk.Image, has[version].BootDisk.Image
		if from != "" && from != to && to != written[version].BootDisk.Image {
			changes = append(changes, spec.Change{Field: "image", From: from, To: to})
		}
	}
	return changes
}
