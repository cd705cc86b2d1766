package policies

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/testkit/migdtest"
)

func startOnCall(t *testing.T) (*migdtest.Harness, *migdtest.Calendar) {
	t.Parallel()
	calendar := migdtest.NewCalendar("2027-03-01T09:00:00Z")
	return migdtest.New(t, migdtest.Options{Calendar: calendar}), calendar
}

// readyOnCall makes a group of web-v1 with more fields.
func readyOnCall(g migdtest.Group, mode, fields string) migdtest.Group {
	g.H.T.Helper()
	g.Apply(`{"instance_template": "web-v1", ` + fields + `}`)
	g.SetDrift(mode)
	g.AwaitPhase(resource.PhaseReady)
	return g
}

func forEachDriftMode(t *testing.T, test func(t *testing.T, mode string)) {
	t.Parallel()
	for _, mode := range []string{"repair", "safe", "report"} {
		t.Run(mode, func(t *testing.T) { test(t, mode) })
	}
}

func joinedFindings(findings []spec.Finding) string {
	var details []string
	for _, finding := range findings {
		details = append(details, finding.Detail)
	}
	return strings.Join(details, "\n")
}

func awaitEndOfScale(g migdtest.Group) resource.Operation {
	g.H.T.Helper()
	g.Await(func(s resource.Status) bool { return s.Scaled == nil })
	for _, operation := range g.History() {
		if operation.Kind == resource.OperationKindUnscale {
			return g.H.Await(operation)
		}
	}
	require.FailNow(g.H.T, "the end of the scale is not in the history")
	return resource.Operation{}
}

func TestAScaleOutlastsEverythingUntilItsTimeIsUp(t *testing.T) {
	forEachDriftMode(t, func(t *testing.T, mode string) {
		h, calendar := startOnCall(t)
		g := readyOnCall(h.Group(migdtest.Zone, "web"), mode, `"target_size": 2`)

		planned := g.PlanVerb("scale", `{"size": 6, "for": "2h", "reason": "sale"}`)
		assert.Contains(t, joinedFindings(planned.Warnings), "goes back to 2, which removes 4 of the VMs")
		h.Succeeds(planned.Send().Operation())
		scaled := g.AwaitPhase(resource.PhaseReady).Scaled
		assert.Equal(t, "6 sale 11:00", fmt.Sprint(scaled.Size, " ", scaled.Reason, " ", scaled.EndTime.Format("15:04")))
		g.Quiet()
		assert.Empty(t, g.Act("accept-drift", "").Changes)

		edit := g.PlanPut(`{"instance_template": "web-v2", "target_size": 3}`)
		assert.Contains(t, joinedFindings(edit.Warnings), "target_size has no effect until then. The size then goes back to 3")
		h.Succeeds(edit.Send().Operation())
		g.Act("rollback", "")
		g.Do(http.MethodPost, "/park", "").Problem(http.StatusConflict, "scaled")
		g.Do(http.MethodPost, "/release", "").Problem(http.StatusConflict, "unfinished")
		g.Try(`{"instance_template": "web-v1", "stateful_disks": {"data": true}}`).Problem(http.StatusConflict, "scaled")
		assert.Equal(t, 6, g.Size())
		assert.Zero(t, g.Disruptions().Removed)

		h.Stop()
		calendar.Add(48 * time.Hour)
		h.Start()
		end := h.Succeeds(awaitEndOfScale(g))
		assert.Equal(t, "migd", end.Actor)
		assert.Equal(t, 3, g.Size())
		g.Quiet()
		assert.Contains(t, joinedFindings(g.Act("unscale", "").Warnings), "not scaled")
	})
}

func TestAScaledGroupHasEveryVMThatAnEditNames(t *testing.T) {
	forEachDriftMode(t, func(t *testing.T, mode string) {
		h, _ := startOnCall(t)
		g := readyOnCall(h.Group(migdtest.Zone, "web"), mode, `"target_size": 3`)
		g.Act("scale", `{"size": 1, "for": "2h"}`)

		edit := g.PlanPut(`{"instance_template": "web-v1", "target_size": 3, "stateful_config": {"web-a": {}, "web-b": {}}}`)
		assert.Contains(t, joinedFindings(edit.Warnings), "the scaled group has 2 VMs, since that many are named")
		h.Succeeds(edit.Send().Operation())
		g.AwaitPhase(resource.PhaseReady)
		assert.Equal(t, 2, g.Size())
		g.Quiet()

		g.Act("unscale", "")
		assert.Equal(t, 3, g.Size())
	})
}

func TestAScaleIsRepairedAsFarAsTheDriftModeSays(t *testing.T) {
	h, _ := startOnCall(t)
	repaired := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", `"target_size": 2`)
	reported := readyOnCall(h.Group(migdtest.Zone, "api"), "report", `"target_size": 2`)
	for _, g := range []migdtest.Group{repaired, reported} {
		g.Act("scale", `{"size": 4, "for": "1h"}`)
		g.ResizeOutside(7)
	}
	repaired.AwaitRepair()
	assert.Equal(t, 4, repaired.Size())

	assert.Equal(t, [2]any{4.0, 7.0}, reported.AwaitDrift("spec.target_size")["spec.target_size"])
	reported.Act("unscale", "")
	assert.Equal(t, 7, reported.Size(), "what was done by hand is the newer wish")
}

func TestTheEndOfAScaleRestoresASizeThatTheSpecLeavesAlone(t *testing.T) {
	h, calendar := startOnCall(t)
	g := readyOnCall(h.Group(migdtest.Region, "web"), "repair", `"description": "No size."`)
	g.ResizeOutside(3)
	g.Act("scale", `{"size": 5, "for": "1h"}`)
	g.Act("scale", `{"size": 1, "for": "3h"}`)
	calendar.Add(2 * time.Hour)
	h.AwaitSweeps(3)
	assert.Equal(t, 1, g.Size())

	g.Act("pause", "")
	g.Do(http.MethodPost, "/unscale", "").Problem(http.StatusConflict, "paused")
	calendar.Add(2 * time.Hour)
	h.AwaitSweeps(3)
	assert.NotNil(t, g.Get().Status.Scaled)
	g.Act("resume", "")
	h.Succeeds(awaitEndOfScale(g))
	assert.Equal(t, 3, g.Size())
}

func TestAScaleIsAnAutoscalersMinimum(t *testing.T) {
	forEachDriftMode(t, func(t *testing.T, mode string) {
		h, calendar := startOnCall(t)
		g := readyOnCall(h.Group(migdtest.Region, "web"), mode, `"autoscaler_config": {"min_replicas": 2, "max_replicas": 4}`)
		limits := func() string {
			a := g.Autoscaler()
			return fmt.Sprint(a.At("autoscalingPolicy.minNumReplicas"), a.At("autoscalingPolicy.maxNumReplicas"))
		}
		g.Act("scale", `{"size": 6, "for": "1h"}`)
		assert.Equal(t, "6 6", limits())
		h.Eventually("the autoscaler", func() bool { return g.Size() == 6 })
		assert.Empty(t, g.Act("accept-drift", "").Changes)
		g.Patch(`{"autoscaler_config": {"min_replicas": 1, "max_replicas": 9}}`)
		assert.Equal(t, "6 9", limits())

		calendar.Add(time.Hour)
		h.Succeeds(awaitEndOfScale(g))
		assert.Equal(t, "1 9", limits())
		g.Quiet()
	})
}

func TestAScaleGoesPastAnEditThatIsStuck(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"no such template": `{"instance_template": "nope", "target_size": 3}`,
		"no such family":   `{"template": {"machine_type": "e2-small", "boot_disk": {"image": "family/nope"}, "network_interfaces": [{}]}, "target_size": 3}`,
		"Compute refuses":  `{"instance_template": "web-v2", "target_size": 3}`,
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := startOnCall(t)
			g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", `"target_size": 2`)
			h.Sim.Inject(gcesim.Fault{Kind: gcesim.Forbidden, Method: "instanceGroupManagers.patch"})
			require.Equal(t, resource.OperationStateFailed, h.Await(g.Put(edit)).State)

			scale := g.Act("scale", `{"size": 5, "for": "1h"}`)
			// A new try of the edit may be under way when the scale comes, and is then recorded first in the scale's operation.
			if scale.Steps[0].State == resource.StepStateFailed {
				scale.Steps = scale.Steps[1:]
			}
			assert.Equal(t, []string{"instanceGroupManagers.resize"}, migdtest.Calls(scale))
			status := g.AwaitPhase(resource.PhaseFailed)
			assert.Less(t, status.AppliedGeneration, g.Get().Generation, "the edit goes on waiting")
			assert.Equal(t, 5, g.Size())

			h.Sim.ClearFaults()
			g.Apply(`{"instance_template": "web-v2", "target_size": 3}`)
			assert.Equal(t, 5, g.Size())
			g.Act("unscale", "")
			assert.Equal(t, 3, g.Size())
		})
	}
}

func TestARolloutMovesTheVMsOfAScaledAndDrainedGroup(t *testing.T) {
	h, _ := startOnCall(t)
	g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", behindOnCall("web-lb"))
	h.Succeeds(g.Post("drain?force=true", ""))
	r := h.Rollout(`{"project": "` + migdtest.Project + `", "change": {"instance_template": "web-v2"},
		"strategy": {"steps": [{"target_size": {"fixed": 1}, "approval": true}]}}`)
	r.Rests(resource.RolloutStateAwaitingApproval)
	g.Act("scale", `{"size": 4, "for": "1h"}`)
	r.Steer("promote")
	r.Rests(resource.RolloutStateSucceeded)

	status := g.AwaitPhase(resource.PhaseReady)
	assert.Equal(t, 4, g.Size())
	assert.Equal(t, []string{"projects/" + migdtest.Project + "/global/instanceTemplates/web-v2"}, status.Instances.Templates)
	assert.Nil(t, entryOnCall(g, proxiedOnCall))
}

func TestTheVerbsOfOnCallAreAnOperators(t *testing.T) {
	t.Parallel()
	h := migdtest.New(t, migdtest.Options{Token: "ada", Auth: migdtest.Tokens(map[string][]string{
		"ada": {"role: admin, projects: ['*']"}, "otto": {"role: operator, projects: ['*']"}, "vera": {"role: viewer, projects: ['*']"},
	})})
	g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", `"target_size": 3`)
	vms := vmNamesOnCall(g)
	for _, c := range [][2]string{
		{"delete-instances", instancesOnCall(vms[0])}, {"abandon-instances", instancesOnCall(vms[1])},
		{"scale", `{"size": 4, "for": "1h"}`}, {"drain", ""}, {"unscale", ""}, {"undrain", ""},
	} {
		assert.Equal(t, http.StatusForbidden, g.Do(http.MethodPost, "/"+c[0], c[1], migdtest.As("vera")...).Status, c[0])
		operation := h.Succeeds(g.Do(http.MethodPost, "/"+c[0], c[1], migdtest.As("otto")...).Operation())
		assert.EqualValues(t, strings.ReplaceAll(c[0], "-", "_"), operation.Kind)
	}
	assert.Equal(t, 3, g.Size())
	g.Quiet()
}

func TestAScaleThatWouldDoHarmIsRefused(t *testing.T) {
	h, calendar := startOnCall(t)
	const toFour = `{"size": 4, "for": "1h"}`
	stateful := readyOnCall(h.Group(migdtest.Zone, "db"), "repair", `"target_size": 1, "stateful_disks": {"data": true}`)
	stateful.Do(http.MethodPost, "/scale", toFour).Problem(http.StatusConflict, "cannot_scale")

	foreign := readyOnCall(h.Group(migdtest.Zone, "api"), "repair", `"target_size": 1`)
	require.NoError(t, h.Sim.Insert("projects/"+migdtest.Project+"/zones/"+migdtest.Zone+"/autoscalers",
		`{"name": "theirs", "target": "`+foreign.ManagerPath()+`", "autoscalingPolicy": {"minNumReplicas": 1, "maxNumReplicas": 2}}`))
	assert.Contains(t, foreign.Do(http.MethodPost, "/scale", toFour).Problem(http.StatusConflict, "cannot_scale").Detail, "theirs")

	g := readyOnCall(h.Group(migdtest.Zone, "web"), "repair", behindOnCall("web-lb"))
	for _, body := range []string{"", `{"size": 1}`, `{"size": -1, "for": "1h"}`, `{"size": 1, "for": "0"}`, `{"size": 1, "for": "9999999999h"}`} {
		g.Do(http.MethodPost, "/scale", body).Problem(http.StatusUnprocessableEntity, "invalid_body")
	}
	g.Do(http.MethodPost, "/scale", `{"size": 3000, "for": "1h"}`).Problem(http.StatusConflict, "cannot_scale")
	toZero := g.PlanVerb("scale", `{"size": 0, "for": "1h"}`)
	toZero.Send().Problem(http.StatusConflict, "would_stop_serving")
	assert.Nil(t, g.Get().Status.Scaled)
	h.Succeeds(toZero.Force().Operation())
	assert.Zero(t, g.Size())

	// The end of a scale is held to the same rule.
	g.Act("scale", toFour)
	g.AwaitPhase(resource.PhaseReady)
	g.Patch(`{"target_size": 0}`)
	calendar.Add(time.Hour)
	h.Fails(awaitEndOfScale(g), "would_stop_serving")
	g.AwaitPhase(resource.PhaseDrifted)
	assert.Equal(t, 4, g.Size())
	h.Succeeds(g.Post("unscale?force=true", ""))
	assert.Zero(t, g.Size())
}

func TestScalesThatEndTogetherDoNotTripTheBrake(t *testing.T) {
	h, calendar := startOnCall(t)
	var groups []migdtest.Group
	for i := range 6 {
		g := h.Group(migdtest.Zone, fmt.Sprint("web-", i))
		g.Apply(`{"instance_template": "web-v1", "target_size": 1}`)
		g.Act("scale", `{"size": 2, "for": "1h"}`)
		groups = append(groups, g)
	}
	// The first tries fail, so that the passes which follow have no caller.
	withdraw := h.Sim.Inject(gcesim.Fault{Kind: gcesim.Forbidden, Method: "*.resize"})
	calendar.Add(time.Hour)
	for _, g := range groups {
		require.Equal(t, resource.OperationStateFailed, awaitEndOfScale(g).State)
	}
	withdraw()
	for _, g := range groups {
		h.Eventually("the size to go back", func() bool { return g.Size() == 1 })
	}
}
