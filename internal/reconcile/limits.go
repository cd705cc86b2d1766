package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/spec"
)

// maxSends is how often one pass sends the same write. If it is still needed then, it does not stick.
const maxSends = 3

// maxShrinks is how often VMs are removed without the size coming right, over any number of passes. Each deleteInstances
// names other VMs, so without this a disagreement with Compute about the size could delete VMs without end.
const maxShrinks = 8

// checkLimits stops a new plan that goes further than a person has allowed, or than migd may go unasked.
func (p *pass) checkLimits() error {
	if p.plan.Waiting == "" && !slices.ContainsFunc(p.plan.Actions, shrinks) {
		p.progress.Shrinks = 0
	}
	if p.limit = p.limitPassed(); p.limit != nil {
		return errPastLimit
	}
	if !p.byCaller() && isHarmfulRepair(p.group, p.plan) && p.group.Brake != group.BrakeCleared {
		return errBraked
	}
	return nil
}

func (p *pass) limitPassed() *spec.Error {
	if behind := p.progress.Behind(); behind != nil && len(p.plan.Actions)+len(p.plan.Spared) > 0 {
		return behind
	}
	if len(p.plan.Actions) == 0 {
		return nil
	}
	if excess := p.group.Pending.Ceiling.Excess(p.plan.WithWholeRoll(p.goal.Roll, p.observed.Manager)); excess != "" {
		return &spec.Error{Code: plan.CodePlanChanged, Message: "migd has stopped, because " + excess +
			". To go on, look at a new plan and give the command again, or reconcile"}
	}
	if refusal := p.group.Outage(p.plan); refusal != nil {
		return &spec.Error{Code: refusal.Code, Message: "migd has stopped, because " + refusal.Message}
	}
	if losses := p.group.Unaccepted(p.plan); len(losses) > 0 {
		return &spec.Error{Code: plan.CodeWouldLoseData, Message: "migd has stopped, because going on would " + plan.InWords(losses) +
			". If that is meant, give the command again, or reconcile, with allow_data_loss"}
	}
	return nil
}

// checkAccounts makes the checks that a write had to leave, because Compute did not have a template or did not answer.
func (p *pass) checkAccounts(ctx context.Context) error {
	if len(p.plan.Actions) == 0 || p.goal.Deleting {
		return nil
	}
	for _, u := range p.group.UncheckedIn(p.plan) {
		accounts, err := p.compute.ServiceAccounts(ctx, u.Template)
		switch forbidden := group.ForbiddenAccount(u.Actor, u.Allowed, accounts); {
		case err != nil:
			return err
		case accounts == nil:
			return &gce.Error{Class: gce.Terminal, Code: plan.CodeNotFound, Message: "the template " + u.Template.String() + " was not found"}
		case forbidden != "":
			return &gce.Error{Class: gce.Terminal, Code: group.CodeOutOfReach, Message: forbidden}
		}
	}
	return nil
}

// isHarmfulRepair reports whether a plan would remove or restart VMs for something that no caller has asked for.
func isHarmfulRepair(g *group.Group, planned plan.Plan) bool {
	pending := g.Pending
	asked := g.Deleting || g.Status.AppliedGeneration == 0 || pending.Parking || pending.Repair || pending.Roll != nil
	return !asked && planned.HarmsBeyond(pending.Edited)
}

func shrinks(action plan.Action) bool { return removedBy(action) > 0 }

func removedBy(action plan.Action) int {
	if action.Impact.Disruption != plan.Removed {
		return 0
	}
	return action.Impact.VMs - action.Replaces
}

// countRemoval is for a call that Compute has taken.
func (p *pass) countRemoval(call *group.Call) {
	if call.Removes == 0 {
		return
	}
	p.progress.Shrinks++
	if pending := &p.group.Pending; call.PlanID == planID(p.group) {
		pending.Ceiling = pending.Ceiling.AfterRemoving(call.Removes)
	}
}

// noteUpdated is for a call that Compute has taken, or may have.
func (p *pass) noteUpdated(call *group.Call) {
	if call.Verb != plan.ApplyUpdates {
		return
	}
	sent := slices.IndexFunc(p.plan.Actions, func(a plan.Action) bool { return appliesConfigs(a) && a.Digest() == call.Digest })
	if sent < 0 {
		return
	}
	if p.progress.Updated == nil {
		p.progress.Updated = map[string]bool{}
	}
	for _, vm := range p.plan.Actions[sent].Instances {
		p.progress.Updated[vm.Name] = true
	}
}

func appliesConfigs(action plan.Action) bool {
	return action.Verb == plan.ApplyUpdates && !action.Rolls
}

// updatesAgain reports whether an action has a VM whose config did not stick. It would join each later batch, whose digest
// is new, and could be restarted every time.
func (p *pass) updatesAgain(action plan.Action) bool {
	return appliesConfigs(action) && slices.ContainsFunc(action.Instances, func(vm plan.Member) bool { return p.progress.Updated[vm.Name] })
}

func planID(g *group.Group) string { return spec.Value(g.Pending.Ceiling).PlanID }

// isRefusal reports whether Compute said no to a write in a way that a change in the world could explain.
func isRefusal(err error) bool {
	refused, ok := errors.AsType[refusal](err)
	return ok && (refused.cause.Class != gce.Retryable || refused.cause.Code == gce.CodeConditionNotMet)
}

// mayNeedReplacement tells a batch that may not replace its VMs, while some have yet to get the group's template.
func (p *pass) mayNeedReplacement(action plan.Action) bool {
	return action.Rolls && spec.Value(action.Limits.MostDisruptiveAction) != spec.Replace && !p.observed.Manager.VersionReached
}

// giveUp decides about an action that may have been sent before.
func (p *pass) giveUp(action plan.Action, sends int, refused error) error {
	failure, _ := errors.AsType[*gce.Error](refused)
	limit := maxSends
	// Applying a config may restart its VM, and a retry of a known failure is only a look at whether it has passed.
	if action.Verb == plan.ApplyUpdates || action.Digest() == p.group.Progress.FailedDigest && p.operation == nil {
		limit = 1
	}
	didNotStick := &gce.Error{Code: "change_did_not_stick"}
	// A 412 gets a few tries, since a read may lag. No read goes into an insert.
	unmet := failure != nil && failure.Code == gce.CodeConditionNotMet
	switch {
	case unmet && (action.Verb == plan.Create || sends >= maxSends && !p.view.Contended(action)):
		// Nobody else is writing, so it is a rule, such as an organization policy.
		return &gce.Error{Code: gce.CodeRefused, Message: failure.Message}
	case failure != nil && p.goal.TemplatesFull:
		return withNoRoomForTemplates(failure)
	case failure != nil && failure.Code == gce.CodeRefused && p.mayNeedReplacement(action):
		return &gce.Error{Code: failure.Code, Message: "Compute refused to roll these VMs. Some have a new template pending, which may need " +
			"more than this roll allows; replace or apply-updates brings them up to date. Compute says: " + failure.Message}
	case failure != nil && (!unmet || sends >= maxSends):
		return failure
	case shrinks(action) && p.progress.Shrinks >= maxShrinks:
		didNotStick.Message = fmt.Sprintf("VMs have been removed from %s %d times, and still: %s. "+
			"migd removes no more until a reconcile or an edit", action.Target.Name, maxShrinks, action.Reason)
	case failure == nil && sends >= limit, p.updatesAgain(action):
		didNotStick.Message = fmt.Sprintf("Compute took %s on %s, and still: %s", action.Call(), action.Target.Name, action.Reason)
	default:
		return nil
	}
	return didNotStick
}
