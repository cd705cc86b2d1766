package reconcile

import (
	"context"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/group"
)

// A pass that waits for a GCE operation gives up its slot, and takes one of the replica's seats instead. Those bound the
// memory and the connections that waiting takes. If all are taken, a new operation gets the oldest one's.
// A pass that has no seat hands its group back.
//
// The replica then watches that operation, and wakes the group at its end. A pass for each look would fill the queue that
// new changes wait in. A watch is not stored: the group is also due by itself, so one that is lost costs only time.

// parallelAsks bounds the calls that all watches make at once.
const parallelAsks = 32

// waitFor gives the open call's GCE operation, which may not have finished.
func (p *pass) waitFor(ctx context.Context, name string) (gce.Operation, error) {
	call := p.progress.Call
	ctx = p.priorityOf(ctx, call)
	sitting, unseat := context.WithCancel(ctx)
	defer unseat()
	// Only a pass that has sent the call itself takes another's seat, or two could take it from each other for ever.
	isNew := p.progress.Writes > p.group.Progress.Writes
	seat, wasFull := p.leases.sit(p.lease, isNew, unseat)
	if p.unseated = seat == nil; p.unseated {
		return p.compute.Poll(ctx, call.Target, name)
	}
	defer p.leases.rise(p.lease, seat)
	if wasFull {
		p.wake()
	}
	operation, err := p.compute.Await(sitting, call.Target, name)
	if p.unseated = err != nil && sitting.Err() != nil && ctx.Err() == nil; p.unseated {
		return gce.Operation{}, nil
	}
	return operation, err
}

// priorityOf has an operation that drags on leave most of the project's reads to new ones.
func (r *Reconciler) priorityOf(ctx context.Context, call *group.Call) context.Context {
	if time.Since(call.Step.StartTime) > r.config.SweepInterval {
		return gce.WithPriority(ctx, gce.ForRepair)
	}
	return ctx
}

// waitAgainDelay is long for an operation that is watched.
func (p *pass) waitAgainDelay() time.Duration {
	if p.unseated {
		return jitter(2 * p.config.SweepInterval)
	}
	return p.config.PollInterval
}

// watch wakes a group once its call's GCE operation has ended, or cannot be asked for. It gives up when the group is due by itself.
func (r *Reconciler) watch(ctx context.Context, uid uuid.UUID, call *group.Call, due time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, due)
	defer cancel()
	for ended := false; !ended; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(r.config.pollDelay(time.Since(call.Step.StartTime) / 2)):
		}
		operation, err := r.ask(ctx, call)
		ended = err != nil || operation.Done
	}
	if err := r.store.Wake(ctx, []uuid.UUID{uid}, ""); err != nil && ctx.Err() == nil {
		r.log.Warn("cannot wake a group whose GCE operation has ended", zap.Error(err))
	}
}

func (r *Reconciler) ask(ctx context.Context, call *group.Call) (gce.Operation, error) {
	select {
	case r.asking <- struct{}{}:
		defer func() { <-r.asking }()
	case <-ctx.Done():
		return gce.Operation{}, ctx.Err()
	}
	return r.compute.Poll(r.priorityOf(ctx, call), call.Target, *call.Step.GCEOperation)
}
