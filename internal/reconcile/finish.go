package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

// outcome is how a pass ended.
type outcome struct {
	verdict
	next store.Next
	// applied says that Compute has taken the whole generation.
	applied bool
	// awaitsVMs says that the next pass is due only to see how the VMs are getting on.
	awaitsVMs bool
	// end is the state that ends the open operation. Empty leaves it open.
	end     resource.OperationState
	failure *spec.Error
}

// finish records the pass and gives up the lease. stopped is why it stopped short, if it did.
func (p *pass) finish(ctx context.Context, stopped error) (store.Next, error) {
	var ended *resource.Operation
	var awaitsVMs bool
	progress := p.progress
	next, err := p.store.Release(ctx, p.claim, func(l *store.Leased) store.Next {
		ended, awaitsVMs, p.progress = nil, false, progress
		p.catchUp(l)
		p.recordOpenCall(l)
		_, fromCompute := errors.AsType[*gce.Error](stopped)
		concluded := stopped == nil || fromCompute || slices.Contains([]error{errPaused, errBraked, errPastLimit, errStillRunning}, stopped)
		if p.superseded(l) || !concluded {
			// What was learnt about Compute is still true. The rest is for the next pass to say.
			if p.superseded(l) || errors.Is(stopped, context.Canceled) {
				return store.Next{}
			}
			p.log.Warn("the pass was cut short", zap.Error(stopped))
			return store.Next{Delay: p.config.RetryDelay}
		}
		out := p.conclude(stopped, l)
		p.record(l, out, stopped)
		// What was asked for may have kept the pass from repairs that are due, or have failed a group that is well.
		withdrawn := p.goal.Roll != nil || p.group.Pending.Passage != nil || p.plan.SetAside && p.goal.PassesEdits ||
			p.goal.Parked && l.Group.Park == nil || p.goal.Deleting && !l.Group.Deleting || p.goal.Errand != nil
		if out.end != "" && (withdrawn || out.applied && p.group.Pending.Any() && len(p.plan.Tolerated) > 0) {
			out.next = store.Next{}
		}
		if l.Operation != nil && l.Operation.Ended() {
			ended = l.Operation
		}
		awaitsVMs = out.awaitsVMs
		return out.next
	})
	if ended != nil && err == nil {
		p.noteOperationEnd(ended)
	}
	if awaitsVMs && err == nil && next.Delay > 0 {
		p.handOver(next.Delay)
	}
	return next, err
}

func (p *pass) record(l *store.Leased, out outcome, stopped error) {
	g := &l.Group
	if l.Operation != nil || p.bringsNews(out) {
		operation := p.openOperation(l)
		operation.Warn(p.plan.Warnings...)
		p.noteHold(operation)
		if out.end == resource.OperationStateSucceeded && out.phase == resource.PhaseDegraded {
			operation.Warn(spec.Finding{Detail: "the group is degraded: " + out.message})
		}
		if out.end != "" {
			operation.End(out.end, out.failure, resource.Now())
			p.progress.WaitingSince = time.Time{}
		}
	}
	g.Pending = p.stillPending(out, stopped)
	out.message += p.settleErrand(l, out, stopped)
	// A park that is refused before it has begun must not lie in wait until its obstacle has gone.
	if spec.Value(out.failure).Code == plan.CodeCannotPark && p.progress.Memory.Parked == nil {
		g.Park, g.Pending.Parking = nil, false
	}
	refused := out.failure != nil && (p.plan.Doomed || out.failure.Code == plan.CodePlanChanged)
	if g.Deleting && refused && p.byCaller() && len(l.Operation.Steps) == 0 {
		g.CallOffDeletion()
	}
	if out.end != "" {
		p.progress.Memory.Temporary = nil
	}
	if out.applied {
		g.Status.AppliedGeneration, g.Retired = g.Generation, spec.Retired{}
		p.progress.FailedDigest, p.progress.Unanswered = "", nil
		p.progress.LastUpdateTime = time.Time{}
	} else if out.end == resource.OperationStateFailed && p.failedDigest != "" {
		p.progress.FailedDigest = p.failedDigest
	}
	p.describe(g, out.verdict)
	g.Progress = p.progress
	if snapshot, whole := p.view.Snapshot(); whole && !p.observeTime.IsZero() {
		if m := p.observed.Manager; m != nil && (m.Detailed || m.HidesFailures() || p.observed.InService() || p.hasCleanupsLeft()) {
			snapshot.DetailTime = p.observeTime
		}
		g.Snapshot = snapshot
	}
	switch {
	// A repair that waits for a window asks now, so that the brake has seen them all by the time that it opens.
	case errors.Is(stopped, errBraked), p.withheld.RepairWaits && !p.byCaller() && isHarmfulRepair(g, p.withheld.whole):
		if g.Brake == group.BrakeOff {
			g.Brake = group.BrakeAsked
		}
	case !p.observeTime.IsZero() && !isHarmfulRepair(g, p.plan):
		g.Brake = group.BrakeOff
	}
}

// stillPending drops each wish as soon as it is met. One that stayed would undo what is done by hand later, with no brake.
func (p *pass) stillPending(out outcome, stopped error) group.Pending {
	pending := p.group.Pending
	if out.end != "" {
		pending = pending.AfterOperation()
		pending.Waiver = ""
	}
	if p.observeTime.IsZero() {
		return pending
	}
	pending.Edited = spec.Union(p.plan.Unmet, p.group.HeldBack())
	pending.CatchUp = pending.CatchUp && !p.caughtUp
	if out.applied {
		pending.Edited, pending.Ceiling = nil, nil
		pending.AllowsLoss, pending.LossCeiling = false, nil
		pending.Unchecked, pending.Guarded = nil, false
	}
	pending.Unheld = pending.StillUnheld()
	// A roll begins only once all else has been done.
	if stopped == nil && (p.plan.Exhausted() || p.plan.Memory.Rolling != nil) {
		pending.Repair, pending.Parking = false, pending.Parking && p.withheld.WishWaits
	}
	return pending
}

// bringsNews reports whether a pass with no open operation did anything that the history lacks.
func (p *pass) bringsNews(out outcome) bool {
	if out.next.Gone {
		return true
	}
	sameFailure := out.end == resource.OperationStateFailed && p.failedDigest == p.progress.FailedDigest
	return !sameFailure && slices.ContainsFunc(p.unrecorded, func(s resource.Step) bool { return s.State == resource.StepStateSucceeded })
}

func (p *pass) conclude(stopped error, l *store.Leased) outcome {
	if failure, failed := errors.AsType[*gce.Error](stopped); failed {
		return p.failed(failure)
	}
	if stopped == nil && p.plan.Blocked != nil {
		out := p.failed(&gce.Error{Class: gce.Terminal, Code: p.plan.Blocked.Code, Message: p.plan.Blocked.Message})
		out.failure.Policy = p.plan.Blocked.Policy
		return out
	}
	// A paused group waits instead, since whoever resumes it is shown a new plan.
	if errors.Is(stopped, errPastLimit) && !p.isPaused(l) {
		return p.failed(&gce.Error{Class: gce.Terminal, Code: p.limit.Code, Message: p.limit.Message})
	}
	p.progress.Failures = 0
	// Whoever ends a pause or releases the brake wakes the group. The delay only covers a wake-up that went astray.
	later := store.Next{Delay: jitter(p.config.detailInterval())}
	switch {
	case errors.Is(stopped, errStillRunning):
		return outcome{verdict: awaiting(p.progress.Call), next: store.Next{Delay: p.waitAgainDelay()}}
	case stopped != nil && l.Paused != nil:
		return outcome{verdict: p.paused(*l.Paused), next: later}
	case errors.Is(stopped, errPaused):
		return outcome{verdict: working("applying", "The pause has ended.")}
	case errors.Is(stopped, errBraked):
		return outcome{verdict: p.braked(l.Group.Brake, p.plan.Disruption()), next: later}
	case p.plan.Waiting != "" && p.goal.Roll != nil:
		return p.wait(outcome{verdict: working("rolling", sentence(p.plan.Waiting))}, p.goal.Spec.WaitTime(), 0)
	case p.plan.Waiting != "":
		return p.wait(outcome{verdict: p.waiting()}, spec.DefaultWaitTime, 0)
	case p.withheld.by != nil:
		return p.awaitOpening(l.Group.Brake)
	case p.goal.Deleting:
		return outcome{end: resource.OperationStateSucceeded, next: store.Next{Gone: true}}
	}
	return p.converged()
}

// waiting blames the VMs that are unwell, if configs wait behind them.
func (p *pass) waiting() verdict {
	if p.plan.AwaitsConfigs && p.observed.Manager != nil {
		p.noteUnsteady()
		if v := p.assess().verdict; v.phase == resource.PhaseDegraded {
			v.message += " " + sentence(p.plan.Waiting) + " If the template is at fault, rollback mends them, or a new one and apply-updates."
			return v
		}
	}
	return working("waiting_for_compute", sentence(p.plan.Waiting))
}

func (p *pass) failed(failure *gce.Error) outcome {
	p.progress.Failures++
	if failure.Class != gce.Terminal {
		message := sentence(failure.Message) + " migd keeps trying."
		return outcome{verdict: working(failure.Code, message), next: store.Next{Delay: p.config.retryDelay(p.progress.Failures)}}
	}
	return outcome{
		verdict: verdict{resource.PhaseFailed, failure.Code, sentence(failure.Message)},
		end:     resource.OperationStateFailed, failure: errorOf(failure),
		next: store.Next{Delay: p.config.terminalDelay(p.progress.Failures)},
	}
}

// settled is the outcome of a pass that has nothing left to write, for an operation that does not wait for the VMs.
func (p *pass) settled() (outcome, health) {
	p.noteUnsteady()
	health := p.assess()
	out := outcome{verdict: health.verdict, end: resource.OperationStateSucceeded, next: store.Next{Rest: true}}
	out.applied = len(p.group.HeldBack()) == 0 && !p.plan.SetAside
	if health.steady {
		p.progress.UnsteadySince = time.Time{}
	} else {
		out.next, out.awaitsVMs = store.Next{Delay: max(p.ownLookDelay(), p.unsteadyDelay())}, true
	}
	return out, health
}

// converged concludes a pass after which Compute matches the spec. What is left is the VMs.
func (p *pass) converged() outcome {
	out, health := p.settled()

	wait := spec.Value(p.goal.Spec.WaitForInstances)
	waits := wait.Enabled && slices.Contains(kindsThatWait, spec.Value(p.operation).Kind)
	if !waits || health.steady && (health.upToDate || spec.Value(wait.Status) != spec.Updated) {
		return out
	}
	return p.wait(out, p.goal.Spec.WaitTime(), p.ownLookDelay())
}

// unsteadyDelay is short for a rollout that waits for a load balancer, since only a pass can see what that says.
func (p *pass) unsteadyDelay() time.Duration {
	elapsed := time.Since(p.progress.UnsteadySince)
	if p.goal.InRollout && p.observed.Manager.Stable {
		return p.config.pollDelay(elapsed / 4)
	}
	return p.config.pollDelay(2 * elapsed)
}

// kindsThatWait are the operations that wait_for_instances is about.
var kindsThatWait = []resource.OperationKind{
	resource.OperationKindCreate, resource.OperationKindUpdate, resource.OperationKindRollback, resource.OperationKindUnpark,
}

// wait keeps the operation open, up to a deadline. It takes up nothing: each look is a pass of its own, no sooner
// than least after this one.
func (p *pass) wait(out outcome, timeout, least time.Duration) outcome {
	if p.progress.WaitingSince.IsZero() {
		p.progress.WaitingSince = resource.Now()
	}
	left := timeout - time.Since(p.progress.WaitingSince)
	// Someone is waiting, so the looks are closer together than those that only keep the status true.
	out.next = store.Next{Delay: max(least, p.config.pollDelay(time.Since(p.progress.WaitingSince)/4))}
	out.end, out.awaitsVMs = "", true
	if left > 0 {
		out.next.Delay = min(out.next.Delay, left)
		return out
	}
	out.end = resource.OperationStateFailed
	out.failure = &spec.Error{Code: "wait_timed_out", Message: fmt.Sprintf("Gave up waiting after %s. %s", timeout, out.message)}
	return out
}
