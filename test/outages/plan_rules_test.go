package outages

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// A group that is changing may have become fit for a rollout between the two requests.
func refusedAsPreviewed(c *command) string {
	return complainIf(c.previewRefusal != "" && c.refusal == "" && !c.before.owesWrites,
		"the preview was refused with %s, and the write was taken", c.previewRefusal)
}

// Work that was stuck before is tried again whatever becomes of this command. A rollout's plan with an error is held to
// this only if the rollout is refused: one that starts after all has a group that was changing. A resume lets
// repairs go beside an edit that is stuck.
func refusalWritesNothing(c *command) string {
	mayRepair := c.kind == otherVerb && c.verb == "resume" && c.w.meddled
	doomed := c.refusal != "" || c.plan != nil && c.planError != nil && !mayRepair
	return complainIf(doomed && !c.before.owesWrites && !c.rolloutWrote() && len(c.writes) > 0, "migd wrote %v", c.writes)
}

func pauseWritesNothing(c *command) string {
	if !c.before.isPaused() || !c.after.isPaused() {
		return ""
	}
	if c.passesPause() {
		return complainIf(c.after.size() != c.before.size(), "a rollback also changed the size from %d to %d", c.before.size(), c.after.size())
	}
	return complainIf(len(c.writes) > 0, "migd wrote %v", c.writes)
}

// No read could have foreseen an injected fault, or that VMs would not come up in time.
func looksBeforeTouching(c *command) string {
	if !c.isAllPlanned() || c.operation == nil || c.metFault || c.before.owesWrites {
		return ""
	}
	if c.operation.State == resource.OperationStateSucceeded || !slices.ContainsFunc(c.writes, write.wasAccepted) {
		return ""
	}
	if failure := c.operation.Error; failure != nil {
		// Beside a surge that is stuck, a removal may leave the size as it was. migd then stops at the plan's count, as promised.
		keptItsCount := failure.Code == "plan_changed" && len(c.before.vms) > c.before.size()
		return complainIf(failure.Code != "wait_timed_out" && !keptItsCount, "it failed with %s, after migd had written %v", failure.Code, c.writes)
	}
	isRefused := func(w write) bool { return w.status == http.StatusBadRequest || w.status == http.StatusNotFound }
	return complainIf(slices.ContainsFunc(c.writes, isRefused), "Compute keeps refusing, after migd has written %v", c.writes)
}

var disruptions = []resource.Disruption{"none", "refresh", "restart", "replace", "remove"}

// A plan counts places in the group. A surge VM shares the place of the one that it is to replace, so one that the
// command itself made, or that an earlier update left waiting to come up, is not counted.
func disturbsAsPlanned(c *command) string {
	if !c.isAllPlanned() {
		return ""
	}
	for level := gcesim.Removed; level >= gcesim.Refreshed; level-- {
		allowed, met := 0, -c.waitingSurge(level)
		for _, action := range c.plan.Actions {
			if slices.Index(disruptions, action.Disruption) >= int(level) {
				allowed += action.VMs
			}
			if level == gcesim.Removed {
				allowed -= action.Replaces
			}
		}
		for vm, worst := range c.record.Disturbed {
			// The manual states this limit: a shrink or a removal can set an earlier update going again.
			byEarlierUpdate := worst < gcesim.Removed && c.wasWarnedOf("an earlier update is under way")
			if worst >= level && c.before.hasVM(vm) && !byEarlierUpdate {
				met++
			}
		}
		if met > allowed || met > 0 && slices.Index(disruptions, c.plan.Disruption) < int(level) {
			return fmt.Sprintf("%d VMs were %s or worse; the plan says %s, and its actions allow %d", met, level, c.plan.Disruption, allowed)
		}
	}
	return ""
}

// waitingSurge counts the VMs beyond the group's size that did not serve, and have met this disturbance or a worse one.
// One that has stayed in the place of a VM that was removed has replaced that.
func (c *command) waitingSurge(level gcesim.Disturbance) (count int) {
	for _, vm := range c.before.vms {
		tookAPlace := level == gcesim.Removed && c.after.hasVM(vm.Name) && c.after.size() >= c.before.size()
		if !vm.Serving && (c.record.Disturbed[vm.Name] >= level || tookAPlace) {
			count++
		}
	}
	return min(count, len(c.before.vms)-c.before.size())
}

// A rollout or a repair has no `loses`, and so may lose nothing.
func losesAsPlanned(c *command) string {
	var named []spec.Loss
	if c.plan != nil {
		named = c.plan.Loses
	}
	for _, disk := range c.record.DisksLost {
		isNamed := slices.ContainsFunc(named, func(l spec.Loss) bool {
			return l.Fate != "detached" && (l.Resource == disk.Path || l.Resource == "" && l.Name == disk.Device)
		})
		if !isNamed && c.before.hasVM(disk.VM) {
			return fmt.Sprintf("the disk %s of %s has gone", disk.Device, disk.VM)
		}
	}
	return ""
}

// A bad image is no excuse. Compute's budgets count a VM that fails to boot or to pass autohealing's check, and without
// autohealing the record takes a running VM to serve.
func downAsPlanned(c *command) string {
	if !c.isAllPlanned() {
		return ""
	}
	return complainIf(c.mostDown() > c.plan.DownAtOnce, "%d were down at once; the plan says %d", c.mostDown(), c.plan.DownAtOnce)
}

// The simulator gives no image to a VM whose own cannot be found. What follows an outside change is Compute's doing.
func keepsVMsThatCannotBeMade(c *command) string {
	unmade := c.after.vmsOn("") - c.before.vmsOn("")
	lost := c.record.Serving.AtReset - c.record.Serving.Now
	return complainIf(c.kind != reacting && unmade > 0 && lost > 0, "%d fewer VMs serve, and %d more cannot be made", lost, unmade)
}
