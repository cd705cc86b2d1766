package outages

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

// release is a rollout of an image in two steps.
type release struct {
	image string
	// The first step has a number of VMs, or else a share of them.
	firstVMs, firstPercent int
	approval               bool
	// commit is nil unless the rollout is of a manifest.
	commit *commit
}

// firstStep is how many VMs the first step allows in a group of this size.
func (r release) firstStep(size int) int { return max(r.firstVMs, (r.firstPercent*size+99)/100) }

func (r release) step() object {
	size := object{"fixed": r.firstVMs}
	if r.firstVMs == 0 {
		size = object{"percent": r.firstPercent}
	}
	return object{"target_size": size, "approval": r.approval}
}

func aRelease(t *rapid.T, image string) release {
	r := pick(t, release{firstVMs: 1}, release{firstVMs: 1}, release{firstVMs: 2}, release{firstPercent: 50})
	r.image = image
	return r
}

func aRollout(t *rapid.T) []move {
	moves := []move{rollOut(aRelease(t, pick(t, aGoodImage(t), aGoodImage(t), aBadImage(t), aBadImage(t), anyImage(t))))}
	if oneIn(t, 3) {
		moves = append(moves, pick(t, nil, nil, []move{deleteImage("app-1")})...)
		moves = append(moves, steer("rollback"))
	}
	return moves
}

func aSteeredRollout(t *rapid.T) []move {
	r := aRelease(t, aGoodImage(t))
	r.approval = true
	moves := []move{rollOut(r)}
	if oneIn(t, 2) {
		moves = append(moves, pick(t, anEdit, aRoll, anOutsideChange, aPausedRollout)(t)...)
	}
	return append(moves, steer(pick(t, "promote", "promote", "abort", "rollback")))
}

func aPausedRollout(*rapid.T) []move { return []move{steer("pause"), steer("resume")} }

// aFallInLoadAtAStep would leave a group with nothing but canaries, if their number stayed.
func aFallInLoadAtAStep(t *rapid.T) []move {
	large := change{"autoscaled from 1 to 6", func(m *manifest) { m.autoscaled, m.minimum, m.size, m.state = true, 1, 6, stateless }}
	half := release{image: "app-3", firstPercent: 50, approval: true}
	return []move{edit(true, large), setLoad(6), rollOut(half), setLoad(pick(t, 2, 3)), steer(pick(t, "promote", "abort"))}
}

// hasTooManyCanaries is for a rollout that waits at its first step. migd needs a moment to see that the group has shrunk.
func (w *world) hasTooManyCanaries(s scene) bool {
	waits := s.rollout != nil && s.rollout.State == resource.RolloutStateAwaitingApproval && len(s.images()) == 2
	if !waits || s.isPaused() || s.group.Status.Phase == resource.PhaseFailed || w.canariesBefore > 0 {
		return false
	}
	canary := path.Base(s.member().To)
	// Compute rightly keeps a canary whose substitute does not come up.
	substitutesFail := slices.ContainsFunc(s.vms, func(vm gcesim.VM) bool { return !vm.Serving && vm.Image != canary })
	return !substitutesFail && s.vmsOn(canary) > w.release.firstStep(len(s.vms))
}

func aFixOverABadRelease(t *rapid.T) []move {
	return []move{edit(true, toImage(aBadImage(t))), rollOut(aRelease(t, "app-3"))}
}

func rollOut(r release) move {
	return move{fmt.Sprintf("roll out %s, first %s", r.image, text(r.step())), func(w *world) {
		c := w.begin(request{kind: rollingOut, release: r})
		w.startRollout(c)
		w.finish(c)
	}}
}

// unparkAndRollOutAtOnce meets the group while its stored status still says that it has no VMs.
func unparkAndRollOutAtOnce(image string) move {
	return move{"unpark, and at once roll out " + image + " to 1 VM first", func(w *world) {
		c := w.begin(request{kind: rollingOut, release: release{image: image, firstVMs: 1}})
		c.before.owesWrites = true
		w.Do(http.MethodPost, "/unpark", "")
		w.startRollout(c)
		w.finish(c)
	}}
}

func (c *command) strategy() object {
	// A rollout that should succeed has time to spare, and one that may well fail does not hold the history up.
	deadline := "3s"
	isGood := !slices.Contains(badImages, c.release.image) && !c.w.goneImages[c.release.image]
	if c.shouldSucceed = isGood && !c.w.meddled; c.shouldSucceed {
		deadline = "20s"
	}
	return object{"steps": []object{c.release.step()}, "deadline": deadline}
}

// withToken gives no query after a preview that was refused. An empty token would hide how the command itself is answered.
func withToken(token string) string {
	if token == "" {
		return ""
	}
	return "?plan_token=" + token
}

func (w *world) startRollout(c *command) {
	fields := c.release.change(w)
	fields["strategy"] = c.strategy()
	body := text(fields)
	token := ""
	if preview := w.H.Do(http.MethodPost, "/v1/rollouts/plan", body); c.acceptsPreview(preview) {
		plan := migdtest.Decode[resource.RolloutPlan](preview, http.StatusOK)
		token, c.planError = plan.PlanToken, plan.Error
		for _, m := range plan.Manifests {
			w.Logf("   plan: %s, irreversible: %v", m.Effect, m.Irreversible)
			c.release.commit.notePlan(m)
		}
		for _, g := range plan.Groups {
			w.Logf("   plan: %s to %s, %s %v %v", path.Base(g.From), path.Base(g.To), g.State, g.Obstacles, g.Warnings)
		}
	}
	if answer := w.H.Do(http.MethodPost, "/v1/rollouts"+withToken(token), body); c.accepts(answer) {
		w.noteStart(c, migdtest.Decode[resource.Rollout](answer, http.StatusOK, http.StatusAccepted))
	}
}

func (w *world) noteStart(c *command, started resource.Rollout) {
	w.rollout, w.release, w.now.rollout = "/v1/rollouts/"+started.ID.String(), c.release, &started
	w.canariesBefore = c.before.vmsOn(path.Base(w.now.member().To))
	// To start a rollout of the very image is to ship it on purpose.
	delete(w.rolledBack, c.release.image)
}

// steer gives a command to the newest rollout.
func steer(verb string) move { return steerWith(verb, object{}) }

func steerWith(verb string, body object) move {
	return move{verb + " the rollout " + text(body), func(w *world) {
		if w.rollout == "" {
			return
		}
		c := w.begin(request{kind: steering, verb: verb, body: body})
		if preview := w.H.Do(http.MethodPost, w.rollout+"/"+verb+"/plan", text(body)); c.acceptsPreview(preview) {
			c.steeringPlan = migdtest.Decode[resource.SteeringPlan](preview, http.StatusOK)
			for _, g := range c.steeringPlan.Groups {
				w.Logf("   plan: %s, %d VMs. %s", g.Effect, g.VMs, g.Message)
			}
		}
		if c.accepts(w.H.Do(http.MethodPost, w.rollout+"/"+verb+withToken(c.steeringPlan.PlanToken), text(body))) {
			w.now.rollout = nil
		}
		w.finish(c)
	}}
}

// rolloutWarnedOf goes by the preview of a way back, and otherwise by that of the start.
func (c *command) rolloutWarnedOf(words string) bool {
	warnings := c.after.member().Warnings
	if c.verb == "rollback" || c.verb == "abort" {
		warnings = nil
		for _, g := range c.steeringPlan.Groups {
			warnings = append(warnings, g.Warnings...)
		}
	}
	return strings.Contains(strings.Join(warnings, "\n"), words)
}

// A bad image takes down what no plan can know of, and an edit after the start may have changed what a promote does.
func rolloutEmptiesAsPlanned(c *command) string {
	previewed := c.kind == rollingOut || c.verb == "rollback" || c.verb == "abort"
	isBad := func(image string) bool { return c.mostOn[image] > 0 }
	if !c.isRollouts() || !previewed || c.before.owesWrites || slices.ContainsFunc(badImages, isBad) {
		return ""
	}
	unnamed := slices.DeleteFunc(c.unserved(), func(name string) bool {
		// The manual states this limit: a rollout may not know yet of a service that the group was put in by hand.
		byHand := !slices.Contains(c.before.services(), name)
		return byHand || c.commitLeaves(name) || c.rolloutWarnedOf("/"+name+" with no VM that serves")
	})
	return complainIf(len(unnamed) > 0, "%v had no VM that served, and the preview does not say so", unnamed)
}
