package outages

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

func aScale(t *rapid.T, start *manifest) []move {
	start.state = stateless
	moves := sometimesWithAFault(t, scale(aScaleSize(t), true))
	moves = append(moves, pick(t, anEdit, anEdit, anEdit, aRollout, aRoll, aRollback, aParking, aRemovalOfVMs, anotherScale)(t)...)
	if !oneIn(t, 4) {
		moves = append(moves, scaleRunsOut)
	}
	return append(moves, unscale)
}

func aScaleSize(t *rapid.T) int { return pick(t, 0, 1, 2, 4, 5, 7) }

func anotherScale(t *rapid.T) []move { return []move{scale(aScaleSize(t), oneIn(t, 2))} }

func aDrain(t *rapid.T, start *manifest) []move {
	if len(start.services) == 0 {
		start.services = []string{serviceA}
	}
	moves := sometimesWithAFault(t, drain(!oneIn(t, 5)))
	moves = append(moves, pick(t, anEdit, anEdit, anEdit, aRollout, aRoll, aParking, aRemovalOfVMs, anotherScale)(t)...)
	return append(moves, undrain)
}

func aRemoval(t *rapid.T, _ *manifest) []move {
	moves := pick(t, nil, anEdit(t))
	moves = append(moves, sometimesWithAFault(t, removeVMs("delete-instances", pick(t, 1, 2, 6), oneIn(t, 2)))...)
	return append(moves, removeVMs("abandon-instances", pick(t, 1, 1, 6), !oneIn(t, 3)))
}

func aRemovalOfVMs(t *rapid.T) []move {
	return []move{removeVMs(pick(t, "delete-instances", "abandon-instances"), pick(t, 1, 1, 2, 6), oneIn(t, 2))}
}

func sometimesWithAFault(t *rapid.T, m move) []move {
	if oneIn(t, 4) {
		return []move{theNextWriteMeetsAFault(t), m}
	}
	return []move{m}
}

func scale(size int, insists bool) move {
	return verb(onCall, "scale", object{"size": size, "for": longScale}, insists)
}

func drain(insists bool) move { return verb(onCall, "drain", nil, insists) }

var (
	unscale = verb(onCall, "unscale", nil, true)
	undrain = verb(onCall, "undrain", nil, true)
)

func removeVMs(name string, count int, insists bool) move {
	return move{fmt.Sprintf("%s of up to %d VMs", name, count), func(w *world) {
		var names []string
		for _, vm := range w.now.vms[:min(count, len(w.now.vms))] {
			names = append(names, vm.Name)
		}
		if len(names) > 0 {
			w.giveInsisting(insists, request{kind: onCall, method: http.MethodPost, verb: name, body: object{"instances": names}})
		}
	}}
}

var scaleRunsOut = move{"the scale's time is up", func(w *world) {
	if w.scale == nil || w.now.owesWrites || w.now.group.Status.Phase == resource.PhaseFailed {
		return
	}
	c := w.beginUnasked("the end of a scale", "/unscale/plan"+overridingQuery)
	w.scale = new(w.now.sizeUnderScale(*w.scale))
	w.nextMinute(func(time.Time) {
		w.Do(http.MethodPost, "/scale?force=true", text(object{"size": *w.scale, "for": "1m"})).Operation()
	})
	var status resource.Status
	w.await("the scale to end, or the status to say why not", func() bool {
		status = w.Get().Status
		return status.Scaled == nil || w.hold != "" && strings.Contains(status.Message, "time is up")
	})
	if w.scaleIsLate = status.Scaled != nil; !w.scaleIsLate {
		w.scale = nil
	}
	w.finish(c)
}}

// beginUnasked is for what the calendar brings about. It is held to the preview of a person's command that would do the same.
func (w *world) beginUnasked(what, preview string) *command {
	c := w.begin(request{kind: unasked, verb: what})
	if answer := w.Do(http.MethodPost, preview, ""); answer.Status == http.StatusOK {
		c.plan = new(migdtest.Decode[resource.Plan](answer, http.StatusOK))
		w.Logf("   plan: %s", describePlan(c.plan))
	}
	return c
}

// noteOverlays keeps track of the scale and the drain that should be in force.
func (c *command) noteOverlays() {
	if c.kind != onCall || c.refusal != "" {
		return
	}
	// A verb that has failed may have been withdrawn.
	status, failed := c.after.group.Status, c.operation.State == resource.OperationStateFailed
	switch {
	case failed:
		c.w.scale, c.w.drained = nil, status.Drained != nil
		if status.Scaled != nil {
			c.w.scale = &status.Scaled.Size
		}
	case c.verb == "scale":
		c.w.scale = new(c.body["size"].(int))
	case c.verb == "unscale":
		c.w.scale, c.w.scaleIsLate = nil, false
	case c.verb == "drain" || c.verb == "undrain":
		c.w.drained = c.verb == "drain"
	}
}
