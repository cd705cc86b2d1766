// Package plan turns a spec and an observation into ordered actions, each with its reason and its impact on VMs. It is
// pure, and a preview, a pass and a sweep all call it.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// Codes of what can block a plan.
const (
	CodeConflict        = "conflict"
	CodeUnchangeable    = "unchangeable_field"
	CodeAutoscalerError = "autoscaler_error"
	CodeNotFound        = "not_found"
	CodeCannotPark      = "cannot_park"
	CodeNoSuchInstance  = "no_such_instance"
	CodeWouldLoseNames  = "would_lose_names"
	CodeNotAdmitted     = "not_admitted"
	codeTooManyDown     = "too_many_down"
	codeRefused         = "refused_by_compute"
	codeHasVMs          = "has_vms"
	codeStillStateful   = "still_stateful"
	codeInternal        = "internal_error"
)

// Plan is the way from what Compute has to what the spec says.
type Plan struct {
	Actions []Action
	// Deferred must wait for what Waiting says. A later plan has them among its actions.
	Deferred []Action
	// Blocked says why the spec will not be met even after the actions.
	Blocked *spec.Error
	// Waiting says what Compute must finish before the rest can be planned.
	Waiting  string
	Warnings []spec.Finding
	// Tolerated is what differs from the spec, and is left so: it is not migd's to change, or the drift mode says so.
	Tolerated []spec.Change
	// Losses are the state that the actions give up. Spared is what the repair of some of Tolerated would.
	Losses, Spared []Loss
	// StandIns has, for a template of the spec, the earlier one that the group stays on.
	StandIns map[spec.Ref]Pinned
	// Memory is the goal's memory, brought up to date with the observation.
	Memory Memory
	Images spec.Images
	// Spec is what the actions lead to: the goal's, but for parking, a scale and the drift that is left.
	Spec spec.Spec
	// Unmet is what Compute has yet to take of the goal's edits.
	Unmet []spec.Path
	// Unserved are the backend services that may be left with no VM that serves. Check fills it in.
	Unserved []spec.Ref
	// Carried are those that other backends keep from that.
	Carried []spec.Ref
	// Outage says why an edit with this plan needs force. Doomed says that Check has found what Blocked is about.
	Outage string
	Doomed bool
	// HeldFor is the outage for which a repair has been left undone.
	HeldFor string

	// SetAside says that the plan leaves out edits that are bound to fail.
	SetAside bool
	// AwaitsConfigs says that Waiting is only about VMs that have yet to take up their configs.
	AwaitsConfigs bool

	// crowded says that some configs wait for room in the budget. unlisted says that some have no action yet.
	crowded, unlisted bool
	// leavesTooFew says that a shrink or a removal leaves no more VMs than an earlier update, which goes on, may take down at once.
	leavesTooFew bool
	// handsOver are the services that the group leaves only once it serves in another.
	handsOver []spec.Ref
	// asked are the parts that the plan changes to bring a scale or a drain about, or to end one.
	asked []spec.Path
	// unscaled are the actions by which edits that are older than the group's scale would disturb VMs without it.
	unscaled []Action
	// againstParking is the part of Tolerated that differs from what parking has set. No spec can accept it.
	againstParking []spec.Change
	// refused says that the planner stopped before it could compare anything.
	refused bool
	// stalled are the differences that Blocked is about, where the rest could still be planned.
	stalled []spec.Change
}

// Exhausted reports whether all has been done that can be, though a part of the spec may be blocked.
func (p Plan) Exhausted() bool { return !p.refused && len(p.Actions) == 0 && p.Waiting == "" }

// differences lists all that differs from the spec, whether or not an action can mend it.
func (p Plan) differences() []spec.Change { return slices.Concat(p.Changes(), p.stalled) }

// steps gives the actions, and then those that are deferred.
func (p Plan) steps() []Action { return slices.Concat(p.Actions, p.Deferred) }

// Disruption is the worst that the plan does to any VM.
func (p Plan) Disruption() Disruption {
	worst := Undisturbed
	for _, action := range p.steps() {
		worst = max(worst, action.Impact.Disruption)
	}
	return worst
}

// Changes lists every field that the plan changes, once, from what is live to what is wanted.
func (p Plan) Changes() []spec.Change {
	changes, places := []spec.Change{}, map[string]int{}
	for _, action := range p.Actions {
		for _, change := range action.Changes {
			if earlier, found := places[change.Field]; found {
				changes[earlier].To = change.To
			} else {
				places[change.Field] = len(changes)
				changes = append(changes, change)
			}
		}
	}
	// A field that is changed only on the way, and ends where it started, has not changed.
	return slices.DeleteFunc(changes, func(c spec.Change) bool { return len(spec.Diff("", c.From, c.To)) == 0 })
}

type planner struct {
	Plan
	goal     Goal
	observed Observed
	// scope is for the few differences that no spec could be made to agree with.
	scope scope
	// want is the resolved spec, and full is the same with Compute's defaults.
	want, full spec.Spec

	// The rest is the state that Compute will be in after the actions so far.
	manager *Manager
	members map[string]*Instance
	live    spec.Spec
	size    int
	ports   map[string]int
	// toLeave are the services that the group stays in until it serves in those that it joins.
	toLeave []BackendService
	// configWait is why the next VM cannot take up its config yet.
	configWait string
	// postponed says that further actions are deferred.
	postponed bool
	// drained counts the VMs that a deletion has removed ahead of the manager.
	drained int
	// backlog and stateBacklog are what the VMs have yet to take up of the manager, and of their own configs.
	backlog, stateBacklog update
	// returning counts the named VMs that are leaving and will be made again.
	returning int
	// autoscaled says that an autoscaler is moving the size.
	autoscaled bool
	// onlyKeptDisksDiffer says that the new template holds nothing for the VMs that exist.
	onlyKeptDisksDiffer bool
}

// Make plans one group.
func Make(goal Goal, observed Observed) Plan {
	switch {
	case goal.Deleting:
		return planFor(goal, observed, nil)
	case goal.Errand != nil:
		return planErrand(goal, observed)
	}
	goal.Memory.Removal = ""
	planned := planOverlaid(goal, observed).barringUngatedRoll(goal)
	return withUnkept(withRoll(planned, goal.Roll, observed), goal, observed.Manager)
}

// planOverlaid lays a drain over the plan, if there is one or one is ending.
func planOverlaid(goal Goal, observed Observed) Plan {
	if goal.Drain != nil || goal.Memory.Drained != nil {
		return planDrained(goal, observed)
	}
	return planSized(goal, observed)
}

// planSized does the same for parking or a scale. No group has both.
func planSized(goal Goal, observed Observed) Plan {
	switch {
	case goal.Parked || goal.Memory.Parked != nil:
		return planParked(goal, observed)
	case goal.Scale != nil || goal.Memory.Scaled != nil || goal.Memory.Refill > 0:
		return planScaled(goal, observed)
	}
	return planInMode(goal, observed)
}

// planFor brings Compute into line with the goal's spec as it stands.
func planFor(goal Goal, observed Observed, within scope) Plan {
	if observed.Images != nil {
		goal.Images, goal.Originals = observed.Images, observed.Originals
	}
	p := planner{goal: goal, observed: observed, scope: within}
	p.Plan = Plan{Memory: goal.Memory, Images: goal.Images, Spec: goal.Spec}
	if p.Blocked = undeclaredKind(goal); p.Blocked != nil {
		p.refused = true
		return p.Plan
	}
	p.Memory.Temporary = nil
	p.forgetWhatIsGone()
	if goal.Deleting {
		p.deleteEverything()
	} else {
		p.converge()
	}
	return p.Plan
}

func (p *planner) converge() {
	p.want = p.goal.Spec
	if lingering := p.lingeringState(); len(lingering) > 0 {
		p.want = p.want.AllowingForState(p.goal.Key)
		p.warn("/spec/stateful_config", "the state of "+listed(lingering)+" stays until the VM's next update, "+
			"and until then Compute may treat the group as stateful; "+
			"to take it off at once, name the VM again with remove_state_on_destroy, then remove it")
	}
	p.want = p.want.Resolve(p.goal.Key).Leaving(p.liveSettings())
	if healing := p.want.AutoHealingPolicies; healing != nil && healing.HealthCheck == nil {
		healing.HealthCheck = new(p.goal.HealthCheck().String())
	}
	if !p.refuse() {
		p.makeTemplates()
	}
	if p.refused = p.Blocked != nil; p.refused {
		return
	}
	p.allowForUnevenZones()
	refusedPolicy := p.holdWorkloadPolicy()
	p.full = p.want.WithDefaults(p.goal.Key, p.zoneCount())

	p.beginMove()
	checkWaits := p.checkMustStopHealing()
	if !checkWaits {
		p.writeHealthCheck()
	}
	p.stopAutoscaling()
	p.openManager()
	p.noteGivenUp()
	p.noteSurplus()
	patched := p.wantedManager()
	p.awaitNoVMs(patched)
	p.protectState(patched)
	p.writeInstanceConfigs()
	p.awaitStateless(patched)
	p.patchAtThisSize(patched, "")
	if checkWaits {
		p.writeHealthCheck()
	}
	p.takeBackBrokenVMs()
	p.setNamedPorts()
	p.createNamedVMs()
	p.resize()
	p.startAutoscaling()
	p.patchOnceSized(patched)
	p.attach()
	p.Blocked = cmp.Or(p.Blocked, refusedPolicy)
	p.deleteOwned(healthCheckKind, "the spec no longer has this health check")
	p.deleteSpareTemplates()
	p.endMove()
	p.noteEarlierUpdate()
	p.noteConfigWait()

	leftPending := p.backlog != backlog(p.manager) && !p.onlyKeptDisksDiffer
	if p.goal.Roll == nil && p.live.UpdatePolicy.Type != spec.Proactive && leftPending {
		p.warn(LeavesVMs.Pointer, LeavesVMs.Detail)
	}
}

// LeavesVMs warns of a change that Compute does not bring to running VMs.
var LeavesVMs = spec.Finding{
	Pointer: "/spec/update_policy",
	Detail:  "the update policy is OPPORTUNISTIC, so running VMs keep what they have until they are replaced; apply-updates rolls them",
}

// refuse blocks the whole plan if the group cannot become what the spec says without harm to it or to someone else.
func (p *planner) refuse() bool {
	for _, ref := range p.goal.wanted() {
		k := *kindOf(ref)
		if live, found := p.observed.Find(ref); found && !p.Memory.Owns(live) && !k.dispensable {
			p.conflict(k, live)
			return true
		}
	}
	if m := p.observed.Manager; m != nil {
		p.Memory.Fixed = m.Fixed()
		if faults := p.want.Unchangeable(m.Fixed()); len(faults) > 0 {
			p.block(CodeUnchangeable, faults[0].Detail)
		}
	}
	return p.Blocked != nil
}

func (p *planner) conflict(k kind, live Identity) {
	p.stalled = append(p.stalled, spec.Change{Field: k.field, From: live.Ref.Name})
	const message = "%s (id %s) exists and migd did not make it for this group, so it is left alone; %s"
	p.block(CodeConflict, fmt.Sprintf(message, live.Ref, live.ID, k.advice))
}

func (p *planner) block(code, message string) { p.Blocked = &spec.Error{Code: code, Message: message} }

func (p *planner) add(action Action) {
	action.Provokes, action.Detaches = p.provokedBy(action), p.detaches(action)
	if p.postponed {
		p.Deferred = append(p.Deferred, action)
	} else {
		p.Actions = append(p.Actions, action)
	}
}

// postpone defers all that is planned from here on.
func (p *planner) postpone(until string) { p.Waiting, p.postponed = until, true }

func (p *planner) warn(pointer, detail string) {
	p.Warnings = append(p.Warnings, spec.Finding{Pointer: pointer, Detail: detail})
}
