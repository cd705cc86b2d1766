// Package runner keeps rollouts moving: it has the store make each one's next decision, and runs the checks that
// decisions ask for. It remembers nothing, so every replica runs one and any may die.
package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/migd/migd/internal/panics"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/rollout"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
	"github.com/migd/migd/internal/telemetry"
)

const (
	// parallelQuestions keeps a wide wave from flooding Prometheus.
	parallelQuestions = 8
	// parallelDecisions is the share of the database's connections that rollouts may take.
	parallelDecisions = 4
	// restAfterFailure is how many intervals a rollout that could not be decided leaves to the others.
	restAfterFailure = 10
	// looksPerInterval is how often a rollout is decided while it waits for VMs. Each step waits several times, and any delay in
	// noticing adds up over its steps and waves.
	looksPerInterval = 10
	// restPerWork spaces those out where they are costly, down to two in an interval.
	restPerWork = 1
)

// Config is what a runner is made of.
type Config struct {
	Store   *store.Store
	Sources Sources
	Compute Compute
	// Interval is the longest time between two decisions on a rollout; by default a second. Only one that writes asks Compute.
	Interval  time.Duration
	Log       *zap.Logger
	Telemetry telemetry.Sink
}

// Runner is one replica's share of the work.
type Runner struct {
	Config
	metrics metrics
	slots   chan struct{}
	// inTurn has the ids of the rollouts whose turn has not ended.
	inTurn sync.Map
	work   sync.WaitGroup
}

// New registers the runner's metrics.
func New(config Config) *Runner {
	config.Interval = cmp.Or(config.Interval, time.Second)
	return &Runner{Config: config, metrics: newMetrics(config.Telemetry, config.Store), slots: make(chan struct{}, parallelDecisions)}
}

// Run works until ctx ends.
func (r *Runner) Run(ctx context.Context) {
	panics.Restart(ctx, r.Log, r.startTurns)
	r.work.Wait()
}

// startTurns gives each rollout a goroutine of its own, so that a slow or failing one delays no other.
func (r *Runner) startTurns(ctx context.Context) {
	for ticks := time.Tick(r.Interval); ctx.Err() == nil; {
		// An outage of the database is logged by the reconciler.
		ids, _ := r.Store.RolloutsUnderWay(ctx)
		for _, id := range ids {
			if _, taken := r.inTurn.LoadOrStore(id, true); !taken {
				r.work.Go(func() { r.takeTurn(ctx, id) })
			}
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

func (r *Runner) takeTurn(ctx context.Context, id uuid.UUID) {
	defer r.inTurn.Delete(id)
	for ctx.Err() == nil {
		began := time.Now()
		news, ok := r.advance(ctx, id, nil)
		rest := max(time.Until(news), r.Interval/looksPerInterval, min(restPerWork*time.Since(began), r.Interval/2))
		if !ok {
			rest = restAfterFailure * r.Interval
		} else if news.IsZero() || rest >= r.Interval {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		}
	}
}

// advance makes one decision, and reports whether that went well. If not, the rollout says so. news is when the next may have
// something to do, or zero if that is not known.
func (r *Runner) advance(ctx context.Context, id uuid.UUID, answers []rollout.Answer) (news time.Time, ok bool) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	log := r.Log.With(zap.Stringer("rollout", id))
	err := panics.Catch(func() (err error) {
		news, err = r.decide(ctx, id, answers, log)
		return err
	})
	if err == nil || errors.Is(err, store.ErrNotFound) || ctx.Err() != nil {
		return news, true
	}
	if !panics.Log(log, err) {
		log.Warn("cannot advance a rollout; it is tried again", zap.Error(err))
	}
	if !errors.Is(err, store.ErrUnavailable) {
		// The error itself may quote a spec. If this write fails too, the next turn tries again.
		_ = r.Store.StallRollout(ctx, id, spec.Error{
			Code: "internal_error", Message: "migd cannot move this rollout on, and keeps trying. The server's log has the details.",
		})
	}
	return news, false
}

func (r *Runner) decide(ctx context.Context, id uuid.UUID, answers []rollout.Answer, log *zap.Logger) (news time.Time, _ error) {
	before, decision, err := r.change(ctx, id, answers)
	if err != nil {
		return news, err
	}
	next := decision.Next
	// The history's own sentences may quote Compute, and so a metadata value.
	if s := next.Summary; len(next.History) > len(before.History) {
		log.Info("rollout moved", zap.String("state", string(s.State)), zap.Int("wave", s.Wave), zap.Any("groups", s.Counts))
	}
	if next.Ended() && !before.Ended() {
		r.metrics.ended.WithLabelValues(string(next.Summary.State)).Inc()
	}
	if len(decision.Questions) > 0 {
		r.work.Go(func() { r.advance(ctx, id, r.ask(ctx, decision.Questions)) })
	}
	return next.NextNews(time.Now()), nil
}

func (r *Runner) ask(ctx context.Context, questions []rollout.Question) []rollout.Answer {
	// A panic counts as a query that could not be run, which the group then tells of.
	query := func(check resource.RolloutCheck) (values []float64, err error) {
		err = panics.Catch(func() (err error) {
			values, err = r.Sources.query(ctx, check)
			return err
		})
		panics.Log(r.Log, err)
		return values, err
	}
	answers := make([]rollout.Answer, len(questions))
	var asking errgroup.Group
	asking.SetLimit(parallelQuestions)
	for i, question := range questions {
		asking.Go(func() error {
			answers[i] = question.Answer(query)
			r.metrics.count(answers[i])
			return nil
		})
	}
	_ = asking.Wait()
	return answers
}
