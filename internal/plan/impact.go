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
func updateBetween(from, to spec.Spec, size int) update {
	var u update
	if moved := movedVMs(from, to, size, func(name, template string) string { return name + " " + template }); moved > 0 {
		u.VMs = moved
	}
	if moved := movedVMs(from, to, size, func(_, template string) string { return template }); moved > 0 {
		u = u.and(update{Replaced, moved})
	}
	if size > 0 && len(spec.Diff("", from.AllInstancesConfig, to.AllInstancesConfig)) > 0 {
		u = u.and(update{Refreshed, size})
	}
	return u
}

// movedVMs counts the VMs whose version changes, where kind says which versions count as the same.
func movedVMs(from, to spec.Spec, size int, kind func(name, template string) string) int {
	counts := map[string]int{}
	tally := func(s spec.Spec, sign int) {
		rest := size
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
		u = update{Replaced, m.Size()}
	}
	if !m.ConfigEffective || !m.StateEffective {
		u = u.and(update{Refreshed, m.Size()})
	}
	return u
}

// patchImpact gives what a patch does to running VMs, and the backlog that it leaves.
func (p *planner) patchImpact(to spec.Spec) (Impact, update) {
	from, policy := p.live, to.UpdatePolicy
	fewerOnStandby := max(0, *from.TargetStoppedSize+*from.TargetSuspendedSize-*to.TargetStoppedSize-*to.TargetSuspendedSize)
	removal := impact(Removed, fewerOnStandby)

	u := updateBetween(from, to, p.size)
	if policy.Type != spec.Proactive {
		return removal, p.backlog.and(u)
	}
	// A policy that held the backlog up lets it go now.
	if from.UpdatePolicy.Type != spec.Proactive || spec.Value(from.UpdatePolicy.MostDisruptiveAction) != spec.Value(policy.MostDisruptiveAction) {
		u = u.and(p.backlog)
	}
	return removal.and(u.within(policy.MinimalAction, policy.MostDisruptiveAction)), update{}
}
