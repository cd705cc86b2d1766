package rollouts

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

func previewWarnings(g migdtest.Group, path, body string) string {
	g.H.T.Helper()
	return fmt.Sprint(migdtest.Decode[resource.Plan](g.Do(http.MethodPost, path, body), http.StatusOK).Warnings)
}

func TestAGroupsPreviewSaysWhatItDoesToTheRollout(t *testing.T) {
	h := start(t, migdtest.Options{})
	canary, next := up(h, "a", manifest("app-v1", two)), up(h, "b", manifest("app-v1", two))
	r := h.Rollout(toImage("app-v2", gated+`, "max_parallel": 1`))
	id := r.Rests(resource.RolloutStateAwaitingApproval).ID.String()

	pauses, goesOn := "out of rollout "+id+", and pauses that rollout", "out of rollout "+id+", which goes on without it"
	waits := "holds up rollout " + id + ", which waits at this group until "
	other := `{"spec": ` + manifest("app-stable-1", two) + `}`
	for _, c := range []struct {
		group            migdtest.Group
		path, body, want string
	}{
		{canary, "/rollback/plan", "", pauses},
		{canary, "/plan?force=true", other, pauses},
		{next, "/plan?force=true", other, goesOn},
		{canary, "/delete/plan", "", goesOn},
		{canary, "/release/plan?force=true", "", goesOn},
		{next, "/release/plan", "", goesOn},
		{canary, "/pause/plan", "", waits + "the group is resumed"},
		{next, "/pause/plan", "", waits + "the group is resumed"},
		{canary, "/park/plan", "", waits + "it has VMs again"},
		{canary, "/scale/plan", `{"size": 0, "for": "1h"}`, waits + "it has VMs again"},
		{next, "/plan", `{"spec": ` + manifest("app-v1", `"target_size": 0`) + `}`, waits + "it has VMs again"},
		{canary, "/restart/plan", "", waits + "this is done"},
	} {
		assert.Contains(t, previewWarnings(c.group, c.path, c.body), c.want, "%s%s", c.group.Name, c.path)
	}
	for _, path := range []string{"/plan", "/reconcile/plan", "/accept-drift/plan"} {
		assert.NotContains(t, previewWarnings(canary, path, ""), "rollout "+id, path)
	}

	act(canary, "rollback", "")
	h.Eventually("the rollout to miss its group", func() bool { return r.Get().State == resource.RolloutStatePaused })
	assert.Contains(t, previewWarnings(next, "/delete/plan", ""), "which stays paused")
	r.Steer("resume")
	r.Rests(resource.RolloutStateAwaitingApproval)
	r.Steer("promote")
	r.Rests(resource.RolloutStateSucceeded)
	assert.NotContains(t, previewWarnings(next, "/delete/plan", ""), id)
}

func TestACanaryWithoutVMsSaysWhyAndPassesItsStepAnew(t *testing.T) {
	for verb, c := range map[string]struct{ body, says string }{
		"park":  {"", "It is parked.* Unpark it"},
		"scale": {`{"size": 0, "for": "1h"}`, "It is scaled to 0.* Unscale it"},
	} {
		t.Run(verb, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			g := up(h, "web", manifest("app-v1", `"target_size": 3`))
			r := h.Rollout(toImage("app-v2", gated))
			r.Rests(resource.RolloutStateAwaitingApproval)

			act(g, verb, c.body)
			h.Eventually("the rollout to miss the VMs", func() bool { s := r.Get().Stalled; return s != nil && s.Code == "no_vms" })
			held := r.Get()
			assert.Equal(t, resource.RolloutStateRunning, held.State)
			assert.Equal(t, resource.RolloutGroupStateUpdating, held.Groups[0].State)
			assert.Zero(t, held.Groups[0].VMs)
			assert.Regexp(t, c.says, held.Groups[0].Message)
			assert.Regexp(t, c.says, h.Do(http.MethodPost, r.Path+"/promote/plan", "").Problem(http.StatusConflict, "nothing_to_promote").Detail)
			fully := migdtest.Decode[resource.SteeringPlan](h.Do(http.MethodPost, r.Path+"/promote/plan", `{"full": true}`), http.StatusOK)
			assert.Equal(t, resource.SteeringEffectStays, fully.Groups[0].Effect)

			act(g, "un"+verb, "")
			again := r.Rests(resource.RolloutStateAwaitingApproval)
			require.Equal(t, resource.RolloutProgress{Total: 3, Wanted: 1, Ready: 1}, again.Groups[0].VMs)
			r.Steer("promote")
			r.Rests(resource.RolloutStateSucceeded)
			g.Serves("app-v2", 3)
		})
	}
}

func TestASteeringPlanGivesEachGroupsPresentMessage(t *testing.T) {
	h := start(t, migdtest.Options{})
	up(h, "web", manifest("app-v1", two))
	r := h.Rollout(toImage("app-v2", gated))
	r.Rests(resource.RolloutStateAwaitingApproval)
	for _, verb := range []string{"promote", "pause", "abort", "rollback"} {
		assert.Equal(t, "1 new VM ready; waits for promote.", r.Plan(verb).Groups[0].Message, verb)
	}
}

func TestTheAdviceOfARefusedRollbackWorks(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", two))
	refusal := func() string {
		return g.Do(http.MethodPost, "/rollback", "").Problem(http.StatusConflict, "nothing_to_roll_back").Detail
	}
	assert.NotContains(t, refusal(), ";", "there is nowhere to go")

	g.Patch(`{"target_size": 3}`)
	assert.Regexp(t, "roll back with whole_spec$", refusal())
	act(g, "rollback", `{"whole_spec": true}`)
	assert.Equal(t, 2, g.Size())

	assert.Contains(t, refusal(), "with whole_spec and name a generation")
	act(g, "rollback", `{"whole_spec": true, "generation": 2}`)
	assert.Equal(t, 3, g.Size())
}

func TestOnlyAnotherCommandsPreviewTellsOfADrainOrAScale(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", two))
	const scale = `{"size": 3, "for": "1h", "reason": "a sale"}`
	assert.NotContains(t, previewWarnings(g, "/drain/plan", `{"reason": "a leak"}`), "a leak")
	assert.NotContains(t, previewWarnings(g, "/scale/plan", scale), "a sale")
	assert.Empty(t, g.PlanVerb("pause", "").Warnings)

	act(g, "drain", `{"reason": "a leak"}`)
	assert.Contains(t, previewWarnings(g, "/scale/plan", scale), "has drained this group (a leak)")
	act(g, "scale", scale)
	assert.Contains(t, previewWarnings(g, "/drain/plan", ""), "has scaled this group to 3")
}

func TestTheWayBackOfAParkedGroupAsksForNoUnpark(t *testing.T) {
	ends := map[string]resource.RolloutState{"abort": resource.RolloutStateAborted, "rollback": resource.RolloutStateRolledBack}
	for verb, end := range ends {
		t.Run(verb, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			canary := up(h, "a", manifest("app-v1", two))
			up(h, "b", manifest("app-v1", two))
			r := h.Rollout(toImage("app-v2", gated+`, "max_parallel": 1`))
			r.Rests(resource.RolloutStateAwaitingApproval)
			act(canary, "park", "")
			h.Eventually("the rollout to miss the VMs", func() bool { s := r.Get().Stalled; return s != nil && s.Code == "no_vms" })

			planned := r.Plan(verb).Groups
			assert.Equal(t, "It stays parked, and has no VMs, so only its spec goes back.", planned[0].Message)
			assert.Equal(t, "It has not been touched, and stays as it is.", planned[1].Message)
			r.Steer(verb)
			r.Rests(end)
			canary.AwaitPhase(resource.PhaseParked)
		})
	}
}

func TestARollbackPlanGivesAnUpdatedGroupThatIsParkedNoVMs(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", two))
	r := h.Rollout(toImage("app-v2", steps))
	r.Rests(resource.RolloutStateSucceeded)
	act(g, "park", "")
	assert.Equal(t, "It stays parked, and has no VMs, so only its spec goes back.", r.Plan("rollback").Groups[0].Message)
}

func TestAManifestOfAGroupWithACanaryIsToldThatTheRolloutIsOpen(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", two))
	h.Rollout(toImage("app-v2", gated)).Rests(resource.RolloutStateAwaitingApproval)
	for _, image := range []string{"app-v1", "app-v2"} {
		assert.Contains(t, fmt.Sprint(g.Plan(manifest(image, two)).Warnings), "wait for the rollout", image)
	}
}

func TestAManifestThatIsAheadOfTheRolloutIsNotToldToCatchUp(t *testing.T) {
	h := start(t, migdtest.Options{})
	up(h, "a", manifest("app-v1", two))
	next := up(h, "b", manifest("app-v1", two))
	r := h.Rollout(toImage("app-v2", gated+`, "max_parallel": 1`))
	r.Rests(resource.RolloutStateAwaitingApproval)
	assert.Empty(t, next.Plan(manifest("app-v1", `"target_size": 3`)).Warnings)

	ahead := manifest("app-v2", two)
	warned := fmt.Sprint(next.Plan(ahead).Warnings)
	assert.Contains(t, warned, "which decides on its template")
	assert.NotContains(t, warned, "into line")
	next.Apply(ahead)
	next.Serves("app-v1", 2)

	r.Steer("promote")
	r.Rests(resource.RolloutStateSucceeded)
	next.Serves("app-v2", 2)
	assert.Empty(t, next.Plan(ahead).Warnings)
}

func TestAGroupThatAnAbortedRolloutNeverReachedIsNotToldThatItWasChanged(t *testing.T) {
	h := start(t, migdtest.Options{})
	up(h, "a", manifest("app-v1", two))
	next := up(h, "b", manifest("app-v1", two))
	r := h.Rollout(toImage("app-v2", gated+`, "max_parallel": 1`))
	r.Rests(resource.RolloutStateAwaitingApproval)
	ahead := manifest("app-v2", two)
	next.Apply(ahead)
	r.Steer("abort")
	r.Rests(resource.RolloutStateAborted)

	assert.Contains(t, fmt.Sprint(next.Plan(ahead).Warnings), "has left this group with a different template")
	next.Apply(ahead)
	next.Serves("app-v1", 2)
}

func TestAnEditOfTheSizeAloneAfterRolloutsGetsNoWarning(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", two))
	check := func() {
		t.Helper()
		h.Stop()
		h.Start()
		stored := g.Get()
		resized := strings.Replace(string(stored.Spec), `"target_size":2`, `"target_size":3`, 1)
		for _, body := range []string{
			`{"spec": ` + resized + `}`,
			`{"uid": "` + stored.UID.String() + `", "spec": ` + resized + `}`,
			`{"spec": ` + manifest("app-v2", `"target_size": 3`) + `}`,
		} {
			planned := migdtest.Decode[resource.Plan](g.Do(http.MethodPost, "/plan", body), http.StatusOK)
			assert.Equal(t, "spec.target_size", planned.Changes[0].Field, body)
			assert.Empty(t, planned.Warnings, body)
		}
	}
	h.Rollout(toImage("app-v2", steps)).Rests(resource.RolloutStateSucceeded)
	check()
	second := h.Rollout(toImage("app-stable-1", gated))
	second.Rests(resource.RolloutStateAwaitingApproval)
	second.Steer("rollback")
	second.Rests(resource.RolloutStateRolledBack)
	check()
}
