package rollouts

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/testkit/migdtest"
)

const two = `"target_size": 2`

// file is a zonal group's manifest. more are further members of it.
func file(name, specJSON string, more ...string) string {
	return fmt.Sprintf(`{"project_id": %q, "location": %q, "name": %q, %s}`,
		migdtest.Project, migdtest.Zone, name, strings.Join(append(more, `"spec": `+specJSON), ", "))
}

func shipping(strategy string, files ...string) string {
	return `{"manifests": [` + strings.Join(files, ", ") + `], "strategy": {` + strategy + `}}`
}

func with(option, body string) string { return `{"` + option + `": true, ` + body[1:] }

func fieldsOf(changes []spec.Change) (fields []string) {
	for _, change := range changes {
		fields = append(fields, change.Field)
	}
	return fields
}

func requireSpec(g migdtest.Group, specJSON string) {
	g.H.T.Helper()
	require.JSONEq(g.H.T, specJSON, string(g.Get().Spec), g.Name)
}

// refusalOf requires that the plan and the start are refused alike.
func refusalOf(h *migdtest.Harness, body, code string) string {
	h.T.Helper()
	require.Equal(h.T, code, spec.Value(planOf(h, body).Error).Code)
	return h.Do(http.MethodPost, "/v1/rollouts", body).Problem(http.StatusConflict, code).Detail
}

func TestEachGroupGetsItsOwnManifestAndARollbackTakesAllOfItBack(t *testing.T) {
	h := start(t, migdtest.Options{})
	old := manifest("app-v1", two)
	both, rest, same := up(h, "both", old), up(h, "rest", old), up(h, "same", old)
	next := map[string]string{
		"both": manifest("app-v2", `"target_size": 3, "named_ports": {"http": 80}`), "rest": manifest("app-v1", `"target_size": 1`),
	}
	body := shipping(steps, file("both", next["both"], `"labels": {"team": "maps"}`), file("rest", next["rest"]),
		file("same", old), file("new", old))

	plan := planOf(h, body)
	require.Nil(t, plan.Error)
	var effects []resource.ManifestEffect
	for _, m := range plan.Manifests {
		effects = append(effects, m.Effect)
	}
	assert.Equal(t, []resource.ManifestEffect{"gated", "gated", "unchanged", "created"}, effects)
	assert.Equal(t, []string{"spec.template.boot_disk.image"}, fieldsOf(plan.Manifests[0].Canary))
	assert.Len(t, plan.Manifests[0].LastStep, 2)
	assert.Equal(t, []string{"labels.team"}, fieldsOf(plan.Manifests[0].Ungated))
	assert.NotEmpty(t, plan.Manifests[3].Irreversible)
	h.Group(migdtest.Zone, "new").Do(http.MethodGet, "", "").Problem(http.StatusNotFound, "not_found")

	started := migdtest.Decode[resource.Rollout](h.Do(http.MethodPost, "/v1/rollouts?plan_token="+plan.PlanToken, body), http.StatusAccepted)
	r := migdtest.Rollout{H: h, Path: "/v1/rollouts/" + started.ID.String()}
	assert.Equal(t, map[string]int{"updated": 2}, r.Rests(resource.RolloutStateSucceeded).Counts)
	both.Serves("app-v2", 3)
	rest.Serves("app-v1", 1)
	requireSpec(both, next["both"])
	requireSpec(rest, next["rest"])
	assert.EqualValues(t, 1, same.Get().Generation)
	h.Group(migdtest.Zone, "new").AwaitPhase(resource.PhaseReady)
	for _, m := range planOf(h, body).Manifests {
		assert.Equal(t, resource.ManifestEffectUnchanged, m.Effect, m.Name)
	}

	h.Do(http.MethodPost, r.Path+"/rollback", `{"reason": "it leaks"}`)
	r.Rests(resource.RolloutStateRolledBack)
	for _, g := range []migdtest.Group{both, rest} {
		g.Serves("app-v1", 2)
		requireSpec(g, old)
	}
	assert.Equal(t, "maps", both.Get().Labels["team"])
	assert.Contains(t, refusalOf(h, body, "rolled_back"), "it leaks")
}

func TestTheRestWaitsForTheCanaryAndARetriedJobAttaches(t *testing.T) {
	h := start(t, migdtest.Options{})
	old := manifest("app-v1", two)
	g := up(h, "web", old)
	body := shipping(gated, file("web", manifest("app-v2", `"target_size": 3`)))
	r := h.Rollout(body)
	id := r.Rests(resource.RolloutStateAwaitingApproval).ID
	assert.Equal(t, 2, g.Size())
	assert.Equal(t, 1, countOn(g, "app-v2"))

	assert.Equal(t, &id, planOf(h, body).AttachesTo)
	assert.Equal(t, r.Path, h.Rollout(body).Path)
	for _, newer := range []string{manifest("app-v2", `"target_size": 4`), old} {
		other := shipping(steps, file("web", newer))
		assert.Equal(t, &id, planOf(h, other).StoppedBy)
		assert.Contains(t, refusalOf(h, with("force", other), "in_rollout"), "migctl rollout abort "+id.String())
	}
	g.Do(http.MethodPatch, "", `{"spec": {"target_size": 5}}`).Problem(http.StatusConflict, "in_rollout")

	r.Steer("promote")
	r.Rests(resource.RolloutStateSucceeded)
	g.Serves("app-v2", 3)

	// A revert is a change like any other, and no stale manifest.
	h.Rollout(shipping(steps, file("web", old))).Rests(resource.RolloutStateSucceeded)
	g.Serves("app-v1", 2)
}

func TestBadManifestsFailAtOnceUntilTheyAreFixedOrForced(t *testing.T) {
	h := start(t, migdtest.Options{})
	first, second := up(h, "first", manifest("app-v1", two)), up(h, "second", manifest("app-v1", two))
	good := file("first", manifest("app-v2", two))
	bad := shipping(hasty, good, file("second", manifest("app-bad", `"target_size": 3`)))
	id := h.Rollout(bad).Rests(resource.RolloutStateRolledBack).ID
	assert.Equal(t, 1, h.Sim.FleetPeaks().ByImage["app-bad"])
	first.Serves("app-v1", 2)
	second.Serves("app-v1", 2)

	detail := refusalOf(h, bad, "rolled_back")
	assert.Contains(t, detail, id.String())
	assert.Contains(t, detail, "failed the health check")
	assert.Nil(t, planOf(h, with("force", bad)).Error)

	h.Rollout(shipping(steps, good, file("second", manifest("app-v2", `"target_size": 3`)))).Rests(resource.RolloutStateSucceeded)
	first.Serves("app-v2", 2)
	second.Serves("app-v2", 3)
}

func TestARestThatFailsGoesBackWithItsTemplate(t *testing.T) {
	h := start(t, migdtest.Options{})
	old := manifest("app-v1", two)
	g := up(h, "web", old)
	r := h.Rollout(shipping(gated, file("web", manifest("app-v2", two+`, "named_ports": {"http": 80}`))))
	r.Rests(resource.RolloutStateAwaitingApproval)
	h.Sim.Inject(gcesim.Fault{Kind: gcesim.OrgPolicy, Method: "*.setNamedPorts"})
	r.Steer("promote")
	assert.Equal(t, "operation_failed", r.Rests(resource.RolloutStateRolledBack).Error.Code)
	requireSpec(g, old)
	g.Serves("app-v1", 2)
}

func TestAChangeWithoutACanaryWaitsForTheCanarysApproval(t *testing.T) {
	h := start(t, migdtest.Options{})
	g := up(h, "web", manifest("app-v1", two))
	r := h.Rollout(shipping(gated, file("web", manifest("app-v1", `"target_size": 3`))))
	r.Rests(resource.RolloutStateAwaitingApproval)
	assert.EqualValues(t, 1, g.Get().Generation)
	r.Steer("promote")
	r.Rests(resource.RolloutStateSucceeded)
	g.Serves("app-v1", 3)
}

func TestManifestsAreGuardedAsPutsAre(t *testing.T) {
	h := start(t, migdtest.Options{})
	db := up(h, "db", manifest("app-v1", two+", "+stateful))
	web := up(h, "web", manifest("app-v1", two))
	shrunk, grown := file("db", manifest("app-v1", `"target_size": 1, `+stateful)), file("web", manifest("app-v1", `"target_size": 3`))
	body := shipping(steps, shrunk, grown, file("new", manifest("app-v1", two)))
	refusalOf(h, body, "would_lose_data")
	h.Group(migdtest.Zone, "new").Do(http.MethodGet, "", "").Problem(http.StatusNotFound, "not_found")

	invalid := shipping(steps, grown, file("db", `{"target_size": 1}`))
	assert.Contains(t, h.Do(http.MethodPost, "/v1/rollouts", invalid).Problem(http.StatusUnprocessableEntity, "invalid_spec").Errors[0].Pointer, "/manifests/1/spec")
	h.Do(http.MethodPost, "/v1/rollouts", shipping(steps, grown, grown)).Problem(http.StatusUnprocessableEntity, "invalid_body")

	token := planOf(h, with("skip_blocked", body)).PlanToken
	web.Patch(`{"named_ports": {"http": 80}}`)
	h.Do(http.MethodPost, "/v1/rollouts?plan_token="+token, with("skip_blocked", body)).Problem(http.StatusPreconditionFailed, "plan_changed")

	left := h.Rollout(with("skip_blocked", body)).Rests(resource.RolloutStateSucceeded)
	assert.Contains(t, left.Warnings[0].Detail, "db is left out")
	web.Serves("app-v1", 3)
	db.Serves("app-v1", 2)

	allowed := with("allow_data_loss", shipping(steps, shrunk))
	assert.Len(t, planOf(h, allowed).Manifests[0].Irreversible, 2)
	h.Rollout(allowed).Rests(resource.RolloutStateSucceeded)
	db.Serves("app-v1", 1)
}

func TestALastStepThatCouldTakeEveryVMDownNeedsForce(t *testing.T) {
	h := start(t, migdtest.Options{})
	const label = `, "all_instances_config": {"labels": {"tier": "gold"}}`
	under := func(action string) string {
		return `"target_size": 3, "update_policy": {"type": "PROACTIVE", "minimal_action": "` + action + `"}`
	}
	regional := func(name, specJSON string) string {
		return shipping(steps, strings.Replace(file(name, specJSON), migdtest.Zone, migdtest.Region, 1))
	}
	for name, action := range map[string]string{"restarted": "RESTART", "refreshed": "REFRESH"} {
		upIn(h, migdtest.Region, name, manifest("app-v1", under(action))).Serves("app-v1", 3)
	}
	upIn(h, migdtest.Region, "by-family", manifest("family/app-stable", under("RESTART")))
	for _, c := range []struct{ group, image string }{{"restarted", "app-v1"}, {"restarted", "app-v2"}, {"by-family", "app-v2"}} {
		body := regional(c.group, manifest(c.image, under("RESTART")+label))
		assert.Contains(t, refusalOf(h, body, "would_stop_serving"), "all 3 VMs down at once")
		assert.Nil(t, planOf(h, with("force", body)).Error)
	}
	h.Rollout(regional("refreshed", manifest("app-v2", under("REFRESH")+label))).Rests(resource.RolloutStateSucceeded)
}

func TestAManifestKeepsItsFamilyAndWhatAnImageRolloutHasSet(t *testing.T) {
	h := start(t, migdtest.Options{})
	behind := up(h, "behind", manifest("app-v1", two))
	h.Rollout(toImage("app-v2", atOnce)).Rests(resource.RolloutStateSucceeded)
	byFamily := up(h, "by-family", manifest("app-v1", two))
	next := manifest("family/app-stable", two)
	h.Rollout(shipping(steps, file("behind", manifest("app-v1", `"target_size": 3`)), file("by-family", next))).Rests(resource.RolloutStateSucceeded)
	behind.Serves("app-v2", 3)
	requireSpec(byFamily, next)
	assert.Zero(t, countOn(byFamily, "app-v1"))
}

func TestAPatchChangesSingleFieldsOfEachTemplate(t *testing.T) {
	h := start(t, migdtest.Options{})
	withMetadata := func(image string) string {
		return strings.Replace(manifest(image, two), `"machine_type"`, `"metadata": {"old": "1", "kept": "2"}, "machine_type"`, 1)
	}
	a, b := up(h, "a", withMetadata("app-v1")), up(h, "b", withMetadata("app-v2"))
	unknown := h.Do(http.MethodPost, "/v1/rollouts", changing(`"template_patch": {"machine_typo": "e2-medium"}`, steps))
	assert.Contains(t, unknown.Problem(http.StatusUnprocessableEntity, "invalid_body").Errors[0].Pointer, "/change/template_patch/machine_typo")

	r := h.Rollout(changing(`"template_patch": {"machine_type": "e2-medium", "metadata": {"old": null}}`, steps))
	r.Rests(resource.RolloutStateSucceeded)
	patched := strings.NewReplacer(`"old": "1", `, "", "e2-small", "e2-medium")
	requireSpec(a, patched.Replace(withMetadata("app-v1")))
	requireSpec(b, patched.Replace(withMetadata("app-v2")))
	r.Steer("rollback")
	r.Rests(resource.RolloutStateRolledBack)
	requireSpec(b, withMetadata("app-v2"))

	up(h, "c", `{"instance_template": "web-v1", "target_size": 1}`)
	assert.Contains(t, obstacleTo(h, changing(`"template_patch": {"machine_type": "e2-medium"}`, steps)), "no template of its own")
}

func TestARequestOfManifestsMayBeLargerThanAnyOther(t *testing.T) {
	h := start(t, migdtest.Options{})
	script := `"all_instances_config": {"metadata": {"startup-script": "` + strings.Repeat("x", 100_000) + `"}}`
	var files []string
	for i := range 25 {
		files = append(files, file(fmt.Sprint("web-", i), `{"instance_template": "web-v1", "target_size": 0, `+script+`}`))
	}
	plan := planOf(h, shipping(steps, files...))
	assert.Nil(t, plan.Error)
	assert.Len(t, plan.Manifests, len(files))
}
