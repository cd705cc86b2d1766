package store

import (
	"context"
	"time"

	"github.com/google/uuid"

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

func openOperation(ctx context.Context, q *Queries, groupUID uuid.UUID) (*resource.Operation, error) {
	open, err := q.openOperations(ctx, []uuid.UUID{groupUID})
	if len(open) == 0 {
		return nil, err
	}
	return &open[0], nil
}

func saveOperation(ctx context.Context, q *Queries, operation *resource.Operation) error {
	err := q.upsertOperation(ctx, upsertOperationParams{ID: operation.ID, GroupUID: operation.GroupUID, CreateTime: operation.CreateTime, Body: *operation})
	if err != nil || !operation.Ended() {
		return err
	}
	return q.notify(ctx, endedChannel, operation.ID.String())
}
