package rollouts

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

func TestASmallRegionalGroupKeepsServingThereAndBack(t *testing.T) {
	t.Parallel()
	const noSurge = `"update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE", "max_surge": {"fixed": 0}, "max_unavailable": {"fixed": %d}}`
	for name, c := range map[string]struct {
		fields       string
		size, fewest int
	}{
		"stateful":              {stateful, 3, 2},
		"stateful and larger":   {stateful + ", " + proactive, 5, 4},
		"with the least budget": {fmt.Sprintf(noSurge, 3), 3, 1},
		"asked for":             {fmt.Sprintf(noSurge, 4), 3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			g := upIn(h, migdtest.Region, "db", manifest("app-v1", fmt.Sprintf(`"target_size": %d, %s`, c.size, c.fields)))
			written := string(g.Get().Spec)
			h.Sim.ResetRecord(migdtest.Project)
			r := h.Rollout(toImage("app-v2", atOnce))
			r.Rests(resource.RolloutStateSucceeded)
			g.Serves("app-v2", c.size)
			require.Equal(t, c.fewest, fewestServing(g))

			r.Steer("rollback")
			r.Rests(resource.RolloutStateRolledBack)
			g.Serves("app-v1", c.size)
			require.Equal(t, c.fewest, fewestServing(g))
			require.Equal(t, gcesim.Disruptions{Replaced: 2 * c.size}, g.Disruptions())
			require.JSONEq(t, written, string(g.Get().Spec))
		})
	}
}

func TestAnAbortTakesAStatefulCanaryBackOneVMAtATime(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := upIn(h, migdtest.Region, "db", manifest("app-v1", `"target_size": 4, `+stateful))
	h.Sim.ResetRecord(migdtest.Project)
	r := h.Rollout(toImage("app-v2", `"steps": [{"target_size": {"fixed": 3}, "approval": true}]`))
	r.Rests(resource.RolloutStateAwaitingApproval)
	require.Equal(t, 3, countOn(g, "app-v2"))
	r.Steer("abort")
	r.Rests(resource.RolloutStateAborted)
	g.Serves("app-v1", 4)
	require.Equal(t, 3, fewestServing(g))
	require.Equal(t, gcesim.Disruptions{Replaced: 6}, g.Disruptions())
}

func TestTheWayBackLeavesStatefulVMsOnATemplateThatWasSetByHand(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := upIn(h, migdtest.Region, "db", manifest("app-v1", `"target_size": 4, `+stateful))
	g.SetDrift("safe")
	r := h.Rollout(toImage("app-v2", `"steps": [{"target_size": {"fixed": 2}, "approval": true}]`))
	r.Rests(resource.RolloutStateAwaitingApproval)
	canary := g.Manager().List("versions")[1].At("instanceTemplate")
	h.Change(http.MethodPatch, g.ManagerPath(), fmt.Sprintf(`{"versions": [{"name": "by-hand", "instanceTemplate": %q}]}`, canary))
	g.AwaitPhase(resource.PhaseDrifted)
	g.Serves("app-v2", 4)

	refusal := h.Do(http.MethodPost, r.Path+"/abort", "").Problem(http.StatusConflict, "cannot_roll_back")
	assert.Contains(t, refusal.Detail, "its template was changed outside migd")

	g.Reconcile()
	g.AwaitPhase(resource.PhaseReady)
	h.Sim.ResetRecord(migdtest.Project)
	r.Steer("abort")
	r.Rests(resource.RolloutStateAborted)
	g.Serves("app-v1", 4)
	assert.Equal(t, 3, fewestServing(g))
}

func TestABadImageReachesOneStatefulVMEvenInOneStep(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := upIn(h, migdtest.Region, "db", manifest("app-v1", `"target_size": 3, `+stateful))
	h.Sim.ResetRecord(migdtest.Project)
	h.Rollout(toImage("app-bad", atOnce+`, "deadline": "3s"`)).Rests(resource.RolloutStateRolledBack)
	g.Serves("app-v1", 3)
	require.Equal(t, 2, fewestServing(g))
}

func TestAWayBackThatBreaksAStatefulVMSparesTheOthers(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := upIn(h, migdtest.Region, "db", manifest("app-v1", `"target_size": 3, `+stateful))
	r := h.Rollout(toImage("app-v2", atOnce+`, "deadline": "4s"`))
	r.Rests(resource.RolloutStateSucceeded)
	h.Sim.SetImageFault("app-v1", gcesim.NeverHealthy)
	r.Steer("rollback")
	require.Contains(t, r.Rests(resource.RolloutStateFailed).Message, "so the others stay")
	require.Equal(t, 2, countOn(g, "app-v2"))

	h.Sim.SetImageFault("app-v1", "")
	r.Steer("rollback")
	r.Rests(resource.RolloutStateRolledBack)
	g.Serves("app-v1", 3)
}

func TestACanaryShrinksWithItsGroup(t *testing.T) {
	t.Parallel()
	for _, location := range []string{migdtest.Zone, migdtest.Region} {
		t.Run(location, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			g := upIn(h, location, "web", manifest("app-v1", `"autoscaler_config": {"min_replicas": 3, "max_replicas": 12}`))
			h.Sim.SetLoad(g.ManagerPath(), 12)
			g.Await(func(s resource.Status) bool { return s.Instances.Ready == 12 })
			r := h.Rollout(toImage("app-v2", `"steps": [{"target_size": {"percent": 25}, "approval": true}]`))
			r.Rests(resource.RolloutStateAwaitingApproval)
			require.Equal(t, 3, countOn(g, "app-v2"))
			if location == migdtest.Region {
				r.Steer("pause")
			}

			h.Sim.SetLoad(g.ManagerPath(), 3)
			h.Sim.Advance(time.Hour)
			h.Eventually("a canary of one VM", func() bool { return countOn(g, "app-v2") == 1 && countOn(g, "app-v1") == 2 })
			r.Steer("resume")
			r.Steer("abort")
			r.Rests(resource.RolloutStateAborted)
			g.Serves("app-v1", 3)
		})
	}
}

func TestARollbackWaitsForTheStatefulVMThatIsOnItsWayUp(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := upIn(h, migdtest.Region, "db", manifest("app-v1", `"target_size": 3, `+stateful))
	h.Sim.ResetRecord(migdtest.Project)
	r := h.Rollout(toImage("app-v2", atOnce))
	h.Eventually("a second VM", func() bool { return countOn(g, "app-v2") >= 2 })
	r.Steer("rollback")
	r.Rests(resource.RolloutStateRolledBack)
	g.Serves("app-v1", 3)
	require.Equal(t, 2, fewestServing(g))
}

// Compute chooses which VM goes back, so a healthy one may go before the broken one.
func TestBesideABrokenStatefulVMTheWayBackNeverTakesTheLastThatServes(t *testing.T) {
	t.Parallel()
	for size, end := range map[int]resource.RolloutState{2: resource.RolloutStateFailed, 3: resource.RolloutStateRolledBack} {
		t.Run(string(end), func(t *testing.T) {
			h := start(t, migdtest.Options{})
			g := upIn(h, migdtest.Region, "db", manifest("app-v1", fmt.Sprintf(`"target_size": %d, %s`, size, stateful)))
			h.Sim.ResetRecord(migdtest.Project)
			r := h.Rollout(toImage("app-v2", fmt.Sprintf(`"deadline": "3s", "steps": [{"target_size": {"fixed": %d}, "approval": true}]`, size-1)))
			r.Rests(resource.RolloutStateAwaitingApproval)
			h.Sim.SetImageFault("app-v2", gcesim.FailsToBoot)
			r.Steer("promote")
			r.Rests(end)
			require.Positive(t, fewestServing(g))
		})
	}
}

func TestStateThatLingersMustComeOffBeforeARollout(t *testing.T) {
	const named = `"stateful_config": {"db-0": {"preserved_state": {"metadata": {"role": "a"}}},
		"db-1": {"preserved_state": {"metadata": {"role": "b"}}}}`
	h := start(t, migdtest.Options{})
	g := upIn(h, migdtest.Region, "db", manifest("app-v1", `"target_size": 2, `+stateful+", "+named))
	g.Patch(`{"stateful_config": null}`)
	require.Contains(t, obstacleTo(h, toImage("app-v2", steps)), "run apply-updates first")

	h.Sim.ResetRecord(migdtest.Project)
	act(g, "apply-updates", "")
	g.AwaitPhase(resource.PhaseReady)
	h.Rollout(toImage("app-v2", steps)).Rests(resource.RolloutStateSucceeded)
	require.Equal(t, 1, fewestServing(g))
}

func TestThePlanOfAShrinkCountsTheCanariesThatTheRolloutTakesBack(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", `"target_size": 4`))
	h.Rollout(toImage("app-v2", `"steps": [{"target_size": {"percent": 50}, "approval": true}]`)).Rests(resource.RolloutStateAwaitingApproval)
	// The simulator removes the oldest VMs, so the shrink takes both canaries.
	g.Apply(manifest("app-v1", `"target_size": 8`))
	g.AwaitPhase(resource.PhaseReady)
	replaced := g.Disruptions().Replaced

	shrink := manifest("app-v1", two)
	resize := g.Plan(shrink).Actions[0]
	assert.Equal(t, 9, resize.VMs)
	assert.Equal(t, 3, resize.Replaces)
	g.Apply(shrink)
	h.Eventually("a canary of one VM", func() bool { return countOn(g, "app-v2") == 1 && countOn(g, "app-v1") == 1 })
	g.AwaitPhase(resource.PhaseReady)
	assert.Equal(t, 6, g.Disruptions().Removed)
	assert.Equal(t, replaced+3, g.Disruptions().Replaced)
}
