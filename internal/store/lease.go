package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/migd/migd/internal/resource"
)

// ErrLeaseLost means that another pass has claimed the group since.
var ErrLeaseLost = errors.New("the lease on the group is lost")

// Lease is one pass's hold on a group. Each claim raises the epoch, which shuts out every earlier holder.
type Lease struct {
	UID   uuid.UUID
	Epoch int64
}

// Claim is a due group with its open operation, which may be nil.
type Claim struct {
	Group     Group
	Operation *resource.Operation
}

// Lease gives the hold that the claim has.
func (c Claim) Lease() Lease { return Lease{c.Group.UID, c.Group.LeaseEpoch} }

// Claim leases due groups: users' changes first, then the longest due.
func (s *Store) Claim(ctx context.Context, most int, leaseTime time.Duration) (claims []Claim, err error) {
	err = s.run(ctx, func(ctx context.Context, q *Queries) error {
		groups, err := q.claimGroups(ctx, leaseTime, int32(most))
		if len(groups) == 0 {
			return err
		}
		uids := make([]uuid.UUID, len(groups))
		for i := range groups {
			uids[i] = groups[i].UID
		}
		operations, err := q.openOperations(ctx, uids)
		if err != nil {
			return err
		}
		open := map[uuid.UUID]*resource.Operation{}
		for i := range operations {
			open[operations[i].GroupUID] = &operations[i]
		}
		for _, g := range groups {
			claims = append(claims, Claim{g, open[g.UID]})
		}
		return nil
	})
	return claims, err
}

// Renew extends leases, and gives those that it could.
func (s *Store) Renew(ctx context.Context, leases []Lease, leaseTime time.Duration) (renewed []Lease, err error) {
	uids, epochs := make([]uuid.UUID, len(leases)), make([]int64, len(leases))
	for i, lease := range leases {
		uids[i], epochs[i] = lease.UID, lease.Epoch
	}
	err = s.run(ctx, func(ctx context.Context, q *Queries) error {
		rows, err := q.renewLeases(ctx, leaseTime, uids, epochs)
		for _, row := range rows {
			renewed = append(renewed, Lease{row.UID, row.LeaseEpoch})
		}
		return err
	})
	return renewed, err
}

// Leased is a group as it is now, locked, for its lease's holder to change.
type Leased struct {
	Group *Group
	// Operation is the open one. The holder may start one if it is nil.
	Operation *resource.Operation
	Paused    *resource.Pause
}

// Next says what becomes of a group after a pass.
type Next struct {
	// Gone forgets the group. Rest leaves it alone until something wakes it. Otherwise it is due after Delay.
	Gone, Rest bool
	Delay      time.Duration
}

// Save stores a group's status, progress and open operation in the middle of a pass, and extends the lease.
func (s *Store) Save(ctx context.Context, lease Lease, leaseTime time.Duration, change func(*Leased) error) error {
	return s.underLease(ctx, lease, func(ctx context.Context, q *Queries, l *Leased) error {
		if err := change(l); err != nil {
			return err
		}
		return q.saveProgress(ctx, saveProgressParams{UID: lease.UID, Status: l.Group.Status, Progress: l.Group.Progress, LeaseTime: leaseTime})
	})
}

// Release stores the end of a pass and gives the lease up. A group that was woken since the claim stays due.
func (s *Store) Release(ctx context.Context, claim Claim, change func(*Leased) Next) (next Next, err error) {
	err = s.underLease(ctx, claim.Lease(), func(ctx context.Context, q *Queries, l *Leased) error {
		g, brake := l.Group, l.Group.Brake
		if next = change(l); next.Gone {
			return q.deleteGroup(ctx, g.UID)
		}
		if g.WakeCount != claim.Group.WakeCount {
			next = Next{}
		}
		if g.Brake == BrakeAsked && brake != BrakeAsked {
			if err := q.askForSweep(ctx, g.ProjectID); err != nil {
				return err
			}
		}
		urgent := l.Operation != nil && !l.Operation.Ended() && l.Operation.Kind != resource.OperationKindRepair
		return q.releaseGroup(ctx, releaseGroupParams{
			UID: g.UID, Status: g.Status, Progress: g.Progress, Snapshot: g.Snapshot, Brake: g.Brake, Retired: g.Retired,
			Urgent: urgent, Rests: next.Rest, Delay: next.Delay,
		})
	})
	return next, err
}

func (s *Store) underLease(ctx context.Context, lease Lease, change func(context.Context, *Queries, *Leased) error) error {
	select {
	case s.passSlots <- struct{}{}:
		defer func() { <-s.passSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.transact(ctx, func(ctx context.Context, q *Queries) error {
		row, err := q.lockLeased(ctx, lease.UID, lease.Epoch)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrLeaseLost
		} else if err != nil {
			return err
		}
		l := &Leased{Group: &row.Group, Paused: row.Pause}
		// This is a second statement so that it sees whatever was committed while the first waited for its lock.
		if l.Operation, err = openOperation(ctx, q, lease.UID); err != nil {
			return err
		}
		if err := change(ctx, q, l); err != nil || l.Operation == nil {
			return err
		}
		return saveOperation(ctx, q, l.Operation)
	})
}
