package gcesim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/gcesim"
)

func (h *harness) vmsByZone(group string) map[string]int {
	counts := map[string]int{}
	for _, instance := range h.vms(group, "instance") {
		counts[strings.Split(strings.TrimPrefix(instance, betaLinks), "/")[1]]++
	}
	return counts
}

func TestVMsTakeTheBootTimeToComeUp(t *testing.T) {
	h := newHarness(t, gcesim.Config{BootTime: time.Hour})
	h.group(web, 2, autohealing, `{"baseInstanceName":"web-###"}`)
	h.has(h.get(web), "currentActions.creating", "2", "status.isStable", "false")
	h.Advance(time.Hour)
	h.has(h.get(web), "currentActions.none", "2", "status.isStable", "true")
	assert.Equal(t, []string{"web-001", "web-002"}, h.vms(web, "name"))
	assert.Equal(t, []string{"RUNNING", "RUNNING"}, h.vms(web, "instanceStatus"))
	assert.Equal(t, []string{"HEALTHY", "HEALTHY"}, h.vms(web, "instanceHealth.0.detailedHealthState"))
}

func TestUnhealthyVMsVerifyUntilTheInitialDelayAndAreThenRecreated(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.SetUnhealthy("v1", true)
	h.group(web, 2, autohealing)
	h.write("PATCH", web, toV2)
	h.Advance(4 * time.Minute)
	h.has(h.get(web), "currentActions.verifying", "2", "status.isStable", "false")
	h.disrupted(web, gcesim.Disruptions{})
	h.Advance(time.Minute)
	h.disrupted(web, gcesim.Disruptions{Replaced: 2})
	assert.Equal(t, 2, h.vmsOn(web, "v1"), "a repair keeps the template")

	h.write("PATCH", web, `{"instanceLifecyclePolicy":{"onFailedHealthCheck":"DO_NOTHING"}}`)
	h.Advance(time.Hour)
	h.disrupted(web, gcesim.Disruptions{Replaced: 2})
	h.write("PATCH", web, `{"instanceLifecyclePolicy":{"onFailedHealthCheck":"REPAIR","forceUpdateOnRepair":"YES"}}`)
	h.has(h.get(web), "status.isStable", "true", "status.versionTarget.isReached", "true")
}

func TestVMsWaitForQuotaAndSayWhy(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.SetVMQuota("p", 3)
	h.group(wide, 2)
	h.group(web, 3)
	h.has(h.get(web), "currentActions.creating", "2", "status.isStable", "false")
	assert.ElementsMatch(t, []string{"", "QUOTA_EXCEEDED", "QUOTA_EXCEEDED"}, h.vms(web, "lastAttempt.errors.errors.0.code"))
	assert.Equal(t, []string{"QUOTA_EXCEEDED", "QUOTA_EXCEEDED"}, h.get(web+"/listErrors").each("items", "error.code"))
	h.write("DELETE", wide, "")
	h.has(h.get(web), "currentActions.none", "3", "status.isStable", "true")
}

func TestOnlyTheEvenShapeWaitsOutAStockout(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.SetStockout("us-central1-b", true)
	h.group(wide, 6)
	h.has(h.get(wide+"/listErrors"), "items.0.error.code", "ZONE_RESOURCE_POOL_EXHAUSTED")
	assert.Equal(t, map[string]int{"us-central1-b": 2, "us-central1-c": 2, "us-central1-f": 2}, h.vmsByZone(wide))

	h.write("PATCH", wide, `{"distributionPolicy":{"targetShape":"BALANCED"},"updatePolicy":{"instanceRedistributionType":"NONE"}}`)
	h.has(h.get(wide), "status.isStable", "true")
	assert.Equal(t, map[string]int{"us-central1-c": 3, "us-central1-f": 3}, h.vmsByZone(wide))
	h.refuses(400, "evenly distributed", "PATCH", wide, `{"distributionPolicy":{"targetShape":"EVEN"},"updatePolicy":{"instanceRedistributionType":"PROACTIVE"}}`)
}

func TestNumberedVMsMayStartAnywhere(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.group(web, 2, `{"baseInstanceName":"web-##[9]"}`)
	assert.Equal(t, []string{"web-09", "web-10"}, h.vms(web, "name"))
}

func TestRedistributionEvensOutZones(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.group(wide, 6, `{"baseInstanceName":"vm-#"}`)
	h.write("POST", wide+"/deleteInstances", `{"instances":["zones/us-central1-c/instances/vm-1","zones/us-central1-c/instances/vm-4"]}`)
	assert.Len(t, h.vmsByZone(wide), 3)
	h.disrupted(wide, gcesim.Disruptions{Removed: 2, Replaced: 1})
}

func TestStandbyPoolsFillAndFeedGrowth(t *testing.T) {
	h := newHarness(t, gcesim.Config{BootTime: time.Hour})
	h.group(web, 1, `{"standbyPolicy":{"mode":"SCALE_OUT_POOL"},"targetStoppedSize":1,"targetSuspendedSize":1}`)
	h.Advance(2 * time.Hour)
	assert.ElementsMatch(t, []string{"RUNNING", "TERMINATED", "SUSPENDED"}, h.vms(web, "instanceStatus"))
	h.write("POST", web+"/resize?size=3", "")
	h.has(h.get(web), "currentActions.resuming", "1", "currentActions.starting", "1", "currentActions.creating", "2")
}

func TestInstanceCallsMoveTheSizeAndCheckMembership(t *testing.T) {
	h := newHarness(t, gcesim.Config{BootTime: time.Hour})
	h.group(web, 3, `{"baseInstanceName":"vm-#"}`)
	named := func(name string) string { return `{"instances":["` + zone + `/instances/` + name + `"]}` }
	h.write("POST", web+"/deleteInstances", named("vm-1"))
	h.refuses(400, "already being deleted", "POST", web+"/deleteInstances", named("vm-1"))
	h.refuses(400, "not a member", "POST", web+"/deleteInstances", named("vm-9"))
	h.refuses(400, "malformed", "POST", web+"/deleteInstances", `{"instances":["vm-2"]}`)
	h.write("POST", web+"/deleteInstances", h.overlay(named("vm-9"), `{"skipInstancesOnValidationError":true}`))
	h.write("POST", web+"/abandonInstances", named("vm-2"))
	h.write("POST", web+"/recreateInstances", named("vm-3"))
	assert.Equal(t, []string{"DELETING", "ABANDONING", "RECREATING"}, h.vms(web, "currentAction"))
	h.Advance(time.Hour)
	h.has(h.get(web), "targetSize", "1", "status.isStable", "true")
	h.disrupted(web, gcesim.Disruptions{Removed: 2, Replaced: 1})
}
