package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/rollout"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

// previewing serves a command's preview. It differs from the write only in planning the outcome instead of storing it.
func (a *api) previewing(read commandReader) handler {
	return func(w http.ResponseWriter, r *request) error {
		command, err := read(r)
		if err != nil {
			return err
		}
		// A loss is shown rather than refused, so that whoever is asked to allow it can see what it is.
		var before *group.Group
		var outcome group.Outcome
		err = withLooks(r.Context(), func() (err error) {
			before, outcome, err = a.Store.Preview(r.Context(), r.key(), a.deciding(r, command, true))
			return err
		})
		if err != nil {
			return err
		}
		if before != nil {
			w.Header().Set("ETag", before.ETag())
		}
		interference, err := a.interference(r.Context(), before, outcome)
		if err != nil {
			return err
		}
		token := newToken(outcome.Digest())
		var live livePlan
		if outcome.ToPlan != nil {
			if live, err = a.planHeld(r.Context(), outcome.ToPlan, before != nil); err != nil {
				return withToken(err, token)
			}
			token.Ceiling = live.ceiling(token.ID)
		}
		if err := live.refusal(outcome); err != nil {
			return err
		}
		shown := live.show(before, outcome, token, r.flag("allow_data_loss"))
		if lacks := r.whatForceLacks(); lacks != "" && live.waits != nil {
			shown.Warnings = append(shown.Warnings, spec.Finding{Detail: lacks})
		}
		if interference != "" {
			shown.Warnings = slices.Insert(shown.Warnings, 0, spec.Finding{Detail: interference})
		}
		return writeJSON(w, http.StatusOK, shown)
	}
}

func (live livePlan) ceiling(planID uuid.UUID) *plan.Ceiling {
	ceiling := plan.CeilingOf(planID.String(), live.Plan, live.observed)
	ceiling.AllowForAll(live.updatesAll)
	return ceiling
}

func (live livePlan) show(before *group.Group, outcome group.Outcome, token group.Token, allowDataLoss bool) resource.Plan {
	planned, observed := live.Plan, live.observed
	shown := showPlan(outcome, planned, token)
	shown.DownAtOnce, shown.Waits = planned.DownAtOnce(observed.Manager), live.waits
	shown.Changes = append(shown.Changes, imageChanges(before, outcome.ToPlan, planned, observed)...)
	shown.Error = cmp.Or(obstacleTo(before, outcome, planned, allowDataLoss), shown.Error)
	return shown
}

// interference warns of what a command does to the rollout that its group is in. before may be nil.
func (a *api) interference(ctx context.Context, before *group.Group, outcome group.Outcome) (string, error) {
	if before == nil || !before.Membership.Active {
		return "", nil
	}
	open, err := a.Store.RolloutOf(ctx, before.Membership.Rollout, before.UID)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var after *rollout.Group
	if outcome.Save != group.Forget {
		after = rollout.View(outcome.Group, outcome.Group.Pause)
	}
	return open.Interference(rollout.View(before, before.Pause), after), nil
}

// imageChanges allows for groups that are nil.
func imageChanges(before, after *group.Group, planned plan.Plan, observed plan.Observed) []spec.Change {
	if before == nil || after == nil {
		return nil
	}
	// Both have been read as goals before.
	from, _ := before.Goal()
	to, _ := after.Goal()
	return planned.ImageChanges(from, to, observed)
}

// obstacleTo gives what would stop a write before its first action, or nil.
func obstacleTo(before *group.Group, outcome group.Outcome, planned plan.Plan, allowDataLoss bool) *spec.Error {
	if behind := outcome.Group.Behind(); behind != nil && len(planned.Actions) > 0 {
		return behind
	}
	// A command that starts no work leaves that of an earlier one under its own ceiling.
	if excess := cmp.Or(outcome.ToPlan, outcome.Group).Pending.Ceiling.Excess(planned); excess != "" && !outcome.Acts {
		return &spec.Error{Code: plan.CodePlanChanged, Message: "an earlier write stops short of this, because " + excess}
	}
	losses := plan.Grave(lossesOf(outcome, planned))
	// What an earlier command was allowed stands, unless this one gives up more.
	if before != nil && before.Pending.AllowsLoss && !outcome.EditsState && len(before.Unaccepted(planned)) == 0 {
		losses = plan.Grave(outcome.Losses)
	}
	if refusal := group.RefuseLosses(losses); refusal != nil && !allowDataLoss {
		return &spec.Error{Code: refusal.Code, Message: refusal.Message}
	}
	if refusal := outcome.Group.Outage(planned); refusal != nil && planned.Blocked == nil {
		return &spec.Error{Code: refusal.Code, Message: refusal.Message}
	}
	return nil
}

// lossesOf prefers the plan's, which name each VM. To those it adds what the spec gives up and Compute has lost already.
func lossesOf(outcome group.Outcome, planned plan.Plan) []plan.Loss {
	listed := map[spec.Loss]bool{}
	for _, l := range planned.Losses {
		listed[spec.Loss{Kind: l.Kind, Name: l.Name}], listed[spec.Loss{Kind: l.Kind, Name: l.Name, VM: l.VM}] = true, true
	}
	isListed := func(l plan.Loss) bool { return listed[spec.Loss{Kind: l.Kind, Name: l.Name, VM: l.VM}] }
	return slices.Concat(planned.Losses, slices.DeleteFunc(slices.Clone(outcome.Losses), isListed))
}

func newToken(digest string) group.Token { return group.Token{ID: uuid.New(), Digest: digest} }

// withToken lets a caller who goes ahead without Compute's part of a plan still bind the rest.
func withToken(err error, token group.Token) error {
	if unavailable, ok := errors.AsType[*problem](err); ok && unavailable.Code == codeComputeUnavailable {
		unavailable.PlanToken = token.String()
	}
	return err
}

// planLive plans a group against Compute. stored says that a pass may be at work on it.
func (a *api) planLive(ctx context.Context, g *group.Group, stored bool) (plan.Plan, plan.Observed, error) {
	live, err := a.planHeld(ctx, g, stored)
	return live.Plan, live.observed, err
}

// planHeld is planLive that also says what waits.
func (a *api) planHeld(ctx context.Context, g *group.Group, stored bool) (livePlan, error) {
	goal, err := g.Goal()
	if err != nil {
		return livePlan{}, err
	}
	goal.KeptTemplates = a.KeptTemplates
	since := time.Now()
	check := func(observed plan.Observed, planned plan.Plan) (plan.Plan, error) {
		planned, err := a.checkLive(ctx, goal, observed, planned, since)
		if err != nil {
			return planned, computeFailed(err)
		}
		return planned, nil
	}
	// It looks twice before it takes a resource for someone else's, since a pass may have made it after the group was read.
	for again := stored; ; again = false {
		observed, err := a.Observer.Observe(ctx, goal)
		if err != nil {
			return livePlan{}, computeFailed(err)
		}
		planned := plan.Preview(goal, observed)
		if !again || !seemsForeign(goal, observed, planned) {
			if planned, err = check(observed, planned); err != nil {
				return livePlan{}, err
			}
			return a.withHold(ctx, g, goal, livePlan{Plan: planned, observed: observed}, check)
		}
		later, err := a.existingGroup(ctx, g.Key)
		if err != nil {
			return livePlan{}, err
		}
		for _, owned := range later.Progress.Memory.Owned {
			// An insert whose answer is still out is very likely the maker. The pass finds out for certain before it acts.
			if live, found := observed.Find(owned.Ref); found && owned.Insert != nil {
				owned = plan.Owned{Ref: live.Ref, ID: live.ID}
			}
			if owned.ID != goal.Memory.Lookup(owned.Ref).ID {
				goal.Memory = goal.Memory.With(owned)
			}
		}
	}
}

func seemsForeign(goal plan.Goal, observed plan.Observed, planned plan.Plan) bool {
	autoscaler := observed.AutoscalerOf(goal.Key.Manager())
	manager := observed.Manager
	return spec.Value(planned.Blocked).Code == plan.CodeConflict ||
		autoscaler != nil && !goal.Memory.Owns(autoscaler.Identity) ||
		manager != nil && !goal.Memory.Owns(manager.Identity)
}

// checkLive completes a plan as the first pass of a write would.
func (a *api) checkLive(
	ctx context.Context, goal plan.Goal, observed plan.Observed, planned plan.Plan, since time.Time,
) (plan.Plan, error) {
	planned, err := a.Observer.Check(ctx, goal, observed, planned, since)
	if err != nil || !goal.PassesEdits || !planned.Futile(goal) {
		return planned, err
	}
	rest, err := planned.PlanRest(goal, observed, func(goal plan.Goal) (plan.Plan, error) {
		return a.Observer.Check(ctx, goal, observed, plan.Preview(goal, observed), since)
	})
	return *cmp.Or(rest, &planned), err
}

func showPlan(outcome group.Outcome, planned plan.Plan, token group.Token) resource.Plan {
	shown := resource.Plan{
		PlanToken:  token.String(),
		Changes:    append([]spec.Change{}, outcome.Changes...),
		RollbackTo: outcome.RollbackTo,
		Actions:    []resource.Action{},
		Disruption: resource.Disruption(planned.Disruption().String()),
		Drift:      resource.DriftWith(planned.Tolerated, spec.Value(outcome.ToPlan).Status.Drift),
		Warnings:   append([]spec.Finding{}, slices.Concat(outcome.Warnings, planned.Warnings)...),
		Error:      planned.Blocked,
	}
	for _, loss := range lossesOf(outcome, planned) {
		shown.Loses = append(shown.Loses, loss.Loss)
	}
	for _, service := range planned.Unserved {
		shown.Unserved = append(shown.Unserved, service.String())
	}
	for _, service := range planned.Carried {
		shown.ReliesOnPeers = append(shown.ReliesOnPeers, service.String())
	}
	if planned.Waiting != "" {
		shown.Warnings = append(shown.Warnings, spec.Finding{Detail: "more may follow: " + planned.Waiting})
	}
	for _, action := range slices.Concat(planned.Actions, planned.Deferred) {
		shown.Actions = append(shown.Actions, resource.Action{
			Call: action.Call(), Resource: action.Target.String(), Reason: action.Reason, Changes: append([]spec.Change{}, action.Changes...),
			Disruption: resource.Disruption(action.Impact.Disruption.String()), VMs: action.Impact.VMs, Replaces: action.Replaces,
		})
	}
	return shown
}
