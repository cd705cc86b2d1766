package reconcile

import (
	"context"
	"time"

	"go.uber.org/zap"
)

// pruneHistory deletes operations that are past their retention: at the start, and about every hour.
func (r *Reconciler) pruneHistory(ctx context.Context) {
	for {
		switch pruned, err := r.store.Prune(ctx, time.Now().Add(-r.config.HistoryRetention)); {
		case err != nil && ctx.Err() == nil:
			r.log.Warn("cannot prune the history", zap.Error(err))
		case pruned > 0:
			r.log.Info("pruned the history", zap.Int("operations", pruned))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(jitter(time.Hour)):
		}
	}
}
