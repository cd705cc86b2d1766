// Package reconcile keeps Compute as the stored specs describe it. A pass claims one group, observes, plans, acts and
// records; a sweep lists a project and wakes the groups that have moved. The process may die between any two lines.
package reconcile

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/panics"
	"github.com/migd/migd/internal/store"
)

const (
	// claimInterval bounds how late work is found that no notification announces, such as a dead replica's.
	claimInterval = 500 * time.Millisecond
	claimBatch    = 100
	// After a claim in vain, the next waits for restPerClaim times as long as that took, up to longestRest.
	restPerClaim = 4
	longestRest  = 50 * time.Millisecond
	// drainTime is how long a shutdown lets a write that is on its way get its answer.
	drainTime = 5 * time.Second
	// recordTime is how long it lets passes save. A silent database would otherwise hold it up for a timeout for each.
	recordTime = 2 * drainTime
)

// lifetime has the stages of a shutdown, which end in this order: starting work, awaiting answers, and saving.
type lifetime struct{ running, draining, recording context.Context }

// Reconciler is one replica's share of the work.
type Reconciler struct {
	config    Config
	store     *store.Store
	compute   *gce.Client
	log       *zap.Logger
	metrics   metrics
	leases    leases
	flocks    flocks
	sweepRoom *sweepRoom
	nudge     chan struct{}
	// asking has a place for each watched GCE operation that is being asked for.
	asking chan struct{}
}

// New makes a reconciler. Any number of them may share a database.
func New(config Config, db *store.Store, compute *gce.Client, log *zap.Logger) *Reconciler {
	config = config.withDefaults()
	return &Reconciler{
		config: config, store: db, compute: compute, log: log, metrics: newMetrics(config.Telemetry),
		leases:    leases{time: config.LeaseTime, slots: config.ProjectPasses, active: map[store.Lease]*lease{}, working: map[string]int{}},
		flocks:    flocks{byProject: map[string]*flock{}},
		sweepRoom: newSweepRoom(),
		nudge:     make(chan struct{}, 1),
		asking:    make(chan struct{}, parallelAsks),
	}
}

// Run works until ctx ends. Then it lets its passes record where they are, and hands their groups back.
func (r *Reconciler) Run(ctx context.Context) {
	draining, stop := context.WithCancel(context.WithoutCancel(ctx))
	recording, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	var background, passes sync.WaitGroup
	background.Go(func() { panics.Restart(draining, r.log, r.heartbeat) })
	background.Go(func() { panics.Restart(gce.WithPriority(ctx, gce.ForSweep), r.log, r.sweepProjects) })
	background.Go(func() { panics.Restart(gce.WithPriority(ctx, gce.ForSweep), r.log, r.followFlocks) })
	background.Go(func() { panics.Restart(ctx, r.log, r.explainHangs) })
	background.Go(func() { panics.Restart(ctx, r.log, r.pruneHistory) })
	background.Go(func() { panics.Restart(ctx, r.log, r.endScales) })
	panics.Restart(ctx, r.log, func(ctx context.Context) { r.claimDueGroups(lifetime{ctx, draining, recording}, &passes) })

	defer time.AfterFunc(drainTime, stop).Stop()
	defer time.AfterFunc(recordTime, giveUp).Stop()
	passes.Wait()
	stop()
	background.Wait()
}

func (r *Reconciler) claimDueGroups(life lifetime, passes *sync.WaitGroup) {
	due, unsubscribe := r.store.Due()
	defer unsubscribe()
	for life.running.Err() == nil {
		began := time.Now()
		switch r.claim(life, passes) {
		case min(r.config.ProjectPasses, claimBatch):
			continue
		case 0:
			// To find nothing, Postgres passes over every due group of a project that is full, which may be thousands.
			time.Sleep(min(restPerClaim*time.Since(began), longestRest))
		}
		select {
		case <-life.running.Done():
		case <-due:
		case <-r.nudge:
		case <-time.After(claimInterval):
		}
	}
}

func (r *Reconciler) claim(life lifetime, passes *sync.WaitGroup) int {
	room := min(r.leases.room(), r.config.ProjectPasses, claimBatch)
	if room <= 0 {
		return 0
	}
	asked := time.Now()
	// A claim that is cut off half-way would leave its groups waiting for their leases to run out.
	claims, err := r.store.Claim(life.draining, room, r.leases.fullProjects(), r.config.LeaseTime)
	if err != nil {
		r.log.Warn("cannot claim groups", zap.Error(err))
	}
	for _, claim := range claims {
		lease := r.leases.add(life.draining, claim, asked)
		passes.Go(func() {
			next := r.work(life, claim, lease)
			if r.leases.drop(lease) {
				r.wake()
			}
			if !next.Gone && !next.Rest && next.Delay < 4*claimInterval {
				time.AfterFunc(next.Delay, r.wake)
			}
		})
	}
	return len(claims)
}

// work makes one pass. A row that cannot be read, or a bug in recording the pass, fails this group and no other.
func (r *Reconciler) work(life lifetime, claim *store.Claim, lease *lease) (next store.Next) {
	g := &claim.Claimed.Group
	log := r.log.With(zap.Stringer("group", g.Key))
	reason, err := "unreadable", g.Unreadable
	if err == nil {
		reason = codeInternal
		err = panics.Catch(func() error {
			next = r.newPass(claim, lease, log).run(life)
			return nil
		})
	}
	if err == nil {
		return next
	}
	if !panics.Log(log, err) {
		log.Error("cannot read a group", zap.Error(err))
	}
	next = store.Next{Delay: jitter(r.config.detailInterval())}
	if err := r.store.Fail(lease.ctx, claim, reason, sentence(err.Error()), next.Delay); err != nil {
		log.Warn("cannot record the failure", zap.Error(err))
	}
	return next
}

func (r *Reconciler) wake() { signal(r.nudge) }

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
