package group

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// codeBusy refuses to take what Compute had for the spec, because migd has written to it since, or is about to.
const codeBusy = "busy"

// Adopt makes a live group migd's, under a new record or one that is in conflict.
type Adopt struct {
	// Labels are added to those that the record has.
	Labels resource.Labels
	// Before is the group as it was before Compute was read, or nil if there was none.
	Before *Group
	Found  plan.Found
	// Owned has every resource that migd owns in the project, without its self link.
	Owned map[plan.Identity]bool
}

func (Adopt) Kind() resource.OperationKind { return resource.OperationKindAdopt }

func (a Adopt) apply(c *change) error {
	g, found := c.Group, a.Found
	memory := g.Progress.Memory
	switch {
	case found.Manager == nil:
		return refuse(NotFound, "not_found", "Compute has no %s; GET /v1/projects/%s/unmanaged-groups lists what it has",
			c.Key.Manager(), c.Key.Project)
	case found.Obstacle != "":
		return Conflict("cannot_adopt", "%s", found.Obstacle)
	case memory.Owns(found.Manager.Identity) && g.Status.Reason != plan.CodeConflict:
		return Conflict("already_managed", "migd manages this group already; accept-drift writes what is live into its spec")
	case g.Park != nil:
		return Conflict("parked", "this record is parked, and adopting would take the live group to zero; unpark it first")
	}
	if err := c.refuseIfOverlaid(); err != nil {
		return err
	}
	live, obstacle := plan.Adopt(c.Key, a.withoutOthersCheck(memory))
	if obstacle != nil {
		return Conflict("cannot_adopt", "%s", obstacle.Message)
	}
	for _, owned := range memory.Owned {
		if live.Memory.Lookup(owned.Ref).ID == "" {
			detail := owned.Ref.String() + ", which migd made for the earlier spec, is forgotten and left alone"
			live.Warnings = append(live.Warnings, spec.Finding{Detail: detail})
		}
	}
	next := Written{Labels: resource.Labels{}, Management: resource.Management{
		Drift:              new(string(plan.Report)),
		DeletionProtection: cmp.Or(g.Management.DeletionProtection, new(false)),
		ExpireTime:         g.Management.ExpireTime,
	}}
	maps.Copy(next.Labels, g.Labels)
	maps.Copy(next.Labels, a.Labels)
	g.AwaitsManifest = true
	return c.commitLive(a.Before, live, next, "cannot_adopt")
}

// withoutOthersCheck is for a health check that another record owns and, so far, only this group uses.
func (a Adopt) withoutOthersCheck(own plan.Memory) plan.Found {
	found := a.Found
	if len(found.HealthChecks) == 0 {
		return found
	}
	check := found.HealthChecks[0]
	if !own.Owns(check.Identity) && a.Owned[plan.Identity{Ref: check.Ref, ID: check.ID}] {
		note := "the health check " + check.Ref.String() + " is referred to and left alone, because another group's spec has it"
		found.HealthChecks = nil
		found.Notes = append(slices.Clone(found.Notes), note)
	}
	return found
}

// AcceptDrift writes what is live into the spec.
type AcceptDrift struct {
	// Before is the group as it was before Compute was read.
	Before   *Group
	Observed plan.Observed
}

func (AcceptDrift) Kind() resource.OperationKind { return resource.OperationKindAcceptDrift }

func (a AcceptDrift) apply(c *change) error {
	if a.Before == nil {
		return NoSuchGroup(c.Key)
	}
	goal, err := a.Before.Goal()
	if err != nil {
		return err
	}
	// A park that a later write has ended would otherwise delete the VMs that are being accepted.
	if m := a.Observed.Manager; c.Group.Behind() != nil && m != nil && m.Size() > 0 && (goal.Parked || goal.Memory.Parked != nil) {
		goal.Parked, goal.Memory.Parked = false, nil
		c.Group.Park, c.Group.Pending.Parking = nil, false
		c.warn("the group has VMs in Compute, so it is no longer parked")
	}
	goal, ended := c.endOvertaken(goal, a.Observed)
	live, obstacle := plan.Accept(goal, a.Observed)
	if obstacle != nil {
		return Conflict("cannot_accept", "%s", obstacle.Message)
	}
	c.vms, live.Warnings = a.Observed.State(), slices.Concat(c.Warnings, ended, live.Warnings)
	left := plan.Unacceptable(goal, a.Observed)
	if left != "" {
		live.Warnings = append(live.Warnings, spec.Finding{Detail: left})
	}
	if err := c.commitLive(a.Before, live, c.Group.Written, "cannot_accept"); err != nil {
		return err
	}
	if left != "" && len(c.Changes)+len(ended) == 0 {
		return Conflict("cannot_accept", "%s", left)
	}
	return nil
}

// commitLive stores a spec that Compute matches already. The pass that follows only fills the status in. code is for a
// live group that makes no valid spec.
func (c *change) commitLive(beforeRead *Group, live plan.Accepted, written Written, code string) (err error) {
	c.Warnings = live.Warnings
	next := edit{Written: written, isLive: true}
	// The record may speak of an earlier group of this name, whose zones bind nobody.
	next.Spec, err = c.reviewSpec(live.Spec, spec.Fixed{})
	if invalid, refused := errors.AsType[*Refusal](err); refused && invalid.Kind == Invalid {
		refusal := Conflict(code, "what is live makes no valid spec; change it in Compute first: %s", invalid.Message)
		refusal.Faults = invalid.Faults
		return refusal
	} else if err != nil {
		return err
	}
	if err := c.checkReach(next.Spec); err != nil {
		return err
	}
	if !untouched(beforeRead, c.before) {
		return Conflict(codeBusy, "migd was changing this group while Compute was read, so nothing is stored; "+
			"try again, or pause the group first")
	}
	if err := c.keepWaitingEdit(next.Spec); err != nil {
		return err
	}
	if _, err := c.admit(&next, WriteMode{Force: true}); err != nil {
		return err
	}
	if err := c.commit(next); err != nil {
		return err
	}
	if err := c.guard(false); err != nil {
		return err
	}
	c.markApplied(live.Memory)
	c.effect = []any{c.Changes, live.Memory.Lookup(c.Key.Manager()).ID}
	return nil
}

func (c *change) markApplied(memory plan.Memory) {
	g := c.Group
	g.Status.AppliedGeneration = g.Generation
	g.Pending = Pending{Overlays: g.Pending.Overlays, Parking: g.Pending.Parking, CatchUp: true}
	g.Retired = spec.Retired{}
	g.Brake = BrakeOff
	g.Progress = Progress{Memory: memory, Trials: g.Progress.Trials, Writes: g.Progress.Writes, OwnSince: g.Progress.OwnSince}
	c.ReplacesProgress = true
	c.Acts, c.ToPlan = false, nil
	if c.Revision != nil {
		c.Revision.Applied = true
	}
}

// untouched reports whether neither a caller nor a pass can have changed anything between two reads. Either may be nil.
func untouched(before, now *Group) bool {
	if before == nil || now == nil {
		return before == now
	}
	sameWrites := now.Progress.Writes == before.Progress.Writes && before.Progress.Call == nil
	sameParking := (now.Progress.Memory.Parked == nil) == (before.Progress.Memory.Parked == nil)
	inserting := slices.ContainsFunc(now.Progress.Memory.Owned, func(o plan.Owned) bool { return o.Insert != nil })
	sameOverlays := spec.Sum(now.Pending.Overlays) == spec.Sum(before.Pending.Overlays)
	return now.ETag() == before.ETag() && sameWrites && sameParking && sameOverlays && !inserting
}
