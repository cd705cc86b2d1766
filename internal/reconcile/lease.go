package reconcile

import (
	"container/list"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/migd/migd/internal/store"
)

// lease is this process's own reckoning of a lease. It counts from before the database was asked, so it always runs
// out first, and a pass stops before another can start.
type lease struct {
	store.Lease
	// ctx ends with the lease.
	ctx    context.Context
	cancel context.CancelFunc
	// wanted ends sooner if a caller writes to the group, so that a newer spec never queues behind an older one.
	wanted  context.Context
	unwant  context.CancelFunc
	claimed store.Renewal
	project string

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

// seatsPerSlot gives the seats of a whole replica from the slots of one project.
const seatsPerSlot = 2

type leases struct {
	time time.Duration
	// slots is how many passes may work in one project.
	slots int

	mu     sync.Mutex
	active map[store.Lease]*lease
	// working counts the passes that have a slot, by project.
	working map[string]int
	// seated has a way to unseat each of the others, which wait for a GCE operation. The first is the first to give way.
	seated list.List
}

func (ls *leases) add(ctx context.Context, claim *store.Claim, asked time.Time) *lease {
	g := &claim.Claimed.Group
	l := &lease{Lease: claim.Lease, expiry: asked.Add(ls.time), project: g.Key.Project}
	l.claimed = store.Renewal{Lease: claim.Lease, Generation: g.Generation, Urgent: claim.Claimed.Urgent}
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.wanted, l.unwant = context.WithCancel(l.ctx)
	l.timer = time.AfterFunc(time.Until(l.expiry), l.cancel)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.active[claim.Lease] = l
	ls.working[l.project]++
	return l
}

// drop reports whether the lease's project has room again.
func (ls *leases) drop(l *lease) (wasFull bool) {
	l.timer.Stop()
	l.cancel()
	ls.mu.Lock()
	defer ls.mu.Unlock()
	delete(ls.active, l.Lease)
	return ls.freeSlot(l.project)
}

func (ls *leases) freeSlot(project string) (wasFull bool) {
	wasFull = ls.working[project] == ls.slots
	if ls.working[project]--; ls.working[project] == 0 {
		delete(ls.working, project)
	}
	return wasFull
}

// sit trades a pass's slot for a seat, or gives nil. unseat is called if a new operation takes that seat.
func (ls *leases) sit(l *lease, isNew bool, unseat context.CancelFunc) (seat *list.Element, wasFull bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.seated.Len() >= seatsPerSlot*ls.slots {
		if !isNew {
			return nil, false
		}
		ls.seated.Remove(ls.seated.Front()).(context.CancelFunc)()
	}
	if isNew {
		return ls.seated.PushBack(unseat), ls.freeSlot(l.project)
	}
	return ls.seated.PushFront(unseat), ls.freeSlot(l.project)
}

// rise takes a slot even in a project that is full, since what has begun goes before what has not.
func (ls *leases) rise(l *lease, seat *list.Element) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.seated.Remove(seat)
	ls.working[l.project]++
}

func (ls *leases) fullProjects() (projects []string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for project, passes := range ls.working {
		if passes >= ls.slots {
			projects = append(projects, project)
		}
	}
	return projects
}

// room is how many more passes the replica may start.
func (ls *leases) room() int {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return 20*ls.slots - (len(ls.active) - ls.seated.Len())
}

func (ls *leases) all() map[store.Lease]*lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return maps.Clone(ls.active)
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
		active, asked := r.leases.all(), time.Now()
		if len(active) == 0 {
			continue
		}
		renewed, err := r.store.Renew(ctx, slices.Collect(maps.Keys(active)), r.config.LeaseTime)
		if err != nil && ctx.Err() == nil {
			r.log.Warn("cannot renew leases", zap.Error(err))
		}
		for _, renewal := range renewed {
			l := active[renewal.Lease]
			l.extend(asked.Add(r.config.LeaseTime))
			if renewal != l.claimed {
				l.unwant()
			}
		}
	}
}
