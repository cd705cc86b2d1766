package reconcile

import (
	"context"
	"time"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/store"
)

// A pass that waits for a GCE operation gives up its slot, and takes one of the replica's seats instead. Those bound the
// memory and the connections that waiting takes. A pass that finds none waits briefly, and hands its group back.

// waitFor gives the open call's GCE operation, which may not have finished.
func (p *pass) waitFor(ctx context.Context, name string) (gce.Operation, error) {
	call, seats := p.progress.Call, 2*p.config.ProjectPasses
	if time.Since(call.Step.StartTime) > p.config.SweepInterval {
		// Operations that drag on leave half of the seats, and most of the project's reads, to new ones.
		ctx, seats = gce.WithPriority(ctx, gce.ForRepair), p.config.ProjectPasses
	}
	if seated, wasFull := p.leases.sit(p.lease, seats); seated {
		defer p.leases.rise(p.lease)
		if wasFull {
			p.wake()
		}
		return p.compute.Await(ctx, call.Target, name)
	}
	p.unseated = true
	patience := 3 * p.config.PollInterval
	if time.Since(call.Step.StartTime) > patience {
		// To wait again would hold a slot, and thousands of these would hold them all.
		return p.compute.Poll(ctx, call.Target, name)
	}
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	operation, err := p.compute.Await(brief, call.Target, name)
	if err != nil && brief.Err() != nil && ctx.Err() == nil {
		return gce.Operation{}, nil
	}
	return operation, err
}

// waitAgain puts an operation that found no seat behind other work, since there may be any number of those.
func (p *pass) waitAgain() store.Next {
	if !p.unseated {
		return store.Next{Delay: p.config.PollInterval}
	}
	return store.Next{Delay: p.config.pollDelay(time.Since(p.progress.Call.Step.StartTime) / 2), Unhurried: true}
}

// giveWay lets such passes save one at a time. Otherwise each save of a new change would queue behind a thousand that have no news.
func (p *pass) giveWay() (done func()) {
	select {
	case p.handingBack <- struct{}{}:
		return func() { <-p.handingBack }
	case <-p.lease.ctx.Done():
		return func() {}
	}
}
