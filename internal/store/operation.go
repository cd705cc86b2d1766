package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/migd/migd/internal/resource"
)

// recheckInterval bounds how late a waiter learns of an ending whose notification was lost.
const recheckInterval = time.Second

// Operation reads an operation. If it has not ended, Operation waits for that until stop is closed.
func (s *Store) Operation(ctx context.Context, id uuid.UUID, stop <-chan struct{}) (operation resource.Operation, err error) {
	ended, unsubscribe := s.listeners.subscribe(endedChannel, id.String())
	defer unsubscribe()
	for {
		err = s.run(ctx, func(ctx context.Context, q *Queries) error {
			operation, err = q.getOperation(ctx, id)
			return err
		})
		if err != nil || operation.Ended() {
			return operation, err
		}
		select {
		case <-stop:
			return operation, nil
		default:
		}
		select {
		case <-stop:
		case <-ended:
		case <-time.After(recheckInterval):
		}
	}
}

// Prune deletes the ended operations that were created before a time. It goes in small batches, so that it holds up
// nothing else, and replicas that prune at once share the work.
func (s *Store) Prune(ctx context.Context, before time.Time) (pruned int, err error) {
	const batch = 500
	var since time.Time
	for {
		var times []time.Time
		err = s.run(ctx, func(ctx context.Context, q *Queries) error {
			times, err = q.pruneOperations(ctx, since, before, batch)
			return err
		})
		if pruned += len(times); len(times) < batch {
			return pruned, err
		}
		since = slices.MaxFunc(times, time.Time.Compare)
	}
}

func openOperation(ctx context.Context, q *Queries, groupUID uuid.UUID) (*resource.Operation, error) {
	open, err := q.getOpenOperation(ctx, groupUID)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &open, err
}

func saveOperation(ctx context.Context, q *Queries, operation *resource.Operation) error {
	err := q.upsertOperation(ctx, upsertOperationParams{ID: operation.ID, GroupUID: operation.GroupUID, CreateTime: operation.CreateTime, Body: *operation})
	if err != nil || !operation.Ended() {
		return err
	}
	return q.notify(ctx, endedChannel, operation.ID.String())
}
