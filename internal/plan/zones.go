package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// vmsByZone counts the VMs that are staying, in each of the manager's zones.
func (m *Manager) vmsByZone() map[string]int {
	counts := map[string]int{}
	for _, zone := range m.Fixed().Zones {
		counts[zone] = 0
	}
	for _, i := range m.Instances {
		if !i.leaving() {
			counts[i.Zone]++
		}
	}
	return counts
}

// evensOut reports whether Compute deletes VMs and makes them again elsewhere, to keep the zones even.
func evensOut(ref spec.Ref, s spec.Spec) bool {
	shape := spec.Value(spec.Value(s.DistributionPolicy).TargetShape)
	redistribution := spec.Value(spec.Value(s.UpdatePolicy).RegionalRedistributionType)
	return ref.Regional() && redistribution != spec.None && (shape == "" || shape == spec.Even)
}

// movesToEven counts the VMs that must change their zone until no zone has two more than another.
func movesToEven(inZones []int) (moved int) {
	counts := slices.Sorted(slices.Values(inZones))
	for last := len(counts) - 1; last > 0 && counts[last]-counts[0] > 1; moved++ {
		counts[0]++
		counts[last]--
		slices.Sort(counts)
	}
	return moved
}

// movedWithout counts the other VMs that Compute may move once these have gone.
func (m *Manager) movedWithout(gone []Member) int {
	if !evensOut(m.Ref, m.Spec) {
		return 0
	}
	byZone := m.vmsByZone()
	for _, vm := range gone {
		byZone[vm.Zone]--
	}
	return movesToEven(slices.Collect(maps.Values(byZone)))
}

// allowForSurge adds to a removal of named VMs those that may go with the size. While an update has made VMs beyond the size, Compute
// chooses which zones keep a place, and they need not be the others.
func (p *planner) allowForSurge(removal *Action) {
	m, isNamed := p.manager, among(removal.Names())
	stays := func(vm Instance) bool { return !vm.leaving() && !vm.Standby }
	if p.zoneCount() < 2 || m.countVMs(stays) <= m.Size() {
		return
	}
	others := min(len(removal.Instances), m.countVMs(func(vm Instance) bool { return stays(vm) && vm.Up() && !isNamed(vm.Name) }))
	if others == 0 {
		return
	}
	removal.Impact.VMs += others
	removal.Interrupts += others
	p.note(fmt.Sprintf("an update has made VMs beyond the group's size, so Compute may delete %d more of the VMs that are up, "+
		"in other zones; to avoid that, finish the update or roll it back first", others))
}

// allowForUnevenPicks adds to a shrink the VMs that Compute may move after it. Among VMs that are alike, it takes from the
// fullest zone. Otherwise it goes by their version or their health first, and they may all be in the emptiest.
func (p *planner) allowForUnevenPicks(shrink *Action) {
	if !evensOut(p.manager.Ref, p.live) {
		return
	}
	fromAnyZone := p.manager.countVMs(func(vm Instance) bool { return !vm.Up() && !vm.leaving() })
	// Under a PROACTIVE policy, the VMs that stay outdated are replaced in any case.
	if len(p.live.Versions) > 0 || p.backlog.VMs > 0 && p.live.UpdatePolicy.Type != spec.Proactive {
		fromAnyZone = shrink.Removes
	}
	inZones := make([]int, p.zoneCount())
	for vm := range p.size {
		inZones[vm%len(inZones)]++
	}
	for vm := range shrink.Removes {
		slices.Sort(inZones)
		zone := len(inZones) - 1
		if vm < fromAnyZone {
			zone = slices.IndexFunc(inZones, func(vms int) bool { return vms > 0 })
		}
		inZones[zone]--
	}
	if moved := movesToEven(inZones); moved > 0 {
		shrink.alsoReplace(moved)
		shrink.Interrupts = moved
		p.note(fmt.Sprintf("Compute picks the VMs to remove by their version and health, which may leave the zones uneven; "+
			"it may then delete %d more of the VMs and make them again in another zone", moved))
	}
}

// allowForUnevenZones leaves redistribution off where the user is silent and Compute would refuse to turn it on, along
// with everything else in the patch.
func (p *planner) allowForUnevenZones() {
	m, policy := p.observed.Manager, p.want.UpdatePolicy
	p.Memory.RedistributionOff = m != nil && spec.Value(spec.Value(m.Spec.UpdatePolicy).RegionalRedistributionType) == spec.None
	shape := spec.Value(spec.Value(p.want.DistributionPolicy).TargetShape)
	if !p.Memory.RedistributionOff || policy.RegionalRedistributionType != nil || shape != "" && shape != spec.Even {
		return
	}
	if counts := slices.Sorted(maps.Values(m.vmsByZone())); len(counts) > 0 && counts[len(counts)-1]-counts[0] > 1 {
		policy.RegionalRedistributionType = new(spec.None)
		p.warn("/spec/update_policy/regional_redistribution_type", "redistribution stays NONE, "+
			"because Compute turns it on only when the zones are within one VM of each other; "+
			"add or delete VMs to even them out, or set it to NONE")
	}
}
