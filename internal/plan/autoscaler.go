package plan

import (
	"reflect"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// stopAutoscaling comes before any change to the manager: while an autoscaler is on, Compute refuses or undoes a
// resize, and it takes no state while there is one at all.
func (p *planner) stopAutoscaling() {
	p.deleteOwned(autoscalerKind, "the spec has no autoscaler")
	attached := p.observed.AutoscalerOf(p.goal.Key.Manager())
	if attached != nil && !p.Memory.Owns(attached.Identity) {
		p.leaveForeignAutoscaler(attached)
		return
	}
	p.autoscaled = p.want.Autoscales()
	if attached != nil && p.want.AutoscalerConfig != nil && !p.want.Autoscales() {
		p.writeAutoscaler()
	}
}

func (p *planner) leaveForeignAutoscaler(live *Autoscaler) {
	p.autoscaled = live.Spec.Autoscales() || p.want.Autoscales()
	if p.want.AutoscalerConfig != nil {
		p.conflict(autoscalerKind, live.Identity)
		return
	}
	p.Tolerated = append(p.Tolerated, spec.Change{Field: autoscalerKind.field, From: live.Ref.Name})
	p.warn("", "someone else attached the autoscaler "+live.Ref.Name+"; migd leaves it alone, and the size too while it is on")
}

// startAutoscaling comes after the manager is patched, so that the VMs that it adds are of the new kind.
func (p *planner) startAutoscaling() {
	planned := slices.ContainsFunc(p.Actions, func(a Action) bool { return a.Target.Collection == spec.Autoscalers })
	if p.want.AutoscalerConfig != nil && p.Blocked == nil && !planned {
		p.writeAutoscaler()
	}
}

func (p *planner) writeAutoscaler() {
	ref, manager := p.goal.autoscaler(), p.goal.Key.Manager()
	to := spec.Spec{AutoscalerConfig: p.want.AutoscalerConfig}
	live := p.observed.autoscaler(ref)
	switch {
	case live == nil:
		p.createAutoscaler(ref, to)
		return
	case !p.Memory.Owns(live.Identity):
		p.conflict(autoscalerKind, live.Identity)
		return
	case live.Target != manager && !p.scope.has(spec.AutoscalerPart):
		return
	}
	got := live.Spec.WithDefaults(p.goal.Key, 1).AutoscalerConfig
	if p.mirrored(*got.ScalingControl) {
		got.ScalingControl = p.full.AutoscalerConfig.ScalingControl
	}
	changes := spec.Diff(spec.AutoscalerPart.Field(), got, p.full.AutoscalerConfig)
	// Every write carries the maximum, whichever field it is for.
	harm := p.impactOf(changes).and(p.beyondMaximum())
	changes = append(changes, spec.Diff("autoscaler.target", live.Target, manager)...)
	if len(changes) > 0 {
		p.addAutoscaling(Action{Verb: Update, Target: ref, TargetID: live.ID, To: to, Changes: changes, Reason: differs(changes)}, harm)
	}
}

// addAutoscaling adds a write of the autoscaler, with the VMs that it removes.
func (p *planner) addAutoscaling(write Action, removed Impact) {
	write.Impact, write.Removes = removed, removed.VMs
	p.allowForPicks(&write)
	p.add(write)
}

// createAutoscaler allows for state that is still on VMs, for which Compute refuses an autoscaler.
func (p *planner) createAutoscaler(ref spec.Ref, to spec.Spec) {
	leaving, staying := p.stateOnVMs()
	if len(leaving)+len(staying) == 0 {
		p.addAutoscaling(p.creation(autoscalerKind, ref, to), p.beyondMaximum())
		return
	}
	p.stalled = append(p.stalled, spec.Change{Field: autoscalerKind.field, To: ref.Name})
	if len(staying) > 0 {
		p.block(codeStillStateful, "Compute does not autoscale a stateful group, and nothing would take the state off "+listed(staying)+
			"; set update_policy.type to PROACTIVE with a most_disruptive_action that allows that, "+
			"or add the autoscaler only after stateful_config has lost these VMs and apply-updates has run")
		return
	}
	// Nothing else has to wait.
	postponed := p.postponed
	p.postpone("the state must come off " + listed(leaving) + " before Compute takes an autoscaler")
	p.addAutoscaling(p.creation(autoscalerKind, ref, to), p.beyondMaximum())
	p.postponed = postponed
}

// stateOnVMs names the VMs that have state of their own, by whether the plan so far makes it come off.
func (p *planner) stateOnVMs() (leaving, staying []string) {
	for _, vm := range spec.Value(p.observed.Manager).Instances {
		config := p.manager.Configs[vm.Name]
		if vm.State.Empty() && (!config.Deleted || config.State.Empty()) {
			continue
		}
		if p.losesState(vm) {
			leaving = append(leaving, vm.Name)
		} else {
			staying = append(staying, vm.Name)
		}
	}
	return leaving, staying
}

func (p *planner) losesState(vm Instance) bool {
	config, policy := p.manager.Configs[vm.Name], p.live.UpdatePolicy
	entry, named := p.want.StatefulConfig[vm.Name]
	_, retired := p.goal.Retired[vm.Name]
	reaches := func(a Action) bool {
		return (a.Verb == ApplyUpdates || a.Verb == DeleteInstances) && slices.Contains(a.Names(), vm.Name)
	}
	switch {
	case !entry.PreservedState.Empty():
		return false
	case vm.leaving(), config.Deleted && !config.Unapplied, vm.updating() && (named || retired), slices.ContainsFunc(p.steps(), reaches):
		return true
	}
	needed := p.stateUpdate(vm.Name)
	return policy.Type == spec.Proactive && needed.within(spec.None, policy.MostDisruptiveAction).Disruption == needed.Disruption
}

// beyondMaximum is the VMs that the spec's autoscaler removes at once.
func (p *planner) beyondMaximum() Impact {
	if !p.want.Autoscales() {
		return Impact{}
	}
	return impact(Removed, p.size-p.want.AutoscalerConfig.MaxReplicas)
}

// lessRoom is the impact of removing or capping an autoscaler. Where drift is left alone, someone may be counting on
// the VMs that it would add, so this counts as removing VMs even if none goes now.
func (p *planner) lessRoom() Impact {
	if p.goal.Deleting || !p.goal.Drift.leavesDrift() || p.outgrowsAutoscaler() {
		return Impact{}
	}
	return Impact{Disruption: Removed}
}

// mirrored reports whether Compute took the wanted scaling control and copied one of its two names over the other.
// Writing it again would change nothing.
func (p *planner) mirrored(live spec.ScalingControl) bool {
	wanted := *p.full.AutoscalerConfig.ScalingControl
	copied := live.In != nil && reflect.DeepEqual(live.In, live.Down)
	asWanted := reflect.DeepEqual(live.In, wanted.In) || reflect.DeepEqual(live.In, wanted.Down)
	written := reflect.DeepEqual(p.Memory.ScalingControl, p.want.AutoscalerConfig.ScalingControl)
	return copied && asWanted && written
}

// IsForeignAutoscaler reports whether a difference that a plan leaves is an autoscaler that the spec does not ask for.
func IsForeignAutoscaler(change spec.Change) bool {
	return isWholeAutoscaler(change) && change.From != nil
}

func isWholeAutoscaler(change spec.Change) bool { return change.Field == autoscalerKind.field }
