package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// enforcedSize is the size to keep. While any autoscaler is on there is none: a resize would fight it for ever.
func (p *planner) enforcedSize() (int, bool) {
	size, enforced := p.want.EnforcedSize()
	return size, enforced && !p.autoscaled
}

// grow does now whatever would make the group larger.
func (p *planner) grow() {
	if p.size == 0 && len(p.manager.Instances) == 0 && p.live.UpdatePolicy.Type == p.full.UpdatePolicy.Type {
		p.createNamedVMs()
	}
	if size, enforced := p.enforcedSize(); enforced && size > p.size {
		p.resize()
	}
	if !p.live.HasStatefulPolicy() && len(p.manager.Configs) == 0 {
		p.startAutoscaling()
	}
}

func (p *planner) resize() {
	size, enforced := p.enforcedSize()
	if !enforced || size == p.size {
		return
	}
	reason := fmt.Sprintf("size is %d, spec wants %d", p.size, size)
	action := p.onManager(Resize, reason, []spec.Change{{Field: "spec.target_size", From: p.size, To: size}})
	action.Impact = impact(Removed, p.size-size)
	// Named VMs that are yet to come back are counted in p.size but not by Compute.
	action.To.TargetSize = new(size - p.returning)
	if len(p.want.StatefulConfig) > 0 && size < p.size {
		// In a resize Compute picks the VMs, and may pick a named one.
		action.Verb, action.Instances = DeleteInstances, p.spareVMs(min(p.size-size, callLimit))
		if p.manager.Detailed && len(action.Instances) == 0 {
			p.Waiting = "the VMs that are too many are not listed yet"
			return
		}
	}
	p.add(action)
	p.size = size
}

// spareVMs picks unnamed VMs to delete: those without state before those with, and the unready before the ready.
func (p *planner) spareVMs(count int) []Member {
	spare := slices.DeleteFunc(slices.Clone(p.manager.Instances), func(i Instance) bool {
		_, named := p.want.StatefulConfig[i.Name]
		return named || i.leaving() || i.Standby
	})
	worth := func(i Instance) int {
		worth := 0
		if _, hasConfig := p.manager.Configs[i.Name]; hasConfig {
			worth += 2
		}
		if i.Ready() {
			worth++
		}
		return worth
	}
	slices.SortFunc(spare, func(a, b Instance) int { return cmp.Or(cmp.Compare(worth(a), worth(b)), cmp.Compare(b.Name, a.Name)) })
	var members []Member
	for _, instance := range spare[:min(count, len(spare))] {
		members = append(members, Member{instance.Zone, instance.Name})
	}
	return members
}
