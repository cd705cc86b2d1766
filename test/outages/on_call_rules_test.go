package outages

import (
	"fmt"
	"slices"

	"github.com/migd/migd/internal/resource"
)

// isSettled reports whether Compute should have all that was asked for.
func (s scene) isSettled() bool {
	return s.group != nil && !s.owesWrites && s.group.Status.Phase != resource.PhaseFailed && s.group.Status.Waits == nil
}

func (c *command) tookEffect(verbs ...string) bool {
	return slices.Contains(verbs, c.verb) && c.operation != nil && c.operation.State == resource.OperationStateSucceeded
}

func onCallEmptiesOnlyByForce(c *command) string {
	unforced := c.kind == onCall && !c.force && !c.overrides || c.verb == "the end of a scale"
	return complainIf(unforced && !c.before.owesWrites && len(c.unserved()) > 0, "%v had no VM that served", c.unserved())
}

func scaleStands(c *command) string {
	if c.w.scale == nil || !c.after.isSettled() && !c.tookEffect("scale") {
		return ""
	}
	wanted := c.after.sizeUnderScale(*c.w.scale)
	if c.wasWarnedOf(fmt.Sprintf("the scaled group has %d vms", namedVMCount)) {
		wanted = namedVMCount // The edit that drops a name may be waiting.
	}
	return complainIf(c.after.live.least != wanted, "the scale leaves %d, and Compute has %+v", wanted, c.after.live)
}

// An end that would empty a service is left to a person. The status of a degraded group gives another reason, so the plan counts too.
func scaleEnds(c *command) string {
	ended := c.w.scale == nil && c.before.group != nil && c.before.group.Status.Scaled != nil
	wouldEmpty := c.kind == unasked && c.plan != nil && len(c.plan.Unserved) > 0
	if !ended || wouldEmpty || !c.after.isSettled() || c.after.group.Status.Reason == "would_stop_serving" {
		return ""
	}
	return complainIf(c.after.live.least != c.after.ownLeast(), "the spec asks for %d, and Compute has %+v", c.after.ownLeast(), c.after.live)
}

func drainStands(c *command) string {
	return complainIf(c.w.drained && c.record.Balanced.Now > 0, "%d VMs get traffic", c.record.Balanced.Now)
}

func undrainRestores(c *command) string {
	if !c.tookEffect("undrain") || !c.after.isSettled() || c.after.group.Status.Phase != resource.PhaseReady || c.w.manifest.drained {
		return ""
	}
	if len(c.after.services()) == 0 || slices.ContainsFunc(badImages, func(image string) bool { return c.after.vmsOn(image) > 0 }) {
		return ""
	}
	return complainIf(c.record.Balanced.Now != len(c.after.vms), "%d of %d VMs get traffic", c.record.Balanced.Now, len(c.after.vms))
}

// That no other VM goes is for disturbsAsPlanned to say.
func removalIsMadeUpFor(c *command) string {
	if !c.tookEffect("delete-instances", "abandon-instances") {
		return ""
	}
	for _, name := range c.body["instances"].([]string) {
		if c.after.hasVM(name) {
			return fmt.Sprintf("%s is still in the group", name)
		}
	}
	// An edit that was stuck or waiting may go on once the VMs have gone.
	return complainIf(c.before.isSettled() && c.after.live.least != c.before.live.least,
		"Compute had %+v, and has %+v", c.before.live, c.after.live)
}
