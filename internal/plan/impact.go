package plan

import (
	"cmp"

	"github.com/migd/migd/internal/spec"
)

// Disruption is what happens to a VM. The order of the first four is that of spec.ActionRank.
type Disruption int

// From least to most disruptive.
const (
	Undisturbed Disruption = iota
	Refreshed
	Restarted
	Replaced
	Removed
)

func (d Disruption) String() string {
	return [...]string{"none", "refresh", "restart", "replace", "remove"}[d]
}

// Impact is the worst that an action can do, and to how many VMs at most.
type Impact struct {
	Disruption Disruption
	VMs        int
}

func impact(d Disruption, vms int) Impact {
	if d == Undisturbed || vms <= 0 {
		return Impact{}
	}
	return Impact{d, vms}
}

func (i Impact) and(other Impact) Impact {
	return Impact{max(i.Disruption, other.Disruption), max(i.VMs, other.VMs)}
}

// update is a change that VMs have to take up. Disruption is what the change itself needs, which may be nothing.
type update Impact

func (u update) and(other update) update { return update(Impact(u).and(Impact(other))) }

// within gives what Compute does to take the update up under these limits. It never goes past the upper one.
func (u update) within(minimal spec.VMAction, most *spec.VMAction) Impact {
	floor := Disruption(spec.ActionRank(minimal))
	ceiling := Disruption(spec.ActionRank(cmp.Or(spec.Value(most), spec.Replace)))
	if ceiling < 0 {
		ceiling = Replaced
	}
	return impact(min(max(u.Disruption, floor), ceiling), u.VMs)
}

// updateBetween gives what a patch leaves the VMs to take up. Templates are not read, so a new one counts as needing
// a replacement, though Compute may get by with less.
func updateBetween(from, to spec.Spec, size, onStandby int) update {
	var u update
	if moved := movedVMs(from, to, size, onStandby, func(name, template string) string { return name + " " + template }); moved > 0 {
		u.VMs = moved
	}
	if moved := movedVMs(from, to, size, onStandby, func(_, template string) string { return template }); moved > 0 {
		u = u.and(update{Replaced, moved})
	}
	if all := size + onStandby; all > 0 && len(spec.Diff("", from.AllInstancesConfig, to.AllInstancesConfig)) > 0 {
		u = u.and(update{Refreshed, all})
	}
	return u
}

// movedVMs counts the VMs whose version changes, where kind says which versions count as the same.
func movedVMs(from, to spec.Spec, size, onStandby int, kind func(name, template string) string) int {
	counts := map[string]int{}
	tally := func(s spec.Spec, sign int) {
		rest := size + onStandby
		for name, canary := range s.Versions {
			counts[kind(name, canary.InstanceTemplate)] += sign * canary.TargetSize.Of(size)
			rest -= canary.TargetSize.Of(size)
		}
		counts[kind(spec.Value(s.DefaultVersionName), s.InstanceTemplate)] += sign * rest
	}
	tally(from, -1)
	tally(to, 1)
	moved := 0
	for _, gained := range counts {
		moved += max(gained, 0)
	}
	return moved
}

// backlog gives the update that a manager's VMs have not taken up yet.
func backlog(m *Manager) update {
	var u update
	if !m.VersionReached {
		u = update{Replaced, m.Size() + standby(m.Spec)}
	}
	if !m.ConfigEffective {
		u = u.and(update{Refreshed, m.Size() + standby(m.Spec)})
	}
	return u
}

func standby(s spec.Spec) int {
	return spec.Value(s.TargetStoppedSize) + spec.Value(s.TargetSuspendedSize)
}

// under gives what Compute does about the update unasked.
func (u update) under(policy *spec.UpdatePolicy) Impact {
	if policy.Type != spec.Proactive {
		return Impact{}
	}
	done := u.within(policy.MinimalAction, policy.MostDisruptiveAction)
	// A restart takes a VM out of service, so where none may be, only a substitute will do.
	if done.Disruption == Restarted && policy.MaxUnavailable.Nothing() {
		return u.within(spec.Replace, policy.MostDisruptiveAction)
	}
	return done
}

// patchImpact gives what a patch does to running VMs, and the backlog that it leaves.
func (p *planner) patchImpact(to spec.Spec) (Impact, update) {
	from := p.live
	// Each standby pool has a size of its own: a VM that is too many in one is deleted, not moved to the other.
	total := impact(Removed, max(0, *from.TargetStoppedSize-*to.TargetStoppedSize)+max(0, *from.TargetSuspendedSize-*to.TargetSuspendedSize))

	u := updateBetween(from, to, p.size, standby(from))
	total = total.and(u.under(to.UpdatePolicy))
	// A policy that held the backlog up may let it go now.
	if len(spec.Diff("", from.UpdatePolicy, to.UpdatePolicy)) > 0 {
		total = total.and(p.backlog.and(p.stateBacklog).under(to.UpdatePolicy))
	}
	if shape := spec.Value(to.DistributionPolicy).TargetShape; spec.Value(shape) == spec.Even && *from.DistributionPolicy.TargetShape != spec.Even &&
		*to.UpdatePolicy.RegionalRedistributionType == spec.Proactive {
		// Compute evens the zones out by deleting VMs and making them elsewhere.
		total = total.and(impact(Replaced, p.size+standby(from)))
	}
	return total, p.backlog.and(u)
}
