package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/reconcile"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

// rollable has VMs that take long enough to come up for a batch that went too early to show.
func rollable(t *testing.T, location string, size, unavailable int, options migdtest.Options) migdtest.Group {
	options.Sim.BootTime = 40 * time.Millisecond
	g := startWith(t, options).Group(location, "web")
	g.Apply(fmt.Sprintf(`{"instance_template": "web-v1", "target_size": %d, "wait_for_instances": {"enabled": true},
		"health_check_config": {"tcp": {}}, "auto_healing_policies": {"initial_delay_sec": 600},
		"update_policy": {"type": "OPPORTUNISTIC", "minimal_action": "REPLACE", "max_unavailable": {"fixed": %d}}}`, size, unavailable))
	g.H.Sim.ResetPeaks()
	return g
}

func requireEachVM(g migdtest.Group, want gcesim.Disruptions) {
	g.H.T.Helper()
	for _, vm := range g.H.Sim.VMs(g.ManagerPath()) {
		require.Equal(g.H.T, want, vm.Disruptions, vm.Name)
		require.True(g.H.T, vm.Serving, vm.Name)
	}
}

func TestRollTouchesEachVMOnceWithinTheBudget(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		verb, location             string
		unavailable, down, batches int
		each                       gcesim.Disruptions
	}{
		{"restart", migdtest.Zone, 2, 2, 4, gcesim.Disruptions{Restarted: 1}},
		{"restart", migdtest.Zone, 0, 1, 7, gcesim.Disruptions{Restarted: 1}},
		{"replace", migdtest.Region, 3, 3, 3, gcesim.Disruptions{Replaced: 1}},
		{"apply-updates", migdtest.Zone, 4, 4, 2, gcesim.Disruptions{Replaced: 1}},
	} {
		t.Run(fmt.Sprint(c.verb, c.unavailable), func(t *testing.T) {
			g := rollable(t, c.location, 7, c.unavailable, migdtest.Options{})
			if c.verb == "apply-updates" {
				g.Patch(`{"instance_template": "web-v2"}`)
			}
			generation := g.Get().Generation
			assert.Len(t, g.Act(c.verb, "").Steps, c.batches)
			requireEachVM(g, c.each)
			assert.LessOrEqual(t, g.H.Sim.Peaks(g.ManagerPath()).Unavailable, c.down)
			assert.Equal(t, generation, g.Get().Generation)
			assert.Empty(t, g.Act("apply-updates", "").Steps)
			g.Quiet()
		})
	}
}

func TestRollOfNamedVMsLeavesTheOthersAndChecksEveryNameFirst(t *testing.T) {
	g := rollable(t, migdtest.Zone, 3, 1, migdtest.Options{})
	name := g.H.Sim.VMs(g.ManagerPath())[1].Name
	failed := g.H.Fails(g.Post("restart", `{"instances": ["`+name+`", "typo"]}`), "no_such_instance")
	assert.Contains(t, failed.Error.Message, "typo")
	g.AwaitReason("ready")
	assert.Zero(t, g.Disruptions())

	g.Act("restart", `{"instances": ["`+name+`"]}`)
	assert.Equal(t, gcesim.Disruptions{Restarted: 1}, g.Disruptions())
	assert.Equal(t, 1, g.H.Sim.VMs(g.ManagerPath())[1].Disruptions.Restarted)
}

func TestRollStopsAtTheFirstBatchThatStaysUnhealthy(t *testing.T) {
	g := rollable(t, migdtest.Zone, 4, 1, migdtest.Options{})
	g.H.Sim.SetUnhealthy("web-v2", true)
	g.Patch(`{"instance_template": "web-v2", "wait_for_instances": {"enabled": false, "timeout_sec": 1}}`)
	assert.Contains(t, g.H.Fails(g.Post("replace", ""), "wait_timed_out").Error.Message, "3 VMs are left")

	g.H.Sim.SetUnhealthy("web-v2", false)
	g.AwaitReason("updates_pending")
	g.Quiet()
	assert.Equal(t, map[string]int{"web-v1": 3, "web-v2": 1}, templatesOfVMs(g), "a roll that has failed does not go on by itself")
}

func TestRestartNeverEscalatesToAReplacement(t *testing.T) {
	g := rollable(t, migdtest.Zone, 2, 1, migdtest.Options{})
	g.Patch(`{"instance_template": "web-v2"}`)
	assert.Contains(t, g.H.Fails(g.Post("restart", ""), "refused_by_compute").Error.Message, "REPLACE")
	g.AwaitReason("updates_pending")
	assert.Zero(t, g.Disruptions())
}

func TestRestartIsBlockedByANewImageButNotByANewMachineType(t *testing.T) {
	g := start(t).Group(migdtest.Zone, "web")
	g.Apply(`{"target_size": 2, "template": {"machine_type": "e2-small", "network_interfaces": [{"network": "default"}],
		"boot_disk": {"image": "app-v1"}}}`)
	g.AwaitReason("ready")
	g.Patch(`{"template": {"machine_type": "e2-medium"}}`)
	assert.Nil(t, g.PlanVerb("restart", "").Error)
	g.Act("restart", "")

	g.Patch(`{"template": {"boot_disk": {"image": "app-v2"}}}`)
	planned := g.PlanVerb("restart", "")
	require.NotNil(t, planned.Error)
	assert.Regexp(t, "image app-v2 needs the action REPLACE .*; replace or apply-updates", planned.Error.Message)
	assert.Empty(t, planned.Actions)
	failed := g.H.Fails(g.Post("restart", ""), "refused_by_compute")
	assert.Equal(t, planned.Error.Message, failed.Error.Message)
	assert.Empty(t, failed.Steps)

	g.Act("apply-updates", "")
	g.Act("restart", "")

	// Only Compute knows what another disk size needs.
	g.Patch(`{"template": {"boot_disk": {"size": 50}}}`)
	assert.Contains(t, g.H.Fails(g.Post("restart", ""), "refused_by_compute").Error.Message, "replace or apply-updates brings them up to date")
}

func TestRollDoesNotBeginBehindVMsThatCannotBeMade(t *testing.T) {
	g := rollable(t, migdtest.Zone, 2, 1, migdtest.Options{})
	g.H.Sim.SetVMQuota(migdtest.Project, 2)
	g.Patch(`{"target_size": 4, "wait_for_instances": {"enabled": false}}`)
	g.Await(func(s resource.Status) bool { return len(s.Instances.Errors) > 0 && s.Instances.Errors[0].Count == 2 })
	for _, verb := range []string{"restart", "replace"} {
		planned := g.PlanVerb(verb, "")
		require.NotNil(t, planned.Error, verb)
		assert.Regexp(t, `cannot make 2 of the group's VMs \(QUOTA_EXCEEDED\).* a batch of 3 or more`, planned.Error.Message)
		assert.Empty(t, planned.Actions)
		assert.Empty(t, g.H.Fails(g.Post(verb, ""), "too_many_down").Steps)
	}
	assert.Zero(t, g.Disruptions())

	g.Act("restart", `{"batch": 3}`)
	assert.Equal(t, gcesim.Disruptions{Restarted: 2}, g.Disruptions())
}

func TestRollRestartsNoVMTwiceWhateverBecomesOfItsCall(t *testing.T) {
	t.Parallel()
	for _, kind := range []gcesim.FaultKind{gcesim.LostReply, gcesim.ServerError, gcesim.Hang, gcesim.OperationExpires, gcesim.RateLimit, gcesim.NotReady} {
		t.Run(string(kind), func(t *testing.T) {
			// A restart that is over before the next look leaves no trace on its VM.
			g := startWith(t, migdtest.Options{CallTimeout: 3 * time.Second, Reconcile: reconcile.Config{SettleTime: 300 * time.Millisecond}}).Group(migdtest.Zone, "web")
			g.Apply(`{"instance_template": "web-v1", "target_size": 3}`)
			g.Act("restart", "")
			g.H.Sim.Inject(gcesim.Fault{Kind: kind, Method: "*.applyUpdatesToInstances", Times: 2})
			g.Act("restart", "")
			requireEachVM(g, gcesim.Disruptions{Restarted: 2})
		})
	}
}

func TestLostReplyRepeatsNoBatchWhateverComputesClockSays(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{-10 * time.Minute, 10 * time.Minute} {
		for _, kind := range []gcesim.FaultKind{gcesim.LostReply, gcesim.ServerError} {
			t.Run(fmt.Sprint(kind, skew), func(t *testing.T) {
				options := migdtest.Options{Sim: gcesim.Config{ClockSkew: skew}, Reconcile: reconcile.Config{SettleTime: 300 * time.Millisecond}}
				g := serving(startWith(t, options).Group(migdtest.Zone, "web"), webOn("web-v1", 3))
				g.Act("restart", "")
				g.H.Sim.Inject(gcesim.Fault{Kind: kind, Method: "*.applyUpdatesToInstances", Times: 2})
				g.Act("restart", "")
				requireEachVM(g, gcesim.Disruptions{Restarted: 2})
			})
		}
	}
}

func TestRollWaitsForACallThatLandsLate(t *testing.T) {
	g := rollable(t, migdtest.Zone, 2, 1, migdtest.Options{CallTimeout: 2 * time.Second, Reconcile: reconcile.Config{SettleTime: time.Minute}})
	g.H.Sim.Inject(gcesim.Fault{Kind: gcesim.LateWrite, Method: "*.applyUpdatesToInstances", Times: 1})
	restart := g.Post("restart", "")
	g.Await(func(s resource.Status) bool { return strings.Contains(s.Message, "must not be sent twice") })
	g.H.Sim.ClearFaults()
	g.H.Succeeds(restart)
	requireEachVM(g, gcesim.Disruptions{Restarted: 1})
}

func TestRollGoesOnAfterAShutdownAndTheSameSpecAgain(t *testing.T) {
	g := rollable(t, migdtest.Zone, 8, 1, migdtest.Options{})
	restart := g.Post("restart", "")
	g.H.Eventually("two batches", func() bool { return g.Disruptions().Restarted >= 2 })
	g.H.Stop()
	g.H.Start()
	g.Patch(`{"target_size": 8}`)
	g.H.Succeeds(restart)
	requireEachVM(g, gcesim.Disruptions{Restarted: 1})
}

func TestRollRepairsNothingUntilItIsOver(t *testing.T) {
	g := rollable(t, migdtest.Zone, 2, 1, migdtest.Options{Reconcile: reconcile.Config{SweepInterval: time.Hour}})
	g.H.Change(http.MethodPatch, g.ManagerPath(), `{"description": "By hand."}`)
	assert.NotContains(t, verbs(g.Act("restart", "")), "patch")
	assert.Equal(t, []string{"patch"}, verbs(g.AwaitRepair()))
}

func TestChangedConfigsAreAppliedWithinTheBudget(t *testing.T) {
	g := startWith(t, migdtest.Options{Sim: gcesim.Config{BootTime: 40 * time.Millisecond}}).Group(migdtest.Zone, "db")
	named := func(role string) string {
		entry := `{"minimal_action": "RESTART", "preserved_state": {"metadata": {"role": "` + role + `"}}}`
		return `{"instance_template": "web-v1", "wait_for_instances": {"enabled": true}, "stateful_config": {"db-0": ` + entry + `, "db-1": ` + entry + `, "db-2": ` + entry + `}}`
	}
	g.Apply(named("old"))
	g.H.Sim.ResetPeaks()
	assert.Len(t, g.Plan(named("new")).Actions, 4, "the preview shows the VMs that will wait, too")
	g.Apply(named("new"))
	requireEachVM(g, gcesim.Disruptions{Restarted: 1})
	assert.Equal(t, 1, g.H.Sim.Peaks(g.ManagerPath()).Unavailable)
}
