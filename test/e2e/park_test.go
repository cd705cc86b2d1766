package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

func TestParkAndUnparkBringBackTheSizeAndTheAutoscaler(t *testing.T) {
	zonalAndRegional(t, func(t *testing.T, g migdtest.Group) {
		g.H.Sim.SetLoad(g.ManagerPath(), 7)
		g.Apply(`{"instance_template": "web-v1", "autoscaler_config": {"min_replicas": 2, "max_replicas": 9, "mode": "ONLY_SCALE_OUT"}}`)
		g.H.Eventually("the autoscaler", func() bool { return g.Size() == 7 })
		before, autoscaler := g.Get(), g.Autoscaler().At("id")

		assert.Equal(t, []string{"update", "resize"}, verbs(g.Act("park", `{"reason": "weekend"}`)))
		status := g.AwaitPhase(resource.PhaseParked)
		assert.Equal(t, []any{"weekend", 7, 0}, []any{status.Parked.Reason, *status.Parked.Size, g.Size()})
		assert.Empty(t, status.Drift)
		g.H.Sim.SetLoad(g.ManagerPath(), 0)

		// None of these unparks, or records the zero.
		g.Act("park", "")
		g.Reconcile()
		assert.Empty(t, g.Act("accept-drift", "").Changes)
		assert.Equal(t, before.Generation, g.Get().Generation)
		g.Patch(`{"instance_template": "web-v2", "autoscaler_config": {"max_replicas": 8}}`)
		g.ResizeOutside(2)
		g.AwaitRepair()
		g.Do(http.MethodPost, "/restart", "").Problem(http.StatusConflict, "parked")
		assert.Equal(t, 7, *g.AwaitPhase(resource.PhaseParked).Parked.Size)
		assert.Zero(t, g.Size())

		assert.Equal(t, []string{"resize", "update"}, verbs(g.Act("unpark", "")))
		assert.Nil(t, g.AwaitPhase(resource.PhaseReady).Parked)
		assert.Equal(t, map[string]int{"web-v2": 7}, templatesOfVMs(g))
		assert.Equal(t, []any{autoscaler, "ONLY_SCALE_OUT"}, []any{g.Autoscaler().At("id"), g.Autoscaler().At("autoscalingPolicy.mode")})
		g.Quiet()
		assert.Contains(t, warnings(g.Act("unpark", "")), "not parked")
	})
}

func TestUnparkRestoresTheSizeThatTheGroupWouldHaveHad(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spec, mode, edit string
		want             int
	}{
		"no size in the spec":     {`{"instance_template": "web-v1"}`, "repair", `{"description": "Edited."}`, 5},
		"a size set by hand":      {`{"instance_template": "web-v1", "target_size": 2}`, "safe", `{"description": "Edited."}`, 5},
		"a size edited meanwhile": {`{"instance_template": "web-v1", "target_size": 2}`, "report", `{"target_size": 3}`, 3},
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t).Group(migdtest.Zone, "web")
			g.Apply(c.spec)
			g.SetDrift(c.mode)
			g.ResizeOutside(5)
			g.Act("park", "")
			g.Patch(c.edit)
			assert.Zero(t, g.Size())
			g.Act("unpark", "")
			assert.Equal(t, c.want, g.Size())
		})
	}
}

func TestParkingCopesWithStandbyPoolsAndPercentBudgets(t *testing.T) {
	g := start(t).Group(migdtest.Region, "web")
	g.Apply(`{"instance_template": "web-v1", "target_size": 12, "target_stopped_size": 2,
		"update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE", "max_surge": {"percent": 25}}}`)
	g.Act("park", "")
	g.AwaitPhase(resource.PhaseParked)
	assert.Empty(t, g.VMs())
	g.Patch(`{"instance_template": "web-v2"}`)
	g.Act("unpark", "")
	assert.Equal(t, []any{12.0, 2.0, 25.0}, []any{g.Manager().At("targetSize"), g.Manager().At("targetStoppedSize"), g.Manager().At("updatePolicy.maxSurge.percent")})
	g.Quiet()
}

func TestVMsStartedByHandInAParkedGroupStayInSafeMode(t *testing.T) {
	g := start(t).Group(migdtest.Zone, "web")
	g.Apply(`{"instance_template": "web-v1", "target_size": 4}`)
	g.SetDrift("safe")
	g.Act("park", "")
	g.ResizeOutside(1)
	assert.Equal(t, [2]any{0.0, 1.0}, g.AwaitDrift("spec.target_size")["spec.target_size"])
	g.Act("unpark", "")
	assert.Equal(t, 4, g.Size())
}

func TestAcceptDriftCannotKeepTheSizeOfAParkedGroupAndItsAdviceWorks(t *testing.T) {
	const advice = "parked, so accept-drift cannot keep the change to target_size; " +
		"unpark lets the group run, and reconcile undoes the change"
	g := start(t).Group(migdtest.Zone, "web")
	g.Apply(`{"instance_template": "web-v1", "target_size": 4}`)
	g.SetDrift("report")
	g.Act("park", "")
	g.ResizeOutside(2)
	assert.Contains(t, g.AwaitReason("drift_left").Message, advice)
	for _, route := range []string{"/accept-drift/plan", "/accept-drift"} {
		assert.Contains(t, g.Do(http.MethodPost, route, "").Problem(http.StatusConflict, "cannot_accept").Detail, advice)
	}

	g.H.Change(http.MethodPatch, g.ManagerPath(), `{"description": "By hand."}`)
	accepted := g.Act("accept-drift", "")
	assert.Len(t, accepted.Changes, 1)
	assert.Contains(t, warnings(accepted), advice)

	g.Reconcile()
	g.AwaitPhase(resource.PhaseParked)
	g.ResizeOutside(2)
	g.AwaitReason("drift_left")
	removed := g.Disruptions()
	g.Act("unpark", "")
	g.AwaitReason("ready")
	assert.Equal(t, []any{4, removed}, []any{g.Size(), g.Disruptions()})
}

func TestStateIsNeverParked(t *testing.T) {
	h := start(t)
	stateful, plain := h.Group(migdtest.Zone, "db"), h.Group(migdtest.Zone, "web")
	stateful.Apply(`{"instance_template": "web-v1", "target_size": 1, "stateful_disks": {"data": false}}`)
	stateful.Do(http.MethodPost, "/park", "").Problem(http.StatusConflict, "cannot_park")

	plain.Apply(`{"instance_template": "web-v1", "target_size": 1}`)
	plain.SetDrift("report")
	h.Change(http.MethodPost, plain.ManagerPath()+"/createInstances", `{"instances": [{"name": "by-hand", "preservedState": {"metadata": {"a": "b"}}}]}`)
	h.Fails(plain.Post("park", ""), "cannot_park")
	assert.Zero(t, plain.Disruptions())
	assert.Nil(t, plain.AwaitPhase(resource.PhaseDrifted).Parked)
	h.Change(http.MethodPost, plain.ManagerPath()+"/deleteInstances", `{"instances": ["zones/`+migdtest.Zone+`/instances/by-hand"]}`)
	plain.Quiet()
	assert.Equal(t, 1, plain.Size(), "a park that was refused does not strike once the state has gone")

	plain.Act("park", "")
	plain.Do(http.MethodPatch, "", `{"spec": {"stateful_disks": {"data": false}}}`).Problem(http.StatusConflict, "parked")
}

func TestParkingAWholeProjectDoesNotTripTheBrake(t *testing.T) {
	h := start(t)
	var groups []migdtest.Group
	for i := range 8 {
		groups = append(groups, h.Group(migdtest.Zone, fmt.Sprint("web-", i)))
		groups[i].Apply(`{"instance_template": "web-v1", "target_size": 2}`)
	}
	for _, g := range groups {
		g.Post("park", "")
	}
	for _, g := range groups {
		g.AwaitPhase(resource.PhaseParked)
	}
	groups[0].Delete()
	assert.Contains(t, warnings(groups[1].Act("release?force=true", "")), "is parked")
}
