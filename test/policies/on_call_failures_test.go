package policies

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

func TestNoVerbOfOnCallWaitsForATemplateWhoseAccountIsUnchecked(t *testing.T) {
	for _, template := range []string{"nope", "web-v2"} {
		t.Run(template, func(t *testing.T) {
			w := newWindowed(t)
			g := readyOnCall(w.Group(migdtest.Zone, "web"), "repair", behindOnCall("web-lb"))
			readyOnCall(w.Group(migdtest.Zone, "peer"), "repair", behindOnCall("web-lb"))
			w.Sim.Inject(gcesim.Fault{Kind: gcesim.Forbidden, Method: "instanceTemplates.get", Name: "web-v2"})
			edit := g.Do(http.MethodPatch, "", `{"spec": {"instance_template": "`+template+`"}}`, migdtest.As("team")...).Operation()
			require.Equal(t, resource.OperationStateFailed, w.Await(edit).State)

			g.Act("scale", `{"size": 3, "for": "1h"}`)
			assert.Equal(t, 3, g.Size())
			g.Act("drain", "")
			assert.Equal(t, 0.0, entryOnCall(g, proxiedOnCall)["capacityScaler"])
			g.Act("undrain", "")
			assert.Equal(t, 1.0, entryOnCall(g, proxiedOnCall)["capacityScaler"])
			g.Act("unscale", "")
			assert.Equal(t, 2, g.Size())
			sick := vmNamesOnCall(g)[0]
			g.Act("delete-instances", instancesOnCall(sick))
			assert.NotContains(t, g.AwaitPhase(resource.PhaseFailed).Message, "not complete")
			assert.Equal(t, 2, g.Size())
			assert.Contains(t, g.Manager().At("instanceTemplate"), "web-v1")
		})
	}
}

func TestAVerbThatFailsWithNoWriteIsWithdrawn(t *testing.T) {
	h, _ := startOnCall(t)
	g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", behindOnCall("web-lb"))
	readyOnCall(h.Group(migdtest.Zone, "peer"), "repair", behindOnCall("web-lb"))
	const toThree = `{"size": 3, "for": "1h"}`
	afterRefused := func(verb, body string) resource.Status {
		defer h.Sim.ClearFaults()
		h.Sim.Inject(gcesim.Fault{Kind: gcesim.Forbidden, Method: "*.resize"})
		h.Sim.Inject(gcesim.Fault{Kind: gcesim.Forbidden, Method: "backendServices.patch"})
		require.Equal(t, resource.OperationStateFailed, h.Await(g.Post(verb, body)).State, verb)
		return g.AwaitPhase(resource.PhaseReady)
	}
	assert.Nil(t, afterRefused("scale", toThree).Scaled)
	assert.Nil(t, afterRefused("drain", "").Drained)
	assert.Equal(t, 2, g.Size())

	g.Act("scale", toThree)
	g.Act("drain", "")
	assert.NotNil(t, afterRefused("unscale", "").Scaled)
	assert.NotNil(t, afterRefused("undrain", "").Drained)
	g.Quiet()
	assert.Equal(t, 3, g.Size())
	assert.Equal(t, 0.0, entryOnCall(g, proxiedOnCall)["capacityScaler"])
}

func TestADrainThatFailsHalfwaySaysSoAndIsFinishedLater(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		hasPeer bool
		phase   resource.Phase
		says    string
	}{
		"beside another group": {true, resource.PhaseFailed, "The drain is not complete"},
		// The force ends with its operation, so the next try leaves the service its last group.
		"as the last group": {false, resource.PhaseDrifted, "web-ilb with no VM that serves"},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := startOnCall(t)
			g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair",
				`"target_size": 1, "named_ports": {"http": 80}, "backends": [{"service": "web-lb", "balancing_mode": "RATE", "max_rate": 9}]`)
			backends := backendOnCall(g, `"description": "By hand."`)
			if c.hasPeer {
				peer := readyOnCall(h.Group(migdtest.Zone, "peer"), "repair", `"target_size": 1`)
				backends += ", " + backendOnCall(peer, `"description": "By hand."`)
			}
			patchServiceOnCall(h, passthroughOnCall, `"backends": [`+backends+`]`)
			h.Sim.Inject(gcesim.Fault{Kind: gcesim.Forbidden, Method: "regionBackendServices.patch"})
			require.Equal(t, resource.OperationStateFailed, h.Await(g.Post("drain?force=true", "")).State)
			status := g.AwaitPhase(c.phase)
			assert.NotNil(t, status.Drained)
			assert.Contains(t, status.Message, c.says)
			assert.Nil(t, entryOnCall(g, proxiedOnCall))

			h.Sim.ClearFaults()
			g.Reconcile()
			assert.Nil(t, entryOnCall(g, passthroughOnCall))
			assert.NotContains(t, g.AwaitPhase(resource.PhaseReady).Message, "not complete")
		})
	}
}

func TestTheLateEndOfAScaleIsNotBlamedOnAChangeOutside(t *testing.T) {
	h, calendar := startOnCall(t)
	g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", `"target_size": 1`)
	g.Act("scale", `{"size": 2, "for": "1h"}`)
	h.Sim.Inject(gcesim.Fault{Kind: gcesim.Forbidden, Method: "*.resize"})
	calendar.Add(time.Hour)
	g.Await(func(s resource.Status) bool {
		return strings.Contains(s.Message, "The end of the scale is not complete")
	})
	h.Sim.ClearFaults()
	assert.Equal(t, "finishing an earlier unscale", g.AwaitRepair().Reason)
	assert.Equal(t, 1, g.Size())
}

func TestNoVMIsRemovedUnforcedThatCannotBeMadeUpFor(t *testing.T) {
	h, _ := startOnCall(t)
	g := h.Group(migdtest.Zone, "web")
	g.Apply(`{` + migdtest.OnImage("app-v1") + `, "target_size": 2}`)
	g.AwaitPhase(resource.PhaseReady)
	h.Change(http.MethodPost, "projects/"+migdtest.Project+"/global/images/app-v1/deprecate", `{"state": "OBSOLETE"}`)
	sick := vmNamesOnCall(g)[0]
	for _, verb := range []string{"delete-instances", "abandon-instances"} {
		planned := g.PlanVerb(verb, instancesOnCall(sick))
		assert.Contains(t, joinedFindings(planned.Warnings), "cannot make up for the VMs")
		assert.Contains(t, planned.Send().Problem(http.StatusConflict, "would_stop_serving").Detail, "OBSOLETE")
	}
	assert.Zero(t, g.Disruptions().Removed)
	h.Succeeds(g.PlanVerb("delete-instances", instancesOnCall(sick)).Force().Operation())
	h.Eventually("the VM to go", func() bool { return g.VMs()[sick] == nil })
}

func TestAPreviewOfOnCallSaysWhatWillHappenAndWhy(t *testing.T) {
	h, _ := startOnCall(t)
	g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", `"target_size": 1`)
	scale := g.PlanVerb("scale", `{"size": 2, "for": "1h"}`)
	assert.Regexp(t, "^the scale lasts until .* goes back to 1, which removes 1 of the VMs", joinedFindings(scale.Warnings))
	assert.Equal(t, "size is 1, the scale wants 2", scale.Actions[0].Reason)
	assert.Regexp(t, "^the group is in no backend service", joinedFindings(g.PlanVerb("drain", "").Warnings))
	assert.Equal(t, "size is 1, parking wants 0", g.PlanVerb("park", "").Actions[0].Reason)
	inDays := g.Do(http.MethodPost, "/scale", `{"size": 2, "for": "1d"}`).Problem(http.StatusUnprocessableEntity, "invalid_body")
	assert.Contains(t, inDays.Detail, "h is the largest")
}
