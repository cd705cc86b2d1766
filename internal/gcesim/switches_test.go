package gcesim_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/gcesim"
)

// outcome names how a write ends: the reason in the response, the code in the operation, or "ok".
func (h *harness) outcome(method, path, body string) string {
	answer := h.call(method, path, body)
	if answer.status != 200 {
		return answer.text("error.errors.0.reason")
	}
	if code := h.poll(answer).text("error.errors.0.code"); code != "" {
		return code
	}
	return "ok"
}

func TestEachSwitchGivesTheOtherAnswer(t *testing.T) {
	held := gcesim.Fault{Kind: gcesim.HoldOperation, Times: 1}
	patchBaseName := func(h *harness) string {
		return h.outcome("PATCH", web, `{"baseInstanceName":"new"}`) + " " + h.get(web).text("baseInstanceName")
	}
	for name, tc := range map[string]struct {
		switches gcesim.Switches
		ask      func(*harness) string
		off, on  string
	}{
		"delete with autoscaler": {gcesim.Switches{DeleteLeavesAutoscaler: true}, func(h *harness) string {
			scaler := h.autoscaler(web, `{}`)
			return h.outcome("DELETE", web, "") + " " + h.get(scaler).text("statusDetails.0.type")
		}, "resourceInUseByAnotherResource ", "ok SCALING_TARGET_DOES_NOT_EXIST"},
		"busy group": {gcesim.Switches{BusyGroupNotReady: true}, func(h *harness) string {
			h.Inject(held)
			h.ok("PATCH", web, toV2)
			second := h.call("POST", web+"/resize?size=1", "")
			return second.text("status") + second.text("error.errors.0.reason")
		}, "PENDING", "resourceNotReady"},
		"when writes show": {gcesim.Switches{WritesShowWhenDone: true}, func(h *harness) string {
			h.Inject(held)
			h.ok("POST", web+"/resize?size=7", "")
			during := h.get(web).text("targetSize")
			h.ClearFaults()
			return during + " " + h.get(web).text("targetSize")
		}, "7 7", "2 7"},
		"where errors arrive": {gcesim.Switches{ErrorsInOperation: true}, func(h *harness) string {
			return h.outcome("POST", web+"/resize?size=-1", "") + " " + h.outcome("DELETE", "global/instanceTemplates/v1", "")
		}, "invalid resourceInUseByAnotherResource", "INVALID_FIELD_VALUE RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"},
		"percent over fixed": {gcesim.Switches{RefuseFixedAndPercent: true}, func(h *harness) string {
			return h.outcome("PATCH", web, `{"updatePolicy":{"maxSurge":{"percent":50}}}`) + " " +
				h.outcome("PATCH", web, `{"updatePolicy":{"maxSurge":{"percent":50,"fixed":null}}}`)
		}, "ok ok", "invalid ok"},
		"cleared autohealing": {gcesim.Switches{EmptyAutohealingEntry: true}, func(h *harness) string {
			h.write("PATCH", web, `{"autoHealingPolicies":[{}]}`)
			return h.get(web).text("autoHealingPolicies")
		}, "", "[{}]"},
		"stateful and autoscaled": {gcesim.Switches{StatefulAutoscalerErrors: true}, func(h *harness) string {
			scaler := h.autoscaler(web, `{}`)
			return h.outcome("PATCH", web, statefulOne) + " " + h.get(scaler).text("status")
		}, "invalid ACTIVE", "ok ERROR"},
		"base name ignored":  {gcesim.Switches{BaseNamePatch: "ignored"}, patchBaseName, "invalid web", "ok web"},
		"base name accepted": {gcesim.Switches{BaseNamePatch: "accepted"}, patchBaseName, "invalid web", "ok new"},
		"fingerprint after resize": {gcesim.Switches{ResizeKeepsFingerprint: true}, func(h *harness) string {
			before := h.get(web).text("fingerprint")
			h.write("POST", web+"/resize?size=3", "")
			return h.outcome("PATCH", web, `{"fingerprint":"`+before+`"}`)
		}, "conditionNotMet", "ok"},
		"percent on shrinking": {gcesim.Switches{SkipPercentRecheck: true}, func(h *harness) string {
			h.group(wide, 10, `{"updatePolicy":{"maxSurge":{"percent":50}}}`)
			return h.outcome("POST", wide+"/resize?size=9", "")
		}, "invalid", "ok"},
		"repeated requestId": {gcesim.Switches{ForgetRequestIDs: true}, func(h *harness) string {
			first := h.write("POST", web+"/resize?size=3&requestId="+someUUID, "")
			second := h.write("POST", web+"/resize?size=4&requestId="+someUUID, "")
			return strconv.FormatBool(first.text("name") == second.text("name")) + " " + h.get(web).text("targetSize")
		}, "true 3", "false 4"},
		"autoscaler defaults": {gcesim.Switches{OmitAutoscalerDefaults: true}, func(h *harness) string {
			return h.get(h.autoscaler(web, `{}`)).text("autoscalingPolicy.coolDownPeriodSec")
		}, "60", ""},
		"old template": {gcesim.Switches{TemplateHeldByVMs: true}, func(h *harness) string {
			h.write("PATCH", web, toV2)
			h.Advance(time.Hour)
			return h.outcome("DELETE", "global/instanceTemplates/v1", "")
		}, "ok", "resourceInUseByAnotherResource"},
		"both scale controls": {gcesim.Switches{MirrorScaleControls: true}, func(h *harness) string {
			scaler := h.autoscaler(web, `{"scaleInControl":{"timeWindowSec":60},"scaleDownControl":{"timeWindowSec":90}}`)
			return h.get(scaler).text("autoscalingPolicy.scaleDownControl.timeWindowSec")
		}, "90", "60"},
	} {
		for want, switches := range map[string]gcesim.Switches{tc.off: {}, tc.on: tc.switches} {
			t.Run(name+"/"+want, func(t *testing.T) {
				h := withSwitches(t, switches)
				h.group(web, 2)
				assert.Equal(t, want, tc.ask(h))
			})
		}
	}
}
