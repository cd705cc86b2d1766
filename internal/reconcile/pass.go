package reconcile

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/panics"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

// The reasons, other than Compute's errors, for which a pass stops short.
var (
	errSuperseded   = errors.New("a newer write has taken over")
	errPaused       = errors.New("migd is paused")
	errBraked       = errors.New("the repair waits for the brake")
	errPastLimit    = errors.New("the plan goes further than a person has allowed")
	errStillRunning = errors.New("the GCE operation has not finished")
)

const codeInternal = "internal_error"

// longestLook is how old the read that a change rests on may be when its turn comes. An older one is made again.
const longestLook = 2 * time.Second

// pass is one turn at one group, under a lease.
type pass struct {
	*Reconciler
	passTelemetry
	log   *zap.Logger
	claim *store.Claim
	// group is as it was claimed, but for what the pass has noted of its pending work.
	group *group.Group
	lease *lease
	view  *gce.View

	goal     plan.Goal
	progress group.Progress
	// operation is the open one as last saved, or nil.
	operation *resource.Operation
	// unrecorded are the steps that have ended since the last save. While no operation is open they pile up, and
	// enter the history only if they bring news.
	unrecorded []resource.Step
	warnings   []spec.Finding
	// turnTime is when the pass was allowed its next write. It is zero until then.
	turnTime time.Time

	// observed and plan are from the last observation; observeTime is zero if there was none.
	observed    plan.Observed
	plan        plan.Plan
	observeTime time.Time
	withheld    withheld
	// lateScale ends the status's message.
	lateScale string
	// drift is what the first plan of a repair found.
	drift []spec.Change
	// explained is the drift that this pass has asked Compute about.
	explained []resource.Drift
	// limit is what errPastLimit is about.
	limit *spec.Error
	// searched has the scopes whose GCE operations have been searched for unknown writes. caughtUp says that none is left.
	searched map[string]bool
	caughtUp bool
	// repaired says that the pass has stored a call other than a cleanup.
	repaired bool
	// failedDigest is the action that the pass gave up on.
	failedDigest string
	// unseated says that the pass found no seat for its last wait, or lost it.
	unseated bool
}

func (r *Reconciler) newPass(claim *store.Claim, lease *lease, log *zap.Logger) *pass {
	g := &claim.Claimed.Group
	p := &pass{
		Reconciler: r, log: log, claim: claim, lease: lease, view: r.compute.View(g.Key),
		group: g, progress: g.Progress, operation: claim.Claimed.Operation, searched: map[string]bool{},
	}
	fresh := p.operation != nil && p.operation.State == resource.OperationStatePending
	if fresh && time.Since(p.operation.CreateTime) < longestLook {
		p.view.Since = p.operation.CreateTime
	}
	p.takeOver()
	p.retryCleanups(fresh)
	if fresh {
		p.progress.Failures, p.progress.FailedDigest = 0, ""
		p.progress.Shrinks, p.progress.LastUpdateTime = 0, time.Time{}
		p.progress.UnsteadySince, p.progress.WaitingSince = time.Time{}, time.Time{}
	}
	return p
}

// run has one exit: whatever stops the pass, finish records it, even during shutdown.
func (p *pass) run(life lifetime) store.Next {
	ctx, cancel := context.WithCancel(p.noteStart(p.lease.wanted))
	defer cancel()
	defer context.AfterFunc(life.running, cancel)()
	if !p.claim.Claimed.Urgent {
		ctx = gce.WithPriority(ctx, gce.ForRepair)
	}

	stopped := guard(p.log, func() error { return p.converge(ctx) })
	if ctx.Err() != nil && stopped != nil {
		stopped = ctx.Err()
	}
	defer p.noteEnd(stopped)
	recording, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(life.recording, giveUp)()
	next, err := p.finish(recording, stopped)
	if err != nil {
		p.log.Warn("cannot record the pass; the group is claimed again once its lease has run out", zap.Error(err))
		return store.Next{Rest: true}
	}
	if p.unseated && errors.Is(stopped, errStillRunning) {
		// The watch must not keep the whole pass in memory.
		r, uid, call := p.Reconciler, p.group.UID, p.progress.Call
		go panics.Survive(r.log, func() { r.watch(life.running, uid, call, next.Delay) })
	}
	return next
}

// guard gives a panic in work, or in a goroutine that work has waited for, as a failure that is not tried again at once.
func guard(log *zap.Logger, work func() error) error {
	err := panics.Catch(work)
	if panics.Log(log, err) {
		return &gce.Error{Code: codeInternal, Message: err.Error()}
	}
	return err
}

func (p *pass) converge(ctx context.Context) (err error) {
	if err := p.noteLateScale(ctx); err != nil {
		return err
	}
	if p.goal, err = p.group.Goal(); err != nil {
		return &gce.Error{Code: codeInternal, Message: err.Error()}
	}
	p.goal.KeptTemplates = p.config.KeptTemplates
	sends := map[string]int{}
	// refusals are judged by the next plan: if that has moved on, the world had changed and they no longer matter.
	refusals := map[string]error{}
	if call := p.progress.Call; call != nil {
		if err := p.settle(ctx); isRefusal(err) {
			refusals[call.Digest], sends[call.Digest] = err, 1
		} else if err != nil {
			return err
		}
	}

	if err := p.guardRoll(ctx); err != nil {
		return err
	}
	if err := p.keepAdmitted(ctx); err != nil {
		return err
	}

	var queue []plan.Action
	for {
		// Only an insert may go on what was read before the last write, since it cannot harm what is there.
		if len(queue) == 0 || (queue[0].Verb != plan.Create && !p.view.Fresh(queue[0].Target, p.turnTime.Add(-longestLook))) {
			if len(queue) > 0 {
				p.view.Forget(queue[0].Target)
				// One that the manager has yet to take may have been made anew meanwhile.
				for _, original := range p.goal.Originals {
					p.view.Forget(original.Ref)
				}
			}
			if err := p.replan(ctx); err != nil || len(p.plan.Actions) == 0 {
				return err
			}
			queue = p.plan.Actions
			continue
		}
		action := queue[0]
		digest := action.Digest()
		if err := p.giveUp(action, sends[digest], refusals[digest]); err != nil {
			p.failedDigest = digest
			return err
		}
		if p.turnTime.IsZero() {
			if err := p.noteLastUpdate(ctx, action); err != nil {
				return err
			}
			if err := p.compute.AwaitWriteTurn(ctx, p.goal.Key.Project); err != nil {
				return err
			}
			p.turnTime = time.Now()
			continue
		}
		sends[digest]++
		p.turnTime = time.Time{}
		switch err := p.act(ctx, action); {
		case err == nil:
			queue, refusals[digest] = queue[1:], nil
			if action.Cleanup() && len(queue) > 0 && queue[0].Verb == plan.Create {
				// Room has been made, so the insert starts afresh.
				delete(refusals, queue[0].Digest())
				delete(sends, queue[0].Digest())
			}
		case isRefusal(err):
			queue, refusals[digest] = nil, err
		default:
			return err
		}
	}
}

func (p *pass) replan(ctx context.Context) error {
	began := resource.Now()
	for again := true; again; {
		p.goal.Memory = p.progress.Memory
		observed, err := p.view.Observe(ctx, p.goal)
		if err != nil {
			return err
		}
		p.observed = observed
		if again, err = p.settleInserts(ctx); err != nil {
			return err
		}
	}
	planned, err := p.makePlan(ctx)
	if err == nil {
		planned, err = p.obeyHold(ctx, planned)
	}
	if err != nil {
		return err
	}
	if (len(planned.Actions) > 0 || planned.Blocked != nil || p.withheld.by != nil) && p.view.ForgetBorrowed() {
		return p.replan(ctx)
	}
	p.allowForScale(planned)
	if p.driftStopsEdit(planned) {
		p.goal.Drift = plan.Report
		return p.replan(ctx)
	}
	p.plan, p.observeTime = planned, began
	p.progress.Trials = p.progress.Trials.After(p.observed.Manager)
	p.progress.Memory, p.goal.Images = p.plan.Memory, p.plan.Images
	p.goal.Memory, p.goal.Originals = p.plan.Memory, p.observed.Originals
	firstPlan := p.drift == nil
	if firstPlan {
		p.drift = p.plan.Changes()
	}
	err = p.checkUnknownWrites(ctx)
	// Even after a failure the status shows the drift, which is then no longer new.
	p.findAuthors(ctx, firstPlan)
	if err != nil {
		return err
	}
	if err := p.checkAccounts(ctx); err != nil {
		return err
	}
	return p.checkLimits()
}
