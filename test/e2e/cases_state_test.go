package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

const caseLeader = `{"preserved_state": {"metadata": {"role": "leader"}}}`

func namesOfVMs(g migdtest.Group) []string { return slices.Sorted(maps.Keys(g.VMs())) }

func TestDisruptionLimitOfANamedVMIsSentAndNeverRaised(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(`"stateful_config": {"db-0": {"most_disruptive_action": "REFRESH", "preserved_state": {"metadata": {"role": "leader"}}}}`))
		g.Patch(`{"stateful_config": {"db-0": {"preserved_state": {"metadata": {"role": "follower"}}}}}`)
		assert.Equal(t, gcesim.Disruptions{Refreshed: 1}, g.Disruptions())

		const newAddress = `{"spec": {"stateful_config": {"db-0": {"preserved_state": {"internal_ips": {"nic0": {"literal": "10.0.0.7"}}}}}}}`
		failed := g.H.Fails(g.Do(http.MethodPatch, "", newAddress).Operation(), "refused_by_compute")
		assert.Contains(t, failed.Error.Message, "REFRESH")
		g.H.Eventually("a retry", func() bool { return len(bodiesSent(g.H, ".applyUpdatesToInstances")) > 2 })
		for _, request := range bodiesSent(g.H, ".applyUpdatesToInstances") {
			assert.Equal(t, "REFRESH", request["mostDisruptiveAllowedAction"])
		}
		assert.Equal(t, gcesim.Disruptions{Refreshed: 1}, g.Disruptions())
		assert.Equal(t, resource.PhaseFailed, g.Get().Status.Phase)
	})
}

func TestRemovedEntryKeepsItsVMAndCanComeBack(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		for _, entry := range []string{`{}`, caseLeader} {
			both := onV1(`"stateful_config": {"db-0": {}, "db-1": ` + entry + `}`)
			g.Apply(both)
			removal := g.Apply(onV1(`"stateful_config": {"db-0": {}}`))
			require.Equal(t, []string{"deletePerInstanceConfigs"}, verbsOf(removal))
			assert.Contains(t, removal.Steps[0].Reason, "the VM stays")
			assert.Equal(t, []string{"db-0", "db-1"}, namesOfVMs(g))
			g.Quiet()

			assert.Contains(t, verbsOf(g.Apply(both)), "updatePerInstanceConfigs")
			assert.Equal(t, "EFFECTIVE", g.Configs()["db-1"]["status"], entry)
			assert.Equal(t, []string{"db-0", "db-1"}, namesOfVMs(g))
			g.Quiet()
		}
	})
}

func TestPlanSaysThatRemovingAnEntryUnderARolloutReplacesItsVM(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(caseRollout, `"stateful_config": {"db-0": `+caseLeader+`}`))
		assert.Equal(t, resource.DisruptionReplace, g.Plan(onV1(caseRollout)).Disruption)
		g.Apply(onV1(caseRollout))
		g.H.Eventually("Compute to apply the removal", func() bool { return len(g.Configs()) == 0 })
		assert.Equal(t, gcesim.Disruptions{Replaced: 1}, g.Disruptions())
	})
}

func TestRemoveStateOnDestroyTakesTheStateOffAtOnce(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(`"stateful_config": {"db-0": ` + caseLeader + `, "db-1": ` + caseLeader + `}`))
		g.Patch(`{"stateful_config": {"db-1": {"remove_state_on_destroy": true}}}`)
		removal := g.Apply(onV1())
		assert.Contains(t, warningsOf(removal, "/spec/stateful_config"), "db-0")
		vms := g.VMs()
		assert.Equal(t, "leader", vms["db-0"].At("preservedStateFromConfig.metadata.role"))
		assert.Nil(t, vms["db-1"].At("preservedStateFromConfig.metadata.role"))
		assert.Len(t, vms, 2)
		g.Quiet()
	})
}

func TestNamedVMsCountTowardsTheSize(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		const named = `"stateful_config": {"db-0": {}, "db-1": {}}`
		assert.Contains(t, refusedWhole(g, onV1(`"target_size": 1`, named))["/spec/target_size"], "at least 2")

		assert.Equal(t, []string{"insert", "createInstances"}, verbsOf(g.Apply(onV1(`"target_size": 2`, named))))
		assert.Equal(t, []string{"db-0", "db-1"}, namesOfVMs(g))
		assert.EqualValues(t, 2, g.Manager()["targetSize"])
		g.Quiet()
		assert.Zero(t, g.Disruptions())
	})
}

func TestGroupWithNamedVMsShrinksByDeletingTheOthers(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(`"target_size": 5, "stateful_config": {"db-0": {}, "db-1": ` + caseLeader + `}`))
		assert.Equal(t, []string{"deleteInstances"}, verbsOf(g.Patch(`{"target_size": 3}`)))
		assert.Len(t, g.VMs(), 3)

		// A new name at the same size takes the place of the last unnamed VM.
		assert.Equal(t, []string{"createInstances", "deleteInstances"}, verbsOf(g.Patch(`{"stateful_config": {"db-2": {}}}`)))
		assert.Equal(t, []string{"db-0", "db-1", "db-2"}, namesOfVMs(g))
		assert.Equal(t, gcesim.Disruptions{Removed: 3}, g.Disruptions())
		g.Quiet()
	})
}

func TestDroppingAnEntryAndShrinkingRemovesThatVM(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(`"target_size": 2, "stateful_config": {"db-0": ` + caseLeader + `, "db-1": ` + caseLeader + `}`))
		assert.NotContains(t, verbsOf(g.Patch(`{"target_size": 1, "stateful_config": {"db-0": null}}`)), "resize")
		assert.Equal(t, []string{"db-1"}, namesOfVMs(g))
		g.Quiet()
	})
}

func TestAShrinkThatGivesUpThePolicyIsPlannedAsTheResizeThatItIs(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(`"target_size": 3, "stateful_disks": {"data": false}`))
		stateless := onV1(`"target_size": 1`)

		var planned []string
		for _, action := range g.Plan(stateless).Actions {
			_, verb, _ := strings.Cut(action.Call, ".")
			planned = append(planned, verb)
		}
		assert.Contains(t, planned, "resize")
		assert.Equal(t, planned, verbsOf(g.ApplyLosing(stateless)))
	})
}

func TestStateIsInForceBeforeARolloutReplacesAnyVM(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(`"target_size": 3`, caseRollout))
		vms := namesOfVMs(g)

		operation := g.Force(onTemplate("web-v2", `"target_size": 3, "stateful_disks": {"data": false}`, caseRollout,
			`"stateful_config": {"`+vms[0]+`": `+caseLeader+`}`))
		calls, patches := verbsOf(operation), bodiesSent(g.H, "Managers.patch")
		if g.Key().Regional() {
			assert.Equal(t, map[string]any{"instanceRedistributionType": "NONE"}, patches[0]["updatePolicy"])
			assert.ElementsMatch(t, []string{"fingerprint", "updatePolicy"}, slices.Collect(maps.Keys(patches[0])))
			calls, patches = calls[1:], patches[1:]
		}
		require.Equal(t, []string{"patch", "updatePerInstanceConfigs", "applyUpdatesToInstances", "patch"}, calls)
		assert.Equal(t, "NEVER", patches[0].At("statefulPolicy.preservedState.disks.data.autoDelete"))
		assert.Equal(t, "OPPORTUNISTIC", patches[0].At("updatePolicy.type"), "the rollout is held until the config is stored")
		assert.Equal(t, "PROACTIVE", patches[1].At("updatePolicy.type"))

		g.AwaitReason("ready")
		assert.Equal(t, vms, namesOfVMs(g), "a VM that was replaced before the group became stateful would have a new name")
		assert.Equal(t, gcesim.Disruptions{Replaced: 3}, g.Disruptions())
		g.Quiet()
	})
}

func TestConfigAloneIsInForceBeforeARolloutReplacesItsVM(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.Apply(onV1(`"target_size": 3`, caseRollout))
		vms := namesOfVMs(g)
		g.Force(onTemplate("web-v2", `"target_size": 3`, caseRollout, `"stateful_config": {"`+vms[0]+`": `+caseLeader+`}`))
		g.AwaitReason("ready")
		assert.Equal(t, vms, namesOfVMs(g))
		assert.Equal(t, "leader", g.VMs()[vms[0]].At("preservedStateFromConfig.metadata.role"))
		assert.Equal(t, 3, g.Disruptions().Replaced)
		g.Quiet()
	})
}

func TestRegionalGroupWithUnevenZonesCanStopBeingStateful(t *testing.T) {
	g := start(t).Group(migdtest.Region, "ledger")
	const entry = `"ledger-%[1]d": {"remove_state_on_destroy": true,
		"preserved_state": {"disks": {"data": {"source": "zones/europe-west1-b/disks/ledger-%[1]d-data"}}}}`
	g.Apply(onV1(`"stateful_config": {` + fmt.Sprintf(entry, 0) + `, ` + fmt.Sprintf(entry, 1) + `}`))

	assert.NotEmpty(t, g.ApplyLosing(onV1()).Warnings)
	assert.Empty(t, g.Configs())
	assert.Equal(t, "NONE", g.Manager().At("updatePolicy.instanceRedistributionType"), "Compute refuses PROACTIVE until the zones are even")
	g.Quiet()
}
