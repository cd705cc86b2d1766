package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// enforcedSize is the size to keep. While any autoscaler is on there is none: a resize would fight it for ever.
func (p *planner) enforcedSize() (int, bool) {
	size, enforced := p.want.EnforcedSize()
	return size, enforced && !p.autoscaled
}

func (p *planner) resize() {
	size, enforced := p.enforcedSize()
	p.noteSettled(enforced && size < p.size)
	p.noteStandbyLosses()
	if !enforced || size == p.size {
		return
	}
	reason := fmt.Sprintf("size is %d, %s wants %d", p.size, cmp.Or(p.goal.sizeCause, "spec"), size)
	action := p.onManager(Resize, reason, []spec.Change{{Field: spec.TargetSizePart.Field(), From: p.size, To: size}})
	action.Impact, action.Removes = p.impactOf(action.Changes), max(0, p.size-size)
	// Named VMs that are yet to come back are counted in p.size but not by Compute.
	action.To.TargetSize = new(size - p.returning)
	// A policy that this plan has taken off by now no longer counts: the pass that shrinks the group will not see it.
	keepsVMs := p.want.KeepsVMs() || p.live.HasStatefulPolicy() || len(p.manager.stateSpec().StatefulConfig) > 0
	if keepsVMs && size < p.size {
		// In a resize Compute picks the VMs: it may pick a named one, and no plan could say whose disks go.
		action.Verb, action.Instances = DeleteInstances, p.spareVMs(min(p.size-size, callLimit))
		if p.manager.Detailed && len(action.Instances) == 0 {
			p.Waiting = "the VMs that are too many are not listed yet"
			return
		}
		p.noteRemoved(action.Names(), spec.TargetSizePart, spec.StatefulConfigPart)
		p.allowForShares(&action)
	} else {
		p.allowForPicks(&action)
	}
	p.add(action)
	p.size = size
}

// allowForPicks adds to a shrink in which Compute picks the VMs what its choice may cost the others.
func (p *planner) allowForPicks(shrink *Action) {
	if shrink.Removes > 0 {
		p.allowForUnevenPicks(shrink)
		p.allowForPickedShares(shrink)
	}
}

// noteSettled leaves out, in a shrink, the VMs whose entries have just been removed: those are the ones that are meant.
func (p *planner) noteSettled(shrinking bool) {
	if !p.want.HasStatefulPolicy() {
		p.Memory.Settled = nil
		return
	}
	if vms := p.manager.keptByVM(); vms != nil && (!shrinking || p.Memory.Settled == nil) {
		p.Memory.Settled = slices.Sorted(maps.Keys(vms))
	}
	if unwanted := p.unwantedConfigs(); shrinking {
		p.Memory.Settled = slices.DeleteFunc(slices.Clone(p.Memory.Settled), among(unwanted))
	}
}

// worth is the lower, the sooner a VM should go.
func (p *planner) worth(vm Instance) int {
	if p.want.HasStatefulPolicy() {
		// Being ready does not count. A database's node that is down holds as much, and the choice must outlast a preview.
		_, settled := slices.BinarySearch(p.Memory.Settled, vm.Name)
		return 2*count(vm.hasDisks()) + count(settled)
	}
	_, hasConfig := p.manager.Configs[vm.Name]
	return 2*count(hasConfig) + count(vm.mayServe())
}

// spareVMs picks unnamed VMs to delete, by their worth. Among equals it takes from a version that has too many, and then from
// the fullest zone, since Compute turns redistribution back on only over even zones.
func (p *planner) spareVMs(count int) []Member {
	inZone, onStandby := p.manager.vmsByZone(), 0
	var spare []Instance
	for _, i := range p.manager.Instances {
		if i.leaving() {
			continue
		}
		if _, named := p.want.StatefulConfig[i.Name]; i.Standby {
			onStandby++
		} else if !named {
			spare = append(spare, i)
		}
	}
	// Deleting a standby VM shrinks its pool and not the group, so none is picked until all of those can be told.
	if onStandby < standby(p.manager.Spec) {
		return nil
	}
	var members []Member
	surplus := p.sharesAt(p.size - min(count, len(spare)))
	for range min(count, len(spare)) {
		next := slices.MinFunc(spare, func(a, b Instance) int {
			return cmp.Or(
				cmp.Compare(p.worth(a), p.worth(b)),
				cmp.Compare(surplus.needs(a), surplus.needs(b)),
				cmp.Compare(inZone[b.Zone], inZone[a.Zone]),
				cmp.Compare(b.Name, a.Name),
			)
		})
		spare = slices.DeleteFunc(spare, func(i Instance) bool { return i.Name == next.Name })
		inZone[next.Zone]--
		surplus.take(next)
		members = append(members, Member{next.Zone, next.Name})
	}
	return members
}
