package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/migd/migd/internal/plan"
)

// Watch is the little that a sweep needs of a group to tell that it is unchanged.
type Watch struct {
	UID      uuid.UUID
	Snapshot plan.Snapshot
	Brake    Brake
	// Busy says that a pass is carrying out a user's change right now.
	Busy bool
}

// ClaimSweeps takes the projects whose turn has come, apart from those that the caller is sweeping already.
func (s *Store) ClaimSweeps(ctx context.Context, every time.Duration, running []string, most int) (projects []string, err error) {
	err = s.run(ctx, func(ctx context.Context, q *Queries) error {
		projects, err = q.claimSweeps(ctx, every, append([]string{}, running...), int32(most))
		return err
	})
	return projects, err
}

// Watches reads every group of a project.
func (s *Store) Watches(ctx context.Context, project string) (watches []Watch, err error) {
	err = s.run(ctx, func(ctx context.Context, q *Queries) error {
		rows, err := q.listSnapshots(ctx, project)
		for _, row := range rows {
			watches = append(watches, Watch(row))
		}
		return err
	})
	return watches, err
}

// Groups reads groups by uid. One that has gone is left out.
func (s *Store) Groups(ctx context.Context, uids []uuid.UUID) (groups []Group, err error) {
	err = s.run(ctx, func(ctx context.Context, q *Queries) error {
		groups, err = q.getGroups(ctx, uids)
		return err
	})
	return groups, err
}

// Wake makes groups due. A verdict, if not empty, goes to those that have none yet.
func (s *Store) Wake(ctx context.Context, uids []uuid.UUID, verdict Brake) error {
	return s.run(ctx, func(ctx context.Context, q *Queries) error { return wake(ctx, q, uids, verdict) })
}

func wake(ctx context.Context, q *Queries, uids []uuid.UUID, verdict Brake) error {
	if len(uids) == 0 {
		return nil
	}
	if err := q.wakeGroups(ctx, string(verdict), uids); err != nil {
		return err
	}
	return q.notify(ctx, dueChannel, "")
}

// FinishSweep records when a complete sweep began, or why the sweep was not complete.
func (s *Store) FinishSweep(ctx context.Context, project string, began time.Time, failure error) error {
	return s.run(ctx, func(ctx context.Context, q *Queries) error {
		if failure != nil {
			return q.finishSweep(ctx, project, nil, new(failure.Error()))
		}
		return q.finishSweep(ctx, project, &began, nil)
	})
}
