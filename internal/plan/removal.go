package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// removalObstacle looks at the names only until the removal has begun. From then on, a VM that is missing has been removed.
func removalObstacle(goal Goal, m *Manager) *spec.Error {
	if goal.Memory.Removal == goal.Errand.ID {
		return nil
	}
	vms := m.vmsByName()
	var unknown, named []string
	for _, name := range goal.Errand.Instances {
		if vm := vms[name]; vm == nil || vm.leaving() || vm.Standby {
			unknown = append(unknown, name)
		} else if _, has := goal.Spec.StatefulConfig[name]; has {
			named = append(named, name)
		}
	}
	switch {
	case len(unknown) > 0:
		return &spec.Error{Code: CodeNoSuchInstance, Message: "the group has no running VM named " + listed(unknown)}
	case len(named) > 0:
		return &spec.Error{Code: CodeCannotRemove, Message: "stateful_config names " + listed(named) + ", and no other VM can make up " +
			"for a named one; replace makes it anew with its state, and an edit that removes its entry gives it up"}
	}
	return nil
}

// withRemoval adds the call that deletes or abandons the errand's VMs. That lowers the size, so the size is remembered first,
// and the plans that follow bring it back.
func withRemoval(planned Plan, goal Goal, observed Observed) Plan {
	m, isChosen := observed.Manager, among(goal.Errand.Instances)
	p := planner{Plan: planned, goal: goal, observed: observed, want: planned.Spec.Resolve(goal.Key)}
	p.openManager()
	action := p.onManager(DeleteInstances, "", nil)
	for _, vm := range m.Instances {
		if isChosen(vm.Name) && !vm.leaving() {
			action.Instances = append(action.Instances, Member{vm.Zone, vm.Name})
		}
	}
	names := action.Names()
	if len(names) == 0 {
		return planned
	}
	action.Reason = "delete " + listed(names) + ", as asked"
	moved := m.movedWithout(action.Instances)
	action.Chosen, action.Impact = true, impact(Removed, len(names))
	action.alsoReplace(moved)
	action.Removes, action.Interrupts = len(names), moved
	if moved > 0 {
		p.note(fmt.Sprintf("this leaves the zones uneven, so Compute may delete %d more of the VMs and make them again in another zone; "+
			"to avoid that, remove one VM at a time from the fullest zone", moved))
	}
	p.allowForShares(&action)
	p.allowForSurge(&action)
	p.noteRemoved(names)
	if goal.Errand.is(resource.OperationKindAbandonInstances) {
		action.Verb, action.Reason = AbandonInstances, "abandon "+listed(names)+", as asked"
		p.noteAbandoned(names)
	}
	if goal.Drain == nil && takesAll(m, action, Instance.mayServe) {
		p.Outage = "this takes every VM of the group that serves; " + spareOneVM
	}

	isNext := len(p.Actions) == 0
	p.Actions = append(slices.Clone(p.Actions), action)
	p.size -= len(names)
	p.noteEarlierUpdate()
	p.Memory.Removal = goal.Errand.ID
	if observed.autoscaled() {
		p.note("the autoscaler makes up for the VMs, as far as its minimum and the load call for them")
		return p.Plan
	}
	size := max(m.Size(), goal.Memory.Refill)
	if isNext {
		p.Memory.Refill = size
	}
	changes := []spec.Change{{Field: spec.TargetSizePart.Field(), From: size - len(names), To: size}}
	p.Deferred = append(slices.Clone(p.Deferred), p.onManager(Resize, fmt.Sprintf("make up for %d of the VMs", len(names)), changes))
	return p.Plan
}

// refillSources gives what the VMs that make up for a removal are made from, unless the plan has sources to check anyway.
func (p Plan) refillSources(m *Manager) (sources []spec.Source) {
	if p.chosenRemoval() == nil || len(p.sources(m)) > 0 {
		return nil
	}
	for _, template := range templatesOf(m.Spec) {
		if !p.drains(m, template) {
			sources = append(sources, spec.Source{InstanceTemplate: template})
		}
	}
	return sources
}

// noteNoRefill asks for force rather than blocking the plan, since a VM may have to go whatever comes after.
func (p *Plan) noteNoRefill(unusable string) {
	detail := "the group cannot make up for the VMs, because " + unusable
	p.note(detail)
	p.Outage = cmp.Or(p.Outage, detail+"; give it a template that works first")
}

const spareOneVM = "name fewer VMs, or add some first"

// noteAbandoned turns the losses of deleting VMs into those of abandoning them, which keep their state outside the group.
func (p *planner) noteAbandoned(names []string) {
	isAbandoned := among(names)
	for i, loss := range p.Losses {
		if isAbandoned(loss.VM) {
			p.Losses[i].Fate = fateUnprotected
		}
	}
	p.note("an abandoned VM goes on running and costing, outside the group and its load balancers, and migd never deletes it; " +
		"delete " + listed(names) + " in Compute when you are done")
}

// takesAll reports whether some VMs pass a test, and the action has them all.
func takesAll(m *Manager, action Action, holds func(Instance) bool) bool {
	isTaken := among(action.Names())
	return m.countVMs(holds) > 0 && m.countVMs(func(vm Instance) bool { return holds(vm) && !isTaken(vm.Name) }) == 0
}

// chosenRemoval gives the plan's action that removes the VMs which a caller has named, or nil.
func (p Plan) chosenRemoval() *Action {
	return find(p.Actions, func(a Action) bool { return a.Chosen })
}

// isLosingVMs reports whether VMs are leaving that the size still counts, as when a call lands between two reads.
func (m *Manager) isLosingVMs() bool {
	leaving := m.countVMs(Instance.leaving)
	return leaving > 0 && m.countVMs(func(vm Instance) bool { return !vm.leaving() }) < m.Size()
}
