package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/resource"
)

// latestSteps is how many steps the row of an open operation holds. Each save writes them all again, and a roll may have thousands.
const latestSteps = 20

// Next says what becomes of a group after a pass.
type Next struct {
	// Gone forgets the group. Rest leaves it alone until something wakes it. Otherwise it is due after Delay.
	Gone, Rest bool
	Delay      time.Duration
}

// Save stores a change in the middle of a pass, and extends the lease. If someone has written to the group meanwhile,
// change runs again on what they left.
func (s *Store) Save(ctx context.Context, claim *Claim, leaseTime time.Duration, change func(*Leased) error) error {
	return s.underLease(ctx, claim, func(ctx context.Context, q *Queries, l *Leased) error {
		if err := change(l); err != nil {
			return err
		}
		return savePass(ctx, q, claim, l, updateForPassParams{LeaseTime: leaseTime})
	})
}

// Release stores the end of a pass, as Save does, and gives the lease up. A group that was woken since the claim
// stays due.
func (s *Store) Release(ctx context.Context, claim *Claim, change func(*Leased) Next) (next Next, err error) {
	err = s.underLease(ctx, claim, func(ctx context.Context, q *Queries, l *Leased) error {
		brake := l.Group.Brake
		if next = change(l); next.Gone {
			return s.forget(ctx, claim.Lease, l)
		}
		if l.wakeCount != claim.Claimed.wakeCount {
			next = Next{}
		}
		l.Urgent = l.Operation != nil && !l.Operation.Ended() && l.Operation.ByCaller()
		if err := savePass(ctx, q, claim, l, updateForPassParams{Releases: true, Rests: next.Rest, Delay: next.Delay}); err != nil {
			return err
		}
		if l.Group.Brake == group.BrakeAsked && brake != group.BrakeAsked {
			return q.askForSweep(ctx, l.Group.Key.Project)
		}
		return nil
	})
	return next, err
}

// Fail gives the lease up and writes only a failed status, for when the rest of what a pass has cannot be trusted.
func (s *Store) Fail(ctx context.Context, claim *Claim, reason, message string, delay time.Duration) error {
	return s.run(ctx, func(ctx context.Context, q *Queries) error {
		return q.failLeased(ctx, failLeasedParams{
			UID: claim.Lease.UID, LeaseEpoch: claim.Lease.Epoch, WakeCount: claim.Claimed.wakeCount,
			Reason: reason, Message: message, Delay: delay,
		})
	})
}

func (s *Store) forget(ctx context.Context, lease Lease, l *Leased) error {
	return s.transact(ctx, func(ctx context.Context, q *Queries) error {
		switch forgotten, err := q.forgetGroup(ctx, lease.UID, lease.Epoch, l.wakeCount); {
		case err != nil:
			return err
		case forgotten == 0:
			return errChangedMeanwhile
		}
		return saveOperation(ctx, q, l.Operation)
	})
}

// savePass takes what becomes of the lease in row, and fills in the rest.
func savePass(ctx context.Context, q *Queries, claim *Claim, l *Leased, row updateForPassParams) error {
	g, lease := &l.Group, claim.Lease
	progress := packRoll(g, &claim.Claimed.Group)
	operation, earlierSteps := splitSteps(l.Operation)
	result, err := q.updateForPass(ctx, updateForPassParams{
		LeaseTime: row.LeaseTime, Releases: row.Releases, Rests: row.Rests, Delay: row.Delay, Urgent: l.Urgent,
		UID: lease.UID, LeaseEpoch: lease.Epoch, WakeCount: l.wakeCount, Paused: l.Paused != nil,
		Status: encode(g.Status), Progress: encode(progress), Snapshot: encode(g.Snapshot), Brake: g.Brake, Deleting: g.Deleting,
		Retired: encode(g.Retired), Pending: encode(g.Pending), Images: encode(g.Images), Park: encode(g.Park),
		Originals: encode(l.NewOriginals), Operation: encode(operation), EarlierSteps: encode(earlierSteps), Channel: endedChannel,
	})
	switch {
	case err != nil:
		return err
	case result.Saved == 0:
		return errChangedMeanwhile
	case earlierSteps != nil:
		l.Operation.Steps = operation.Steps
	}
	return nil
}

// splitSteps gives what an operation's row holds, and the steps that are set aside until it ends.
func splitSteps(operation *resource.Operation) (*resource.Operation, []resource.Step) {
	if operation == nil || operation.Ended() || len(operation.Steps) <= latestSteps {
		return operation, nil
	}
	split, latest := len(operation.Steps)-latestSteps, *operation
	latest.Steps = operation.Steps[split:]
	return &latest, operation.Steps[:split]
}

// underLease tries for as long as a query may take: to give up would forget what Compute has answered.
func (s *Store) underLease(ctx context.Context, claim *Claim, save func(context.Context, *Queries, *Leased) error) error {
	select {
	case s.passSlots <- struct{}{}:
		defer func() { <-s.passSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.run(ctx, func(ctx context.Context, q *Queries) error {
		for {
			l, err := claim.take(ctx, q)
			if err != nil {
				return err
			}
			if err = save(ctx, q, l); err == nil {
				claim.current = l
			}
			if !errors.Is(err, errChangedMeanwhile) {
				return err
			}
		}
	})
}

// take gives the group to be changed. Unless that change is saved, the next call reads the group again.
func (c *Claim) take(ctx context.Context, q *Queries) (*Leased, error) {
	l := c.current
	c.current = nil
	if l == nil {
		loaded, err := load(ctx, q, c.Lease)
		if l = loaded[c.Lease]; l == nil {
			return nil, cmp.Or(err, ErrLeaseLost)
		}
	}
	return l, l.Group.Unreadable
}
