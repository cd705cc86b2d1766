package plan

import (
	"fmt"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// Scale is a caller's wish for another size, for a while.
type Scale struct {
	// ID tells this wish from an earlier one.
	ID   string
	Size int
	// Story says until when and, except in the plan of the scale itself, who has asked and why.
	Story string
	// FollowsEdits says that it was given after the group's last edit, whose plan therefore did not know of it.
	FollowsEdits bool
}

// Scaled is kept from before a scale's first write until its end has been carried out.
type Scaled struct {
	// Own is what the group would have without the scale. It follows edits of the spec.
	Own Sizes `json:"own"`
	// Met is the id of the scale once Compute has taken it, and Taken is what Compute had then.
	Met   string `json:"met,omitempty"`
	Taken Sizes  `json:"taken,omitzero"`
}

// Sizes are the parts of a spec that a scale overlays.
type Sizes struct {
	Size int `json:"size"`
	// Autoscaled says that an autoscaler is on, with these limits.
	Autoscaled bool `json:"autoscaled,omitempty"`
	Min        int  `json:"min,omitempty"`
	Max        int  `json:"max,omitempty"`
}

var sizeParts = spec.MustPaths("target_size", "autoscaler_config.min_replicas", "autoscaler_config.max_replicas")

// sizesOf takes the size for a spec that has no say in it.
func sizesOf(s spec.Spec, size int) Sizes {
	sizes := Sizes{Size: size}
	if enforced, has := s.EnforcedSize(); has {
		sizes.Size = enforced
	}
	if s.Autoscales() {
		sizes.Autoscaled, sizes.Min, sizes.Max = true, s.AutoscalerConfig.MinReplicas, s.AutoscalerConfig.MaxReplicas
	}
	return sizes
}

func (z Sizes) scaledTo(size int) Sizes {
	if z.Autoscaled {
		return Sizes{Autoscaled: true, Min: size, Max: max(size, z.Max)}
	}
	return Sizes{Size: size}
}

func (z Sizes) over(s spec.Spec) spec.Spec {
	s = s.Clone()
	if z.Autoscaled {
		s.AutoscalerConfig.MinReplicas, s.AutoscalerConfig.MaxReplicas = z.Min, z.Max
	} else {
		s.TargetSize = new(max(z.Size, len(s.StatefulConfig)))
	}
	return s
}

// ScaledTo gives a spec as a scale makes it.
func ScaledTo(s spec.Spec, size int) spec.Spec {
	scaled := sizesOf(s, 0).scaledTo(size).over(s)
	if !s.Autoscales() {
		scaled.TargetSize = &size
	}
	return scaled
}

// liveSizes counts in the VMs that have yet to be made up for. The group must have its manager.
func (g Goal) liveSizes(observed Observed) Sizes {
	sizes := sizesOf(liveSpec(g, observed), 0)
	sizes.Size = max(observed.Manager.Size(), g.Memory.Refill)
	return sizes
}

// ownSizes gives what Compute would have without the scale. Where drift is left, a later change by hand outlasts the scale.
func (g Goal) ownSizes(observed Observed) Sizes {
	live, saved := g.liveSizes(observed), g.Memory.Scaled
	if saved == nil {
		return live
	}
	// An edit may change the size on its way, as when named VMs are made before others go. That is no change by hand.
	staysByHand := g.Drift.leavesDrift() && g.Memory.Temporary == nil
	ownUnlessChanged := func(own, taken, now int) int {
		if saved.Met != "" && staysByHand && saved.Taken.Autoscaled == live.Autoscaled && now != taken {
			return now
		}
		return own
	}
	own := live
	if !live.Autoscaled {
		own.Size = ownUnlessChanged(saved.Own.Size, saved.Taken.Size, live.Size)
	} else if own.Size = saved.Own.Size; saved.Own.Autoscaled {
		own.Min = ownUnlessChanged(saved.Own.Min, saved.Taken.Min, live.Min)
		own.Max = max(own.Min, ownUnlessChanged(saved.Own.Max, saved.Taken.Max, live.Max))
	}
	return own
}

// unscaled gives an observation with the group's own sizes.
func (g Goal) unscaled(observed Observed) Observed {
	if g.Memory.Scaled == nil && g.Memory.Refill == 0 || !g.hasManager(observed) {
		return observed
	}
	own, m := g.ownSizes(observed), *observed.Manager
	m.Spec.TargetSize = &own.Size
	observed.Manager, observed.Autoscalers = &m, slices.Clone(observed.Autoscalers)
	if a := observed.autoscaler(g.autoscaler()); own.Autoscaled {
		a.Spec = own.over(a.Spec)
	}
	return observed
}

// planScaled first settles what the group would be on its own, and then lays the scale over that. It also ends a scale, and
// makes up for VMs that a caller has had removed.
func planScaled(goal Goal, observed Observed) Plan {
	onItsOwn := goal
	if temporary := goal.Memory.Temporary; temporary != nil {
		// The size that it returns to is the scale's.
		onItsOwn.Memory.Temporary = &TemporaryChange{Parts: withoutSizes(temporary.Parts), Back: temporary.Back}
	}
	unscaled := planInMode(onItsOwn, goal.unscaled(observed))
	if unscaled.refused {
		return unscaled
	}
	saved, exists := spec.Value(goal.Memory.Scaled), goal.hasManager(observed)
	own := sizesOf(unscaled.Spec, goal.Spec.StartingSize())
	if exists {
		own = goal.sizesAfterScale(unscaled.Spec, observed)
	}
	wanted, met := own, false
	if scale := goal.Scale; scale != nil {
		// A later edit may name more VMs than the scale asks for.
		wanted = own.scaledTo(max(scale.Size, len(unscaled.Spec.StatefulConfig)))
		met = saved.Met == scale.ID && saved.Taken == wanted
	}
	target, refills := wanted, goal.Memory.Refill > 0
	if met && refills && goal.Drift.leavesDrift() {
		target.Size = goal.Memory.Refill
	}
	goal.sizeCause = goal.causeOfScaledSize()
	planned, done := planAtSizes(goal, observed, target.over(unscaled.Spec), exists && (!met || refills || goal.restoresScale))
	planned.takeOver(unscaled)
	if spec.Value(goal.Scale).FollowsEdits {
		planned.unscaled = unscaled.threatsOf(goal.Edited)
	}

	memory := &planned.Memory
	switch scale := goal.Scale; {
	case scale == nil && (done || goal.Memory.Scaled == nil):
		memory.Scaled = nil
	case scale != nil && (done || met):
		memory.Scaled = &Scaled{Own: own, Met: scale.ID, Taken: wanted}
	default:
		memory.Scaled = &Scaled{Own: own}
	}
	if memory.Refill = 0; refills && exists && !target.Autoscaled && (!done || observed.Manager.isLosingVMs()) {
		memory.Refill = target.Size
	}
	if goal.Scale != nil {
		planned.note(goal.Scale.Story + scaleEffect(own, wanted, unscaled.Spec))
		if wanted.Size > goal.Scale.Size {
			planned.note(fmt.Sprintf("the scaled group has %d VMs, since that many are named", wanted.Size))
		}
	}
	return planned
}

// threatsOf gives the actions that disturb VMs and change one of these parts.
func (p Plan) threatsOf(parts []spec.Path) []Action {
	return slices.DeleteFunc(p.steps(), func(a Action) bool {
		return !a.threatens() || !slices.ContainsFunc(a.Changes, func(c spec.Change) bool { return isAbout(c, parts) })
	})
}

// isBelowScale reports whether the group has less than its scale asks for. It must have its manager.
func (g Goal) isBelowScale(observed Observed) bool {
	if g.Scale == nil {
		return false
	}
	live := g.liveSizes(observed)
	if live.Autoscaled {
		return live.Min < g.Scale.Size
	}
	return live.Size < g.Scale.Size
}

// planAtSizes plans for a spec whose sizes are overlaid. If they are asked for, they apply in any drift mode until they are done.
func planAtSizes(goal Goal, observed Observed, overlaid spec.Spec, asked bool) (planned Plan, done bool) {
	goal.Spec, goal.Edited = overlaid, withoutSizes(goal.Edited)
	if asked {
		resizing := goal
		resizing.Edited = spec.Union(goal.Edited, sizeParts)
		planned = planInMode(resizing, observed)
		resizes := func(a Action) bool {
			return slices.ContainsFunc(a.Changes, func(c spec.Change) bool { return isAbout(c, sizeParts) })
		}
		if planned.refused || planned.Waiting != "" || slices.ContainsFunc(planned.steps(), resizes) {
			planned.asked = sizeParts
			return planned, false
		}
	}
	return planInMode(goal, observed), asked
}

func withoutSizes(parts []spec.Path) []spec.Path {
	return slices.DeleteFunc(slices.Clone(parts), func(part spec.Path) bool { return part.Is(sizeParts...) })
}

// takeOver adds what only the plan for the real spec knows. An edit of a size is met once it is remembered for the scale's end.
func (p *Plan) takeOver(unscaled Plan) {
	left := slices.DeleteFunc(slices.Clone(unscaled.Tolerated), func(c spec.Change) bool {
		return slices.ContainsFunc(p.Tolerated, func(known spec.Change) bool { return known.Field == c.Field })
	})
	p.Tolerated = slices.Concat(left, p.Tolerated)
	p.Spared = slices.Concat(unscaled.Spared, p.Spared)
	p.Unmet = withoutSizes(spec.Union(unscaled.Unmet, p.Unmet))
	unscaled.Memory.Temporary = p.Memory.Temporary
	p.Memory = unscaled.Memory
}

// scaleEffect words what a scale sets aside, and what its end does.
func scaleEffect(own, scaled Sizes, s spec.Spec) string {
	if !own.Autoscaled {
		effect := fmt.Sprintf(", so target_size has no effect until then. The size then goes back to %d", own.Size)
		if surplus := scaled.Size - own.Size; surplus > 0 {
			effect += fmt.Sprintf(", which removes %d of the VMs", surplus)
		}
		return effect
	}
	effect := fmt.Sprintf(", so the autoscaler keeps %d to %d VMs until then, whatever min_replicas says. "+
		"Its limits then go back to %d and %d", scaled.Min, scaled.Max, own.Min, own.Max)
	switch mode := s.AutoscalerConfig.Mode; {
	case scaled.Min <= own.Min:
		return effect
	case mode != nil && *mode != "ON":
		return effect + ", but it only scales out, so the VMs stay"
	}
	return effect + fmt.Sprintf(", which may remove %d of the VMs", scaled.Min-own.Min)
}

// LosesStateInScale says why a group with a stateful policy is not scaled.
const LosesStateInScale = "the group has a stateful policy, so the scale or its end would delete VMs that hold state; " +
	"change target_size instead"

func scaleObstacle(goal Goal, observed Observed) *spec.Error {
	if observed.Manager.Spec.HasStatefulPolicy() {
		return &spec.Error{Code: CodeCannotScale, Message: LosesStateInScale}
	}
	if a := foreignAutoscaler(goal, observed); a != nil {
		message := "someone else's autoscaler, " + a.Ref.Name + ", sets the size; accept-drift makes it migd's"
		return &spec.Error{Code: CodeCannotScale, Message: message}
	}
	return nil
}
