package policies

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

// followSelected fails a bad image quickly.
func followSelected(selector, minAge string) string {
	return strings.NewReplacer("app=web", selector, "strategy: {", "strategy: {deadline: 4s, ").Replace(followBase(minAge))
}

func rollingOn(image, machineType string) string {
	return strings.Replace(migdtest.OnImage(image), "e2-small", machineType, 1) +
		`, "target_size": 2, "update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE"}`
}

func (h acting) publishBad(name string) {
	h.T.Helper()
	h.Sim.SetImageFault(name, gcesim.NeverHealthy)
	h.publish("base", name)
}

func (h acting) awaitMessage(policy, part string) {
	h.T.Helper()
	h.Eventually("a status with: "+part, func() bool { return strings.Contains(h.status(policy).Message, part) })
}

func TestAnImageThatWasRolledBackComesBackByNoEditAndNoNewGroup(t *testing.T) {
	h := newActing(t, migdtest.Options{})
	h.publish("base", "base-1")
	first, edited, shipped := h.follower("a", "family/base"), h.follower("b", "family/base"), h.follower("c", "family/base")
	h.publishBad("base-bad")
	h.PutPolicy("base", followSelected("app=web", "0s"))
	require.Equal(t, 2, h.awaitRollout(1).Rests(resource.RolloutStateRolledBack).Counts["pending"])
	h.awaitMessage("base", "migctl rollout start -l SELECTOR --image projects/my-project/global/images/base-bad")

	h.group("b", followLabel, rollingOn("family/base", "e2-medium"))
	manifest := guardedManifest(shipped, followLabel, "{"+rollingOn("family/base", "e2-medium")+"}")
	h.Rollout(`{"manifests": [` + manifest + `], "strategy": {` + guardedSteps + `}}`).Rests(resource.RolloutStateSucceeded)
	fresh := h.follower("fresh", "family/base")
	assert.Contains(t, fmt.Sprint(fresh.History()[0].Warnings), "so this group gets base-1")
	for _, g := range []migdtest.Group{first, edited, shipped, fresh} {
		awaitGuardedRest(g)
		g.Serves("base-1", 2)
		g.Delete()
	}

	answer := fresh.Do(http.MethodPut, "", guardedBody(followLabel, "{"+rollingOn("family/base", "e2-small")+"}"))
	assert.Contains(t, refusedByGuard(t, answer, "base", "rolled_back"), "name an image")
	h.follower("fresh", "base-1").Serves("base-1", 2)
}

func TestAGroupWhoseOwnUpdateIsStuckCatchesUpOnALaterImage(t *testing.T) {
	h := newActing(t, migdtest.Options{})
	h.publish("base", "base-1")
	web := h.group("web", followLabel, rollingOn("base-1", "e2-small"))
	awaitGuardedRest(web)
	h.publishBad("base-bad")
	h.group("web", followLabel, rollingOn("base-bad", "e2-small"))
	h.publish("base", "base-3")
	h.PutPolicy("base", followBase("0s"))
	h.awaitRollout(1).Rests(resource.RolloutStateSucceeded)
	web.Serves("base-3", 2)
}

func TestAnImageThatFailedUnderOnePolicyIsBarredForThoseWhoseWritersMayViewTheGroup(t *testing.T) {
	h := newActing(t, migdtest.Options{Token: "root", Auth: migdtest.Tokens(map[string][]string{
		"root": {`role: admin, projects: ["*"]`}, "maps": {`role: editor, projects: ["*"], selector: app=maps`},
	})})
	h.publish("base", "base-1")
	for _, app := range []string{"dev", "prod", "maps"} {
		awaitGuardedRest(h.group(app, `"app": "`+app+`"`, rollingOn("base-1", "e2-small")))
	}
	h.publishBad("base-bad")
	h.PutPolicy("prod", followSelected("app=prod", "24h"))
	h.PutPolicy("dev", followSelected("app=dev", "0s"))
	h.awaitRollout(1).Rests(resource.RolloutStateRolledBack)
	h.calendar.Set("2027-03-03T12:00:00Z")
	h.awaitMessage("prod", "base-bad was rolled back")

	h.PutPolicy("maps", followSelected("app=maps", "0s"), migdtest.As("maps")...)
	assert.Equal(t, "maps", h.awaitRollout(2).Get().Policy)
}

func TestThePreviewOfAWayBackSaysThatItBarsTheImage(t *testing.T) {
	h := newActing(t, migdtest.Options{})
	h.publish("base", "base-1")
	web := h.follower("web", "base-1")
	h.publish("base", "base-2")
	h.PutPolicy("base", followBase("0s"))
	own := h.awaitRollout(1)
	own.Rests(resource.RolloutStateSucceeded)
	assert.Contains(t, own.Plan("rollback").Message, "The policy base never ships base-2")
	assert.Contains(t, string(web.Do(http.MethodPost, "/rollback/plan", `{"force": true}`).Body), "the policy base never ships base-2")

	byHand := h.Rollout(guardedRollout(`"image": "app-v2"`, guardedSteps))
	byHand.Rests(resource.RolloutStateSucceeded)
	assert.Contains(t, fmt.Sprint(byHand.Plan("rollback").Groups[0].Warnings), "the policy base never ships app-v2")
}

func TestAManifestThatIsBehindNamesTheRolloutThatSetTheImage(t *testing.T) {
	h := newActing(t, migdtest.Options{})
	web := h.follower("web", "app-v1")
	good := h.Rollout(guardedRollout(`"image": "app-v2"`, guardedSteps)).Rests(resource.RolloutStateSucceeded)
	h.publishBad("base-bad")
	h.Rollout(guardedRollout(`"image": "base-bad"`, guardedSteps+`, "deadline": "3s"`)).Rests(resource.RolloutStateRolledBack)
	preview := web.Plan("{" + migdtest.OnImage("app-v1") + `, "target_size": 2}`)
	assert.Contains(t, fmt.Sprint(preview.Warnings), "rollout "+good.ID.String()+" has left this group with a different template")
}
