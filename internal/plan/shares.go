package plan

import (
	"fmt"
	"strings"

	"github.com/migd/migd/internal/spec"
)

// shares has, for each version, how many more VMs run it than a group of some size wants. A version that lacks VMs is below zero.
// When a removal upsets the shares, Compute replaces other VMs to restore them.
type shares map[versionID]int

type versionID struct{ name, template string }

func (i Instance) version() versionID { return versionID{i.Version, i.Template} }

// keepsShares reports whether the group has a canary that a PROACTIVE policy keeps at its size.
func (p *planner) keepsShares() bool {
	return len(p.live.Versions) > 0 && p.live.UpdatePolicy.Type == spec.Proactive
}

// wantedAt gives how many VMs each version is to have in a group of this size.
func (p *planner) wantedAt(size int) map[versionID]int {
	wanted, rest := map[versionID]int{}, size
	for name, canary := range p.live.Versions {
		vms := min(canary.TargetSize.Of(size), rest)
		wanted[versionID{name, canary.InstanceTemplate}] += vms
		rest -= vms
	}
	wanted[versionID{spec.Value(p.live.DefaultVersionName), p.live.InstanceTemplate}] += rest
	return wanted
}

// sharesAt is nil unless Compute keeps the shares, and the canary is in place.
func (p *planner) sharesAt(size int) shares {
	if !p.keepsShares() || p.backlog.VMs > 0 {
		return nil
	}
	surplus := shares{}
	for version, vms := range p.wantedAt(size) {
		surplus[version] = -vms
	}
	for _, vm := range p.manager.Instances {
		surplus[vm.version()] += count(!vm.Standby && !vm.leaving())
	}
	return surplus
}

// needs is 1 for a VM whose version has none to spare, and otherwise 0.
func (s shares) needs(vm Instance) int { return count(s[vm.version()] <= 0) }

func (s shares) take(vm Instance) {
	if s != nil {
		s[vm.version()]--
	}
}

// allowForShares adds to a removal of named VMs those that Compute then replaces.
func (p *planner) allowForShares(removal *Action) {
	surplus := p.sharesAt(p.size - len(removal.Instances))
	for _, name := range removal.Names() {
		surplus.take(*p.members[name])
	}
	replaced := 0
	for _, vms := range surplus {
		replaced += max(vms, 0)
	}
	p.allowForReplaced(removal, replaced, "this leaves the canary at another size than versions asks for, so Compute replaces")
	p.allowForTrim(removal, p.size-len(removal.Instances))
}

// allowForPickedShares adds to a shrink the VMs that Compute may replace after it. It picks the VMs to remove as it likes, so they
// may all be of one version.
func (p *planner) allowForPickedShares(shrink *Action) {
	if !p.keepsShares() {
		return
	}
	before, replaced := p.wantedAt(p.size), 0
	for version, wanted := range p.wantedAt(p.size - shrink.Removes) {
		leastLeft := max(0, before[version]-shrink.Removes)
		replaced = max(replaced, wanted-leastLeft)
	}
	p.allowForReplaced(shrink, replaced,
		"Compute picks the VMs to remove, which may leave the canary at another size than versions asks for; it may then replace")
	p.allowForTrim(shrink, p.size-shrink.Removes)
}

// allowForTrim adds the canaries that a rollout may take back, to keep its step's share of the group. It always leaves one.
func (p *planner) allowForTrim(removal *Action, sizeLeft int) {
	if !p.goal.InRollout || !p.keepsShares() {
		return
	}
	for name, canary := range p.live.Versions {
		if strings.HasPrefix(name, spec.RolloutVersion) {
			spare := max(0, min(canary.TargetSize.Of(sizeLeft), sizeLeft)-1)
			p.allowForReplaced(removal, spare, "the rollout keeps its canary within its share of the smaller group, which may replace")
		}
	}
}

func (p *planner) allowForReplaced(removal *Action, replaced int, cause string) {
	if replaced == 0 {
		return
	}
	removal.alsoReplace(replaced)
	removal.Interrupts += p.interrupted(impact(Replaced, replaced), p.live.UpdatePolicy)
	p.note(fmt.Sprintf("%s %d more of the VMs", cause, replaced))
}
