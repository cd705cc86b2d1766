package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// CodePlanChanged says that a write would now go further than the plan that a person read.
const CodePlanChanged = "plan_changed"

// everyVM stands for all of an autoscaled group, whose size moves by itself.
const everyVM = 1 << 30

// Ceiling is the most that a preview showed. It is stored as JSON.
type Ceiling struct {
	// PlanID tells the ceiling from that of another preview.
	PlanID string `json:"plan_id"`
	// VMs has each kind of disruption that was shown, with how many VMs it may still reach.
	VMs    map[string]int `json:"vms,omitempty"`
	Images []string       `json:"images,omitempty"`
	// Losses counts the disks and addresses that may go. Victims sums up the names of the stateful VMs that a shrink takes.
	Losses  int    `json:"losses,omitempty"`
	Victims string `json:"victims,omitempty"`
	// Interrupts is how many VMs may be down at once for an update. Unserved are the services that may be left with none.
	Interrupts int        `json:"interrupts,omitempty"`
	Unserved   []spec.Ref `json:"unserved,omitempty"`
}

// CeilingOf takes a plan as Preview gives it.
func CeilingOf(planID string, shown Plan, observed Observed) *Ceiling {
	c := &Ceiling{PlanID: planID, VMs: map[string]int{}, Images: slices.Sorted(maps.Values(shown.Images))}
	c.Losses = len(OfData(shown.Losses))
	// A service that a move leaves may serve nobody now, and begin to before the group has left it.
	c.Unserved = slices.Concat(shown.Unserved, shown.handsOver)
	for _, action := range shown.steps() {
		c.Interrupts = max(c.Interrupts, action.Interrupts)
		if action.Verb == DeleteInstances && c.Losses > 0 && shown.Spec.HasStatefulPolicy() {
			c.Victims = spec.Sum(slices.Sorted(slices.Values(action.Names())))
		}
		for _, harm := range action.impacts() {
			c.allow(harm, observed)
		}
	}
	if observed.autoscaled() && c.Interrupts > 0 {
		c.Interrupts = everyVM
	}
	return c
}

func (c *Ceiling) allow(harm Impact, observed Observed) {
	if harm.Disruption == Undisturbed {
		return
	}
	if observed.autoscaled() && harm.VMs > 0 && harm.VMs >= observed.Manager.Size() {
		harm.VMs = everyVM
	}
	c.VMs[harm.Disruption.String()] += harm.VMs
}

func (o Observed) autoscaled() bool {
	if o.Manager == nil {
		return false
	}
	autoscaler := o.AutoscalerOf(o.Manager.Ref)
	return autoscaler != nil && autoscaler.Spec.Autoscales()
}

// Excess words how a plan, as Preview gives it, goes past the ceiling. It is empty if it does not, or if c is nil.
func (c *Ceiling) Excess(now Plan) string {
	if c == nil {
		return ""
	}
	for _, image := range slices.Sorted(maps.Values(now.Images)) {
		if !slices.Contains(c.Images, image) {
			return "the image is now " + image + ", which the plan did not show"
		}
	}
	needed := CeilingOf("", now, Observed{})
	for kind := Removed; kind > Undisturbed; kind-- {
		vms, happens := needed.atLeast(kind)
		allowed, shown := c.atLeast(kind)
		switch {
		case vms > allowed:
			return fmt.Sprintf("it would now %s %d of the VMs, where the plan allowed for %d", kind, vms, allowed)
		case happens && !shown:
			return fmt.Sprintf("it could now %s VMs, which the plan did not show", kind)
		}
	}
	if needed.Interrupts > c.Interrupts {
		return fmt.Sprintf("it would now have %d VMs down at once, where the plan allowed for %d", needed.Interrupts, c.Interrupts)
	}
	if service := find(now.Unserved, func(ref spec.Ref) bool { return !slices.Contains(c.Unserved, ref) }); service != nil {
		return "it could now leave " + service.String() + " with no VM that serves, which the plan did not show"
	}
	if !c.CoversLosses(now) {
		return "other disks or addresses would now go than the plan showed"
	}
	return ""
}

// CoversLosses reports whether a plan loses nothing that the ceiling's did not. A ceiling that is nil covers any.
func (c *Ceiling) CoversLosses(now Plan) bool {
	needed := CeilingOf("", now, Observed{})
	return c == nil || needed.Losses <= c.Losses && (needed.Victims == "" || needed.Victims == c.Victims)
}

// atLeast counts the VMs that meet this disruption or a worse one: who accepts a replacement accepts a restart.
func (c *Ceiling) atLeast(kind Disruption) (vms int, found bool) {
	for ; kind <= Removed; kind++ {
		count, has := c.VMs[kind.String()]
		vms += count
		found = found || has
	}
	return vms, found
}

// AfterRemoving gives what is left once VMs have gone. Only removals are used up: each plan counts anew the VMs that have
// yet to take up an update. The receiver may be nil.
func (c *Ceiling) AfterRemoving(vms int) *Ceiling {
	if c == nil || vms == 0 {
		return c
	}
	left := *c
	left.VMs = maps.Clone(c.VMs)
	if allowed, shown := c.VMs[Removed.String()]; shown {
		left.VMs[Removed.String()] = max(0, allowed-vms)
	}
	return &left
}
