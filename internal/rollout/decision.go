package rollout

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// Decision is what must be stored, all in one transaction.
type Decision struct {
	Next   *Rollout
	Writes []Write
	// Looks are the groups that the reconciler should observe now.
	Looks []uuid.UUID
	// Questions are for after the transaction. One that is lost is asked again.
	Questions []Question
	// Returns are the groups that a rollback after the end gives back a template, under other code than ran on it.
	Returns []Return
	// Plan is what a person's command does, for its preview, and Digest is what a plan token binds of that.
	Plan   resource.SteeringPlan
	Digest string

	exposures []exposure
}

// Return is a group's way back, which its caller's grants must allow.
type Return struct {
	Key      spec.Key
	From, To spec.Source
}

// Write changes a group's membership and, unless Spec is nil, its spec.
type Write struct {
	// Read is the group as the decision saw it.
	Read                   *Group
	Membership             group.Membership
	Spec                   *spec.Spec
	Images                 spec.Images
	GoesBack, ThroughPause bool
	By                     group.Caller
	Rest                   *group.Rest
	// Overrides lets the write pass windows and freezes.
	Overrides bool
	wayBack   spec.Source
	leaves    *spec.Source
	// LossCeiling is nil unless the write may lose data.
	LossCeiling *plan.Ceiling
}

// StillFits reports whether the write may go to a group as it is now. A mere enrolment passes over an edit that leaves
// the templates alone, or a busy fleet could never be enrolled at once.
func (w Write) StillFits(now *group.Group) bool {
	if now.Generation == w.Read.Generation {
		// Parking makes no generation, and a step without gates is only for a group that is still parked.
		return w.Spec == nil || w.Read.Parked == (now.Park != nil)
	}
	s, err := spec.Parse(now.Spec)
	return w.Spec == nil && err == nil && !now.Deleting && reflect.DeepEqual(s.WithTemplatesOf(w.Read.Spec), s)
}

// Apply gives the group the write's spec, as a command like any other.
func (w Write) Apply(g *group.Group, facts group.Facts) (group.Outcome, error) {
	step := group.Step{
		Spec: *w.Spec, Images: w.Images, Membership: w.Membership, GoesBack: w.GoesBack, ThroughPause: w.ThroughPause,
		Rest: w.Rest, LossCeiling: w.LossCeiling, WayBack: w.wayBack, Leaves: w.leaves,
	}
	request := group.Request{Key: g.Key, Caller: w.By, AllowDataLoss: w.LossCeiling != nil, Overrides: w.Overrides}
	return group.Apply(g, step, request, facts)
}

// decider is one decision in the making. Its Rollout is a copy, and the groups are only read.
type decider struct {
	*Rollout
	Decision
	groups Groups
	probe  Probe
	now    time.Time
	// holds has the members that this decision has found waiting for a window or a freeze.
	holds map[*Member]resource.Hold
}

func (r *Rollout) newDecider(groups Groups, probe Probe, now time.Time) *decider {
	next := *r
	next.countUnread()
	// An append to a clipped slice copies it.
	next.History, next.Keys = slices.Clip(r.History), slices.Clip(r.Keys)
	next.ApprovedSteps = slices.Clip(r.ApprovedSteps)
	next.Befores = map[string]spec.Source{}
	maps.Copy(next.Befores, r.Befores)
	next.Members = make([]*Member, len(r.Members))
	for i, m := range r.Members {
		next.Members[i] = new(*m)
	}
	return &decider{
		Rollout: &next, Decision: Decision{Next: &next}, groups: groups, probe: probe, now: now, holds: map[*Member]resource.Hold{},
	}
}

// writer is the caller of a write to a group.
func (d *decider) writer(what string) group.Caller {
	reason := fmt.Sprintf("rollout %s: %s", d.Summary.ID, what)
	return group.Caller{Actor: d.Driver.Actor, OnBehalfOf: d.Driver.OnBehalfOf, Policy: d.Driver.Policy, Reason: reason}
}

func (d *decider) write(m *Member, g *Group, next spec.Spec, membership group.Membership, what string) *Write {
	m.Digest, membership.Unreached = next.Source().Digest(g.Key), false
	w := Write{Read: g, Membership: membership, By: d.writer(what), Overrides: m.State != rollingBack && d.overrides(g)}
	if len(spec.Diff("", g.Spec, next)) > 0 {
		w.Spec = &next
	}
	if m.State != rollingBack {
		w.LossCeiling = m.Own.LossCeiling
	}
	m.PassTime = time.Time{}
	if d.passes(g) {
		w.ThroughPause, m.PassTime = true, d.PassTime
		if !g.current() {
			w.Spec = &next // The same spec waits behind the pause.
		}
	}
	d.Writes = append(d.Writes, w)
	return &d.Writes[len(d.Writes)-1]
}

// move writes a spec that Compute is to bring the VMs to.
func (d *decider) move(m *Member, g *Group, to spec.Spec, what string) *Write {
	before, membership := d.before(m, g), g.Membership
	next := membership.StartMoving(to)
	if m.State == rollingBack && !g.canMoveTo(to) {
		// An edit since the rollout has ruled PROACTIVE out. The spec can still go back.
		next = membership.StopMoving(next)
	}
	membership.BackTo = new(before.Account(g.Key))
	w := d.write(m, g, next, membership, what)
	w.wayBack = before
	if _, _, byFamily := before.Family(g.Key); byFamily {
		w.pin(before, m.From)
	}
	if own := m.Own.Source; own != nil && isFamily(own.Image(g.Key)) {
		w.pin(*own, m.To)
	}
	return w
}

// pin keeps a source's family from being resolved anew.
func (w *Write) pin(source spec.Source, image string) {
	if w.Images == nil {
		w.Images = spec.Images{}
	}
	w.Images[source.Resolve(w.Read.Key).Template.Digest()] = image
}

func (g *Group) canMoveTo(s spec.Spec) bool { return len(g.faultsOfMove(s)) == 0 }

func (g *Group) faultsOfMove(s spec.Spec) []spec.Finding {
	var membership group.Membership
	return membership.StartMoving(s).Review(g.Key, spec.Fixed{}).Faults
}

func (g *Group) enroll(id uuid.UUID, ends ...spec.Source) Write {
	return Write{Read: g, Membership: g.Membership.Enroll(g.Key, id, g.Spec.Source(), ends...)}
}
