package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/store"
)

// maxSweeps is how many projects one replica lists at once.
const maxSweeps = 64

// sweepProjects sweeps each project in a goroutine of its own, so that a slow one delays no other.
func (r *Reconciler) sweepProjects(ctx context.Context) {
	var sweeps sync.WaitGroup
	defer sweeps.Wait()
	running, done := map[string]bool{}, make(chan string, maxSweeps)
	ticker := time.NewTicker(min(claimInterval, r.config.SweepInterval/2))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case project := <-done:
			delete(running, project)
			continue
		case <-ticker.C:
		}
		projects, err := r.store.ClaimSweeps(ctx, r.config.SweepInterval, slices.Collect(maps.Keys(running)), maxSweeps-len(running))
		if err != nil && ctx.Err() == nil {
			r.log.Warn("cannot claim sweeps", zap.Error(err))
		}
		for _, project := range projects {
			running[project] = true
			sweeps.Go(func() {
				r.sweep(ctx, project)
				done <- project
			})
		}
	}
}

func (r *Reconciler) sweep(ctx context.Context, project string) {
	began := resource.Now()
	failure := r.wakeWhatMoved(ctx, project)
	if ctx.Err() != nil {
		return
	}
	if failure != nil {
		r.log.Warn("the sweep is not complete", zap.String("project", project), zap.Error(failure))
	}
	if err := r.store.FinishSweep(ctx, project, began, failure); err != nil && ctx.Err() == nil {
		r.log.Warn("cannot record the sweep", zap.String("project", project), zap.Error(err))
	}
}

// wakeWhatMoved only ever wakes. A pass reads the group itself before it acts.
func (r *Reconciler) wakeWhatMoved(ctx context.Context, project string) error {
	// These are read first, so that the lists are newer than any repair that has asked for the brake's verdict.
	watches, err := r.store.Watches(ctx, project)
	if err != nil {
		return err
	}
	inventory, err := r.compute.Inventory(ctx, project)
	if err != nil {
		return err
	}
	tally := brakeTally{groups: len(watches)}
	var moved []uuid.UUID
	for _, watch := range watches {
		tally.add(watch)
		if watch.Snapshot.Digest != "" && !watch.Busy && inventory.Differs(watch.Snapshot) {
			moved = append(moved, watch.UID)
		}
	}
	for batch := range slices.Chunk(moved, 500) {
		if err := r.suspect(ctx, batch, inventory, &tally); err != nil {
			return err
		}
	}
	if err := r.applyBrake(ctx, project, tally); err != nil {
		return err
	}
	for batch := range slices.Chunk(moved, 500) {
		if err := r.store.Wake(ctx, batch, ""); err != nil {
			return err
		}
	}
	if unreachable := inventory.Unreachable(); len(unreachable) > 0 {
		return fmt.Errorf("the lists from Compute leave out %s", strings.Join(unreachable, ", "))
	}
	return nil
}

// suspect plans groups from the lists, to see whose repair would harm VMs.
func (r *Reconciler) suspect(ctx context.Context, uids []uuid.UUID, inventory *gce.Inventory, tally *brakeTally) error {
	groups, err := r.store.Groups(ctx, uids)
	for i := range groups {
		g := &groups[i]
		if goal, err := g.Goal(); err == nil && g.Brake != store.BrakeHeld && g.Brake != store.BrakeCleared && !slices.Contains(tally.asked, g.UID) &&
			isHarmfulRepair(g, plan.Make(goal, inventory.Observed(goal))) {
			tally.suspected = append(tally.suspected, g.UID)
		}
	}
	return err
}
