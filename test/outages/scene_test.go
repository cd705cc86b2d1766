package outages

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

const (
	// longPoll is how long one request waits for an operation or a rollout.
	longPoll = 2 * time.Second
	// stuckAfter is how long nothing must happen before work that has a reason to wait is taken to be stuck. It is
	// longer than the timeouts of rolls and rollouts.
	stuckAfter = 6 * time.Second
	// patience is the same for work that has no such reason, and is only reached by a history that fails.
	patience = 60 * time.Second
	// lookInterval paces the looks at migd while it has work that cannot be waited for.
	lookInterval = 300 * time.Millisecond
)

// scene is how things stand between two moves.
type scene struct {
	vms  []gcesim.VM
	live live
	// group is nil once it has been deleted, and rollout if there has been none.
	group   *resource.Group
	rollout *resource.Rollout
	// spec is the group's, as JSON.
	spec migdtest.Object
	// owesWrites says that migd has work left which it cannot finish, and may try again at any time.
	owesWrites bool
}

// awaitRest waits until neither migd nor Compute has anything left to do, or what is left is stuck.
func (w *world) awaitRest() scene {
	lastChange, looks := time.Now(), time.NewTicker(lookInterval)
	defer looks.Stop()
	for ; ; <-looks.C {
		writes := w.acceptedWrites()
		isStill := func() bool { return w.sim.StillFor(w.Project, time.Minute) }
		if !isStill() {
			w.H.Eventually("Compute to come to rest", isStill)
			lastChange = time.Now()
		}
		s := w.look()
		switch idle := time.Since(lastChange); {
		case w.acceptedWrites() != writes || !isStill():
			lastChange = time.Now()
		case w.hasTooManyCanaries(s):
			if idle > patience {
				w.breaks("a canary stays within its share", s.String())
			}
		case !s.owesWrites:
			// A repair beside an edit that is stuck comes with the edit's next try, which no plan shows.
			s.owesWrites = w.meddled && s.group != nil && s.group.Status.Phase == resource.PhaseFailed
			return s
		case idle > stuckAfter && w.hasReasonToWait(s):
			w.reached[workGotStuck] = true
			return s
		case idle > patience:
			w.breaks("work ends unless something is in its way", s.String())
		}
	}
}

func (w *world) acceptedWrites() (count int) {
	for _, call := range w.stage.writesIn(w.Project) {
		if call.wasAccepted() {
			count++
		}
	}
	return count
}

// hasReasonToWait is false for what only a slow machine holds up: a write that no pass has seen, and a rollout, which has
// deadlines of its own.
func (w *world) hasReasonToWait(s scene) bool {
	unseen := s.group != nil && s.group.Status.ObservedGeneration < s.group.Generation || w.hasYetToWake(s)
	// A group that has lost its VMs is not given the change untried, and that wait has no deadline. The rollout must say so.
	awaitsVMs := len(s.vms) == 0 && s.rolloutIsMoving() &&
		(strings.Contains(s.rollout.Message, "It waits until it has some") || strings.Contains(s.rollout.Message, "It waits for them"))
	if !s.isPaused() && (unseen || s.rolloutIsMoving() && !awaitsVMs) {
		return false
	}
	isBad := func(vm gcesim.VM) bool { return !vm.Serving || slices.Contains(badImages, vm.Image) }
	// A deletion that has stopped short of data keeps its phase.
	needsPerson := s.group != nil && (s.group.Status.Phase == resource.PhaseFailed || s.group.Status.Reason == "would_lose_data")
	return w.meddled || len(s.vms) == 0 || slices.ContainsFunc(s.vms, isBad) || s.isPaused() || needsPerson
}

// look waits a little for work that is under way, and asks no more than it needs to find some.
func (w *world) look() (s scene) {
	s.rollout = w.now.rollout
	if w.rollout != "" && (s.rollout == nil || s.rollout.EndTime == nil) {
		answer := w.H.Do(http.MethodGet, w.rollout+"?wait="+longPoll.String(), "")
		s.rollout = new(migdtest.Decode[resource.Rollout](answer, http.StatusOK))
	}
	// This comes first, so that the group is read as an operation that has just ended left it.
	open := w.openOperation()
	if open != nil && open.HeldBy != "" && w.hold != "" {
		open = nil
	}
	if answer := w.Do(http.MethodGet, "", ""); answer.Status != http.StatusNotFound {
		s.group = new(migdtest.Decode[resource.Group](answer, http.StatusOK))
		s.spec, _ = migdtest.Decode[object](answer, http.StatusOK)["spec"].(object)
		s.owesWrites = s.group.Status.ObservedGeneration < s.group.Generation || w.hasYetToWake(s) ||
			s.rolloutIsMoving() && (w.hold == "" || s.rollout.Waits == nil) ||
			!s.isPaused() && (open != nil || w.plansWrites(s.group.Status))
	}
	if open != nil && !s.isPaused() {
		w.operation(open, longPoll)
	}
	s.vms = w.sim.VMs(w.ManagerPath())
	return s
}

// hasYetToWake holds from an opening until migd has seen it.
func (w *world) hasYetToWake(s scene) bool {
	return w.hold == "" && s.group != nil && s.group.Status.Waits != nil
}

func (w *world) openOperation() *resource.Operation {
	for _, state := range []string{"pending", "running"} {
		answer := w.Do(http.MethodGet, "/operations?state="+state, "")
		if list := migdtest.Decode[resource.OperationList](answer, http.StatusOK); len(list.Operations) > 0 {
			return &list.Operations[0]
		}
	}
	return nil
}

// operation reads one again, once it has ended or the wait is over.
func (w *world) operation(op *resource.Operation, wait time.Duration) *resource.Operation {
	answer := w.H.Do(http.MethodGet, "/v1/operations/"+op.ID.String()+"?wait="+wait.String(), "")
	return new(migdtest.Decode[resource.Operation](answer, http.StatusOK))
}

// plansWrites finds the repairs that migd has not noticed the need for yet, and the failed writes that it will try again.
func (w *world) plansWrites(status resource.Status) bool {
	answer := w.Do(http.MethodPost, "/plan", "")
	if answer.Status != http.StatusOK {
		return true
	}
	plan := migdtest.Decode[resource.Plan](answer, http.StatusOK)
	if plan.Waits != nil {
		// The status says so too once a pass has done all that may go ahead.
		return status.Waits == nil || strings.Contains(text(plan.Warnings), "goes ahead at once")
	}
	// A plan with an error does not say which of its actions are repairs, which go ahead beside the edit that is stuck.
	return len(plan.Actions) > 0 && (plan.Error == nil || w.mayNeedRepair)
}

func (s scene) isPaused() bool { return s.group != nil && s.group.Status.Paused != nil }

func (s scene) rolloutIsMoving() bool {
	moving := []resource.RolloutState{resource.RolloutStateRunning, resource.RolloutStateRollingBack, resource.RolloutStateAborting}
	if s.rollout == nil {
		return false
	}
	// An edit that fails ends the wait of a group that has begun, as soon as the rollout has seen it.
	hasBegun := s.member().State != resource.RolloutGroupStatePending
	aboutToFail := s.rollout.State == resource.RolloutStateAwaitingApproval && hasBegun && s.group != nil &&
		s.group.Status.Phase == resource.PhaseFailed && s.group.Status.AppliedGeneration != s.group.Generation
	return aboutToFail || slices.Contains(moving, s.rollout.State)
}

// member is the group's part in the newest rollout.
func (s scene) member() (g resource.RolloutGroup) {
	if s.rollout != nil && len(s.rollout.Groups) > 0 {
		g = s.rollout.Groups[0]
	}
	return g
}

// images are those that the spec's templates have become.
func (s scene) images() (images []string) {
	if template, _ := s.spec["instance_template"].(string); path.Base(template) == original {
		images = append(images, originalImage)
	}
	if s.group != nil {
		for _, t := range s.group.Status.Templates {
			images = append(images, path.Base(t.Image))
		}
	}
	return images
}

func (s scene) vmsOn(image string) (count int) {
	for _, vm := range s.vms {
		if vm.Image == image {
			count++
		}
	}
	return count
}

func (s scene) hasVM(name string) bool {
	return slices.ContainsFunc(s.vms, func(vm gcesim.VM) bool { return vm.Name == name })
}

func (s scene) services() (names []string) {
	for _, backend := range s.spec.List("backends") {
		names = append(names, path.Base(backend["service"].(string)))
	}
	return names
}

func (s scene) isStateful() bool {
	return s.spec["stateful_disks"] != nil || s.spec.At("stateful_config.node-0") != nil
}

// budget is the spec's max_unavailable, if it states one.
func (s scene) budget() (vms int, stated bool) {
	fixed, stated := s.spec.At("update_policy.max_unavailable.fixed").(float64)
	return int(fixed), stated
}

// size leaves out the VMs of a surge. It takes the lesser of two counts, since a status may be older than a change of load.
func (s scene) size() int {
	if s.group == nil || s.group.Status.GroupManager == nil {
		return 0
	}
	return min(len(s.vms), s.group.Status.GroupManager.TargetSize)
}

// follows reports whether the group is as its manifest made it, with no rollout or rollback since.
func (s scene) follows(m manifest) bool {
	return s.rollout == nil && text(s.spec) == text(m.body()["spec"])
}
