package gcesim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/gcesim"
)

func (h *harness) proactive(policy string) string {
	return `{"updatePolicy":` + h.overlay(`{"type":"PROACTIVE"}`, policy) + `}`
}

func TestOpportunisticUpdatesWaitToBeApplied(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.group(web, 2)
	h.write("PATCH", web, h.overlay(toV2, `{"allInstancesConfig":{"properties":{"labels":{"a":"1"}}}}`))
	h.has(h.get(web), "status.isStable", "true", "status.versionTarget.isReached", "false", "status.allInstancesConfig.effective", "false")
	h.refuses(400, "requires action REPLACE", "POST", web+"/applyUpdatesToInstances", `{"allInstances":true,"mostDisruptiveAllowedAction":"RESTART"}`)
	h.refuses(400, "Only one of", "POST", web+"/applyUpdatesToInstances", `{"allInstances":true,"instances":["x"]}`)
	h.disrupted(web, gcesim.Disruptions{})
	h.write("POST", web+"/applyUpdatesToInstances", `{"allInstances":true}`)
	h.has(h.get(web), "status.versionTarget.isReached", "true", "status.allInstancesConfig.effective", "true")
	h.write("POST", web+"/applyUpdatesToInstances", `{"allInstances":true}`)
	h.disrupted(web, gcesim.Disruptions{Replaced: 2})
}

func TestProactiveUpdateTakesTheLeastActionAllowed(t *testing.T) {
	const rename = `{"versions":[{"name":"again","instanceTemplate":"global/instanceTemplates/v1"}]}`
	const label = `{"allInstancesConfig":{"properties":{"labels":{"a":"1"}}}}`
	bigger := strings.ReplaceAll(toV2, "v2", "bigger")
	for name, tc := range map[string]struct {
		policy, patch string
		want          gcesim.Disruptions
	}{
		"new template":       {`{"minimalAction":"NONE"}`, toV2, gcesim.Disruptions{Replaced: 3}},
		"machine type":       {`{"minimalAction":"REFRESH"}`, bigger, gcesim.Disruptions{Restarted: 3}},
		"label":              {`{"minimalAction":"NONE"}`, label, gcesim.Disruptions{Refreshed: 3}},
		"label at REPLACE":   {`{}`, label, gcesim.Disruptions{Replaced: 3}},
		"rename":             {`{"minimalAction":"RESTART"}`, rename, gcesim.Disruptions{Restarted: 3}},
		"too disruptive":     {`{"minimalAction":"NONE","mostDisruptiveAllowedAction":"RESTART"}`, toV2, gcesim.Disruptions{}},
		"nothing on the VMs": {`{}`, `{"description":"new"}`, gcesim.Disruptions{}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, gcesim.Config{})
			h.template("bigger", `{"machineType":"e2-medium"}`)
			h.group(web, 3, h.proactive(tc.policy))
			h.write("PATCH", web, tc.patch)
			h.disrupted(web, tc.want)
			h.has(h.get(web), "status.isStable", "true", "currentActions.none", "3")
		})
	}
}

func TestSurgeKeepsEveryVMInService(t *testing.T) {
	h := newHarness(t, gcesim.Config{BootTime: time.Hour})
	h.group(web, 4, h.proactive(`{"maxSurge":{"percent":50},"maxUnavailable":{"fixed":0}}`))
	h.Advance(time.Hour)
	before := h.vms(web, "name")
	h.write("PATCH", web, toV2)
	for range 2 {
		h.has(h.get(web), "currentActions.none", "4", "currentActions.creating", "2", "status.isStable", "false")
		h.Advance(time.Hour)
	}
	h.Advance(time.Hour)
	h.has(h.get(web), "status.isStable", "true", "status.versionTarget.isReached", "true")
	assert.NotContains(t, h.vms(web, "name"), before[0])
}

func TestRecreateKeepsNamesAndWaitsMinReadySec(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.group(web, 3, h.proactive(`{"replacementMethod":"RECREATE","maxSurge":{"fixed":0},"minReadySec":600}`))
	before := h.vms(web, "name")
	h.write("PATCH", web, toV2)
	assert.Equal(t, 1, h.vmsOn(web, "v2"))
	h.has(h.get(web), "status.isStable", "false")
	h.Advance(20 * time.Minute)
	assert.Equal(t, 3, h.vmsOn(web, "v2"), "steps that nobody watched still happen at their own times")
	assert.Equal(t, before, h.vms(web, "name"))
}

func TestBadTemplateStallsTheRolloutAndARollbackSparesTheRest(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.SetUnhealthy("v2", true)
	h.group(web, 4, autohealing, h.proactive(`{}`))
	h.write("PATCH", web, toV2)
	h.has(h.get(web), "currentActions.none", "3", "currentActions.verifying", "2")
	h.write("PATCH", web, strings.ReplaceAll(toV2, "v2", "v1"))
	h.has(h.get(web), "currentActions.none", "4", "status.isStable", "true")
	assert.Equal(t, 4, h.vmsOn(web, "v1"))
	h.disrupted(web, gcesim.Disruptions{Replaced: 2})
}

func TestCanaryGetsItsShareCappedAtTheGroupSize(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	canary := func(size string) string {
		return `{"versions":[{"name":"canary","instanceTemplate":"global/instanceTemplates/v2","targetSize":` + size + `},
			{"instanceTemplate":"global/instanceTemplates/v1"}]}`
	}
	h.group(wide, 10, h.proactive(`{}`))
	h.write("PATCH", wide, canary(`{"percent":30}`))
	h.has(h.get(wide), "instanceTemplate", "", "versions.1.targetSize", `{"calculated":7}`, "status.versionTarget.isReached", "true")
	h.write("POST", wide+"/resize?size=20", "")
	assert.Equal(t, 6, h.vmsOn(wide, "v2"))
	h.disrupted(wide, gcesim.Disruptions{Replaced: 3})
	h.write("PATCH", wide, canary(`{"fixed":50}`))
	h.has(h.get(wide), "versions.0.targetSize", `{"calculated":20,"fixed":50}`)
	assert.Equal(t, 20, h.vmsOn(wide, "v2"))
}
