package reconcile

import (
	"fmt"
	"time"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

// actor is migd's own name in the history.
const actor = "migd"

// recordIntent stores a call before it is sent. It is the last point at which a newer write or a pause stops it.
func (p *pass) recordIntent(call *store.Call) error {
	before, operation := p.progress, p.operation
	p.progress.Call = call
	p.changeOwned(func(owned *plan.Owned) {
		owned.Insert = &plan.Insert{RequestID: call.Step.RequestID, SendTime: call.Step.StartTime}
	})
	err := p.save(func(l *store.Leased) error {
		switch {
		case p.superseded(l):
			return errSuperseded
		case l.Paused != nil:
			return errPaused
		case l.Operation == nil && call.Digest == p.progress.FailedDigest:
			// Another try at what has failed before changes neither history nor status, unless it goes otherwise.
			return nil
		}
		operation = p.openOperation(l)
		operation.Record(call.Step, true)
		operation.Warn(p.plan.Warnings...)
		p.describe(l.Group, working("applying", fmt.Sprintf("Calling %s on %s: %s.", call.Step.Call, call.Target.Name, call.Step.Reason)))
		return nil
	})
	if err != nil {
		p.progress = before
		return err
	}
	if operation != nil {
		p.operation, p.unrecorded = operation, nil
	}
	return nil
}

// recordStep stores how the open call stands. It does so even after a newer write, whose operation inherits the step.
func (p *pass) recordStep(warnings []spec.Finding) error {
	step := p.progress.Call.Step
	ended := step.State != resource.StepStateRunning
	call := p.progress.Call
	if ended {
		p.progress.Call = nil
	}
	recorded := false
	err := p.save(func(l *store.Leased) error {
		if recorded = l.Operation != nil; recorded {
			l.Operation.Record(step, false)
			l.Operation.Warn(warnings...)
		}
		return nil
	})
	if err != nil {
		// The call stays open until its end is in the history.
		call.Step.State, call.Step.EndTime, p.progress.Call = resource.StepStateRunning, nil, call
	} else if ended && !recorded {
		p.unrecorded = append(p.unrecorded, step)
	}
	return err
}

func (p *pass) save(change func(*store.Leased) error) error {
	asked := time.Now()
	err := p.store.Save(p.lease.ctx, p.lease.Lease, p.config.LeaseTime, func(l *store.Leased) error {
		l.Group.Progress = p.progress
		return change(l)
	})
	if err == nil {
		p.lease.extend(asked.Add(p.config.LeaseTime))
	}
	return err
}

// superseded reports whether a caller has written since the claim, so that this pass speaks of the past.
func (p *pass) superseded(l *store.Leased) bool {
	return l.Group.Generation != p.claim.Group.Generation || spec.Value(l.Operation).ID != spec.Value(p.operation).ID
}

// openOperation gives the operation that this pass works for, and starts one in migd's name if there is none.
func (p *pass) openOperation(l *store.Leased) *resource.Operation {
	if l.Operation == nil {
		kind, reason := resource.OperationKindRepair, "Compute was changed outside migd"
		if !l.Group.Applied() {
			reason = "trying again after a failure"
		}
		if l.Group.Deleting {
			kind = resource.OperationKindDelete
		}
		l.Operation = l.Group.NewOperation(kind, store.Caller{Actor: actor, Reason: reason}, p.drift)
		for _, step := range p.unrecorded {
			l.Operation.Record(step, true)
		}
	}
	if l.Operation.Kind == resource.OperationKindReconcile && len(l.Operation.Changes) == 0 && p.drift != nil {
		l.Operation.Changes = p.drift
	}
	l.Operation.State = resource.OperationStateRunning
	return l.Operation
}
