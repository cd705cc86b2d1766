package plan

import (
	"slices"
	"strings"

	"github.com/migd/migd/internal/spec"
)

// Parked is what a parked group would have if it ran. It is read from Compute once, before the first write. From then on
// it follows edits of the spec, and never the zero that Compute shows.
type Parked struct {
	Size           int        `json:"size"`
	Stopped        *int       `json:"stopped,omitempty"`
	Suspended      *int       `json:"suspended,omitempty"`
	AutoscalerMode *string    `json:"autoscaler_mode,omitempty"`
	MaxSurge       *spec.Size `json:"max_surge,omitempty"`
	MaxUnavailable *spec.Size `json:"max_unavailable,omitempty"`
	// Resized says that unparking has brought the size back, so that the autoscaler may move it again.
	Resized bool `json:"resized,omitempty"`
}

// parkedParts are the parts of a spec that parking overlays.
var parkedParts = spec.MustPaths("target_size", "target_stopped_size", "target_suspended_size", "autoscaler_config.mode",
	"update_policy.max_surge", "update_policy.max_unavailable")

func parkedAs(s spec.Spec, size int) Parked {
	policy := spec.Value(s.UpdatePolicy)
	return Parked{
		Size: size, Stopped: s.TargetStoppedSize, Suspended: s.TargetSuspendedSize,
		AutoscalerMode: spec.Value(s.AutoscalerConfig).Mode, MaxSurge: policy.MaxSurge, MaxUnavailable: policy.MaxUnavailable,
	}
}

// undone gives an observation as it would be without the parking. The receiver may be nil.
func (saved *Parked) undone(observed Observed) Observed {
	if saved == nil || observed.Manager == nil {
		return observed
	}
	m := *observed.Manager
	m.Spec = m.Spec.Clone()
	m.Spec.TargetSize = new(saved.Size)
	m.Spec.TargetStoppedSize, m.Spec.TargetSuspendedSize = saved.Stopped, saved.Suspended
	if policy := m.Spec.UpdatePolicy; policy != nil {
		policy.MaxSurge, policy.MaxUnavailable = saved.MaxSurge, saved.MaxUnavailable
	}
	observed.Manager, observed.Autoscalers = &m, slices.Clone(observed.Autoscalers)
	if a := observed.AutoscalerOf(m.Ref); a != nil {
		a.Spec = a.Spec.Clone()
		a.Spec.AutoscalerConfig.Mode = saved.AutoscalerMode
	}
	return observed
}

// atLeast counts in the VMs that were started by hand meanwhile. They are drift like any other, and not for an unpark to
// remove.
func (saved *Parked) atLeast(m *Manager) *Parked {
	saved = new(*saved)
	most := func(a, b *int) *int { return new(max(spec.Value(a), spec.Value(b))) }
	saved.Size = max(saved.Size, m.Size())
	saved.Stopped = most(saved.Stopped, m.Spec.TargetStoppedSize)
	saved.Suspended = most(saved.Suspended, m.Spec.TargetSuspendedSize)
	return saved
}

// planParked first settles what the group would be if it ran, and then lays the parking over that.
func planParked(goal Goal, observed Observed) Plan {
	saved := goal.Memory.Parked
	if obstacle := parkingObstacle(goal, observed); goal.Parked && obstacle != "" {
		return Plan{
			Spec: goal.Spec, Images: goal.Images, Memory: goal.Memory, Unmet: goal.Edited,
			Blocked: &spec.Error{Code: CodeCannotPark, Message: obstacle}, refused: true,
		}
	}
	if m := observed.Manager; saved == nil && m != nil {
		saved = new(parkedAs(liveSpec(goal, observed), max(m.Size(), goal.Memory.Refill)))
	} else if saved == nil {
		saved = new(parkedAs(goal.Spec, goal.Spec.StartingSize()))
	}
	if !goal.Parked && observed.Manager != nil {
		saved = saved.atLeast(observed.Manager)
	}
	running := planInMode(goal, saved.undone(observed))
	if running.refused || len(running.Actions) == 0 && observed.Manager == nil {
		return running
	}

	now := parkedAs(running.Spec.Resolve(goal.Key), saved.Size)
	if size, enforced := running.Spec.EnforcedSize(); enforced {
		now.Size = size
	}
	goal.Spec = running.Spec
	var planned Plan
	if goal.Parked {
		planned = now.keepAtZero(goal, observed)
	} else {
		now.Resized = saved.Resized
		planned = now.bringBack(goal, observed)
	}
	planned.Tolerated = slices.DeleteFunc(planned.Tolerated, isWholeAutoscaler)
	if goal.Parked {
		isOther := func(c spec.Change) bool { return !isAbout(c, parkedParts) }
		planned.againstParking = slices.DeleteFunc(slices.Clone(planned.Tolerated), isOther)
	}
	planned.Tolerated = slices.Concat(running.Tolerated, planned.Tolerated)
	planned.Unmet = spec.Union(running.Unmet, unmet(goal, observed, planned))
	planned.Memory = running.Memory
	planned.Memory.Parked, planned.Memory.Refill = &now, 0
	if now.Resized && len(planned.Actions) == 0 {
		planned.Memory.Parked = nil
	}
	return planned
}

// Unacceptable says why accept-drift cannot keep what was changed by hand in a parked group. It is empty if there is no such change.
func Unacceptable(goal Goal, observed Observed) string {
	if !goal.Parked {
		return ""
	}
	goal.Drift = Report
	var fields []string
	for _, change := range Make(goal, observed).againstParking {
		fields = append(fields, strings.TrimPrefix(change.Field, "spec."))
	}
	if len(fields) == 0 {
		return ""
	}
	return "the group is parked, so accept-drift cannot keep the change to " + listed(fields) +
		"; unpark lets the group run, and reconcile undoes the change"
}

func parkingObstacle(goal Goal, observed Observed) string {
	m := observed.Manager
	if m == nil || !goal.Memory.Owns(m.Identity) {
		return ""
	}
	if liveSpec(goal, observed).KeepsVMs() || goal.Spec.KeepsVMs() {
		return "the group is stateful, and parking would delete the VMs that hold its state"
	}
	if a := foreignAutoscaler(goal, observed); a != nil {
		return "someone else's autoscaler, " + a.Ref.Name + ", sets the size; accept-drift makes it migd's"
	}
	return ""
}

// foreignAutoscaler gives someone else's autoscaler if that sets the group's size.
func foreignAutoscaler(goal Goal, observed Observed) *Autoscaler {
	if a := observed.AutoscalerOf(goal.Key.Manager()); a != nil && !goal.Memory.Owns(a.Identity) && a.Spec.Autoscales() {
		return a
	}
	return nil
}

// atSize is a spec whose autoscaler has no say in the size.
func atSize(s spec.Spec, size int) spec.Spec {
	s = s.Clone()
	s.TargetSize = &size
	if s.AutoscalerConfig != nil {
		s.AutoscalerConfig.Mode = new(spec.Off)
	}
	return s
}

func (saved *Parked) keepAtZero(goal Goal, observed Observed) Plan {
	goal.Spec, goal.sizeCause = atSize(goal.Spec, 0), "parking"
	goal.Spec.TargetStoppedSize, goal.Spec.TargetSuspendedSize = nil, nil
	// Compute may refuse to shrink a regional group whose budget is in percent, and does refuse to patch a small one.
	largeOrNew := saved.Size >= spec.MinPercentSize || observed.Manager == nil
	if policy := goal.Spec.UpdatePolicy; goal.Key.Regional() && policy.UsesPercent() && largeOrNew {
		p := planner{goal: goal, observed: observed, want: goal.Spec, Plan: Plan{Memory: goal.Memory}}
		policy.MaxSurge = fixedBudget(policy.MaxSurge, nil, p.zoneCount())
		policy.MaxUnavailable = fixedBudget(policy.MaxUnavailable, nil, p.zoneCount())
	}
	whole := planFor(goal, observed, nil)
	if goal.Parking || !goal.Drift.leavesDrift() || observed.Manager == nil {
		return whole
	}
	// Someone who starts VMs in a parked group by hand is not fought either.
	return leaving(goal, observed, whole, func(part spec.Path) bool {
		// An edited budget cannot wait for unparking, since Compute checks the rest of the policy against it.
		editedBudget := part.Within(spec.UpdatePolicyPart) && part.Overlaps(goal.Edited...)
		return editedBudget || !part.Is(parkedParts...)
	})
}

// bringBack resizes first: an autoscaler that found no VMs would start from its minimum.
func (saved *Parked) bringBack(goal Goal, observed Observed) Plan {
	size := saved.Size
	if a := goal.Spec.AutoscalerConfig; goal.Spec.Autoscales() {
		size = max(size, a.MinReplicas)
		// One that only scales out would have left a group above its maximum.
		if a.Mode == nil || *a.Mode == "ON" {
			size = min(size, a.MaxReplicas)
		}
	}
	grown := observed.Manager != nil && observed.Manager.Size() >= size
	saved.Resized = saved.Resized || grown || foreignAutoscaler(goal, observed) != nil
	if !saved.Resized {
		goal.Spec, goal.sizeCause = atSize(goal.Spec, size), "unparking"
	}
	return planFor(goal, observed, nil)
}
