package reconcile

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/migd/migd/internal/store"
)

// lease is this process's own reckoning of a hold. It counts from before the database was asked, so it always runs
// out first, and a pass stops before another can start.
type lease struct {
	store.Lease
	// ctx ends with the lease.
	ctx    context.Context
	cancel context.CancelFunc

	mu     sync.Mutex
	expiry time.Time
	timer  *time.Timer
}

// valid reads the clock, because in a process that was frozen the timer may not have fired yet.
func (l *lease) valid() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ctx.Err() == nil && time.Now().Before(l.expiry)
}

func (l *lease) extend(expiry time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if expiry.After(l.expiry) {
		l.expiry = expiry
		l.timer.Reset(time.Until(expiry))
	}
}

type leases struct {
	time time.Duration
	mu   sync.Mutex
	held map[store.Lease]*lease
}

func (ls *leases) hold(ctx context.Context, granted store.Lease, asked time.Time) *lease {
	l := &lease{Lease: granted, expiry: asked.Add(ls.time)}
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.timer = time.AfterFunc(time.Until(l.expiry), l.cancel)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.held[granted] = l
	return l
}

func (ls *leases) drop(l *lease) {
	l.timer.Stop()
	l.cancel()
	ls.mu.Lock()
	defer ls.mu.Unlock()
	delete(ls.held, l.Lease)
}

func (ls *leases) count() int {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return len(ls.held)
}

func (ls *leases) all() map[store.Lease]*lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return maps.Clone(ls.held)
}

// heartbeat renews every lease in one statement, often enough that a lease survives missing two.
func (r *Reconciler) heartbeat(ctx context.Context) {
	ticker := time.NewTicker(r.config.LeaseTime / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		held, asked := r.leases.all(), time.Now()
		if len(held) == 0 {
			continue
		}
		renewed, err := r.store.Renew(ctx, slices.Collect(maps.Keys(held)), r.config.LeaseTime)
		if err != nil && ctx.Err() == nil {
			r.log.Warn("cannot renew leases", zap.Error(err))
		}
		for _, granted := range renewed {
			held[granted].extend(asked.Add(r.config.LeaseTime))
		}
	}
}
