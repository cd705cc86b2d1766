package rollouts

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

const throughPause = `{"through_pause": true}`

func TestOnlyTheWayBackPassesAPause(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		location, fields, scope string
		// waiting says that a plain rollback came first, and waits behind the pause.
		waiting bool
	}{
		"of the group":   {migdtest.Zone, proactive, "/v1/projects/my-project/locations/europe-west1-b/groups/web", false},
		"of the project": {migdtest.Region, stateful, "/v1/projects/my-project", false},
		"of everything":  {migdtest.Zone, `"description": "no policy"`, "/v1", true},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			g := upIn(h, c.location, "web", manifest("app-v1", `"target_size": 3, `+c.fields))
			r := h.Rollout(toImage("app-v2", atOnce))
			r.Rests(resource.RolloutStateSucceeded)
			require.Less(t, h.Do(http.MethodPost, c.scope+"/pause", `{"reason": "incident"}`).Status, 300)
			g.Do(http.MethodPatch, "", `{"spec": {"target_size": 5}}`).Operation()
			if c.waiting {
				r.Steer("rollback")
				require.Contains(t, awaitStall(r, "paused").Message, "has paused")
				g.Serves("app-v2", 3)
			}

			require.Equal(t, http.StatusOK, h.Do(http.MethodPost, r.Path+"/rollback", throughPause).Status)
			require.Contains(t, r.Rests(resource.RolloutStateRolledBack).Groups[0].Message, "Every VM is back.")
			g.Serves("app-v1", 3)
			require.NotNil(t, g.Get().Status.Paused)

			require.Less(t, h.Do(http.MethodPost, c.scope+"/resume", "").Status, 300)
			g.Await(func(s resource.Status) bool { return s.Instances.Ready == 5 })
			g.Serves("app-v1", 5)
		})
	}
}

func TestPassingAPauseOfEverythingTakesAnAdmin(t *testing.T) {
	h := start(t, migdtest.Options{Token: "admin", Auth: migdtest.Tokens(map[string][]string{
		"admin": {`role: admin, projects: ["*"]`}, "operator": {`role: operator, projects: ["*"]`},
	})})
	up(h, "web", manifest("app-v1", `"target_size": 1`))
	r := h.Rollout(toImage("app-v2", atOnce))
	r.Rests(resource.RolloutStateSucceeded)
	h.Do(http.MethodPost, "/v1/projects/my-project/pause", "")
	require.Equal(t, http.StatusOK, h.Do(http.MethodPost, r.Path+"/rollback/plan", throughPause, migdtest.As("operator")...).Status)
	h.Do(http.MethodPost, "/v1/pause", "")
	h.Do(http.MethodPost, r.Path+"/rollback", throughPause, migdtest.As("operator")...).Problem(http.StatusForbidden, "forbidden")
	require.Equal(t, http.StatusOK, h.Do(http.MethodPost, r.Path+"/rollback", throughPause).Status)
	r.Rests(resource.RolloutStateRolledBack)
}

func TestARollbackThatWaitsAtAPauseCanBeSentThroughIt(t *testing.T) {
	t.Parallel()
	const ofGroup, ofProject = "/v1/projects/my-project/locations/europe-west1/groups/web", "/v1/projects/my-project"
	for name, c := range map[string]struct {
		fields, scope, strategy string
		rests                   resource.RolloutState
	}{
		"after the end":           {proactive, ofGroup, steps, resource.RolloutStateSucceeded},
		"stateful, after the end": {stateful, ofGroup, steps, resource.RolloutStateSucceeded},
		"balanced, after the end": {balanced, ofProject, steps, resource.RolloutStateSucceeded},
		"at a canary":             {proactive, ofProject, gated, resource.RolloutStateAwaitingApproval},
		"stateful, at a canary":   {stateful, ofGroup, gated, resource.RolloutStateAwaitingApproval},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			g := upIn(h, migdtest.Region, "web", manifest("app-v1", `"target_size": 3, `+c.fields))
			r := h.Rollout(toImage("app-v2", c.strategy))
			r.Rests(c.rests)
			require.Less(t, h.Do(http.MethodPost, c.scope+"/pause", "").Status, 300)
			r.Steer("rollback")
			awaitStall(r, "paused")
			g.Await(func(s resource.Status) bool { return s.ObservedGeneration > s.AppliedGeneration })

			plan := migdtest.Decode[resource.SteeringPlan](h.Do(http.MethodPost, r.Path+"/rollback/plan", throughPause), http.StatusOK)
			ordered := migdtest.Decode[resource.Rollout](h.Do(http.MethodPost, r.Path+"/rollback?plan_token="+plan.PlanToken, throughPause), http.StatusOK)
			require.Nil(t, ordered.Stalled)
			r.Rests(resource.RolloutStateRolledBack)
			g.Serves("app-v1", 3)
		})
	}
}

func TestPassingAPauseIsNoRepeatOfTheRollbackThatWaitsAtIt(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"rollout", "group"} {
		t.Run(first, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			g := up(h, "web", manifest("app-v1", `"target_size": 2`))
			r := shipped(h, toImage("app-v2", steps))
			act(g, "pause", "")
			key := []string{"Idempotency-Key", "incident-7"}
			if first == "group" {
				g.Post("rollback", "")
			} else {
				require.Equal(t, http.StatusOK, h.Do(http.MethodPost, r.Path+"/rollback", "", key...).Status)
			}
			require.Equal(t, http.StatusOK, h.Do(http.MethodPost, r.Path+"/rollback", throughPause, key...).Status)
			r.Rests(resource.RolloutStateRolledBack)
			g.Serves("app-v1", 2)
		})
	}
}

func TestAWayBackThatWaitsBehindAPauseKeepsToTheBudget(t *testing.T) {
	t.Parallel()
	const fields = `"target_size": 3, ` + stateful
	own, named := manifest("app-v1", fields), referring("theirs", fields)
	for name, specs := range map[string][2]string{
		"the old template":       {own, own},
		"the original of a copy": {named, named},
		"another machine type":   {own, strings.Replace(manifest("app-v2", fields), "e2-small", "e2-medium", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, migdtest.Options{})
			h.Change(http.MethodPost, inProject+"global/instanceTemplates", `{"name": "theirs", "properties": {"machineType": "e2-small",
				"disks": [{"boot": true, "autoDelete": true, "initializeParams": {"sourceImage": "global/images/app-v1"}}],
				"networkInterfaces": [{"network": "global/networks/default"}]}}`)
			g := upIn(h, migdtest.Region, "db", specs[0])
			r := h.Rollout(toImage("app-v2", steps))
			r.Rests(resource.RolloutStateSucceeded)
			act(g, "pause", "")
			g.Do(http.MethodPut, "?force=true", `{"spec": `+specs[1]+`}`).Operation()
			h.Sim.ResetPeaks()

			migdtest.Decode[resource.Rollout](h.Do(http.MethodPost, r.Path+"/rollback", `{"through_pause": true}`), http.StatusOK)
			r.Rests(resource.RolloutStateRolledBack)
			g.Serves("app-v1", 3)
			require.Equal(t, 1, h.Sim.Peaks(g.ManagerPath()).Unavailable)
		})
	}
}

func TestWhatGoesBackThroughAPauseStaysOutAlthoughAnEditHasLeftItAlready(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", two))
	r := h.Rollout(toImage("app-v2", steps))
	r.Rests(resource.RolloutStateSucceeded)
	act(g, "pause", "")
	g.Do(http.MethodPut, "?force=true", `{"spec": `+manifest("app-v1", two)+`}`).Operation()

	migdtest.Decode[resource.Rollout](h.Do(http.MethodPost, r.Path+"/rollback", throughPause), http.StatusOK)
	r.Rests(resource.RolloutStateRolledBack)
	act(g, "resume", "")
	g.Serves("app-v1", 2)
	g.Try(manifest("app-v2", two)).Problem(http.StatusConflict, "rolled_back")
}
