package reconcile

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/store"
)

// A pass speaks once it has an answer, and a group may be waiting for a slot behind passes that have none. What is here
// speaks for them, so that no status blames the reconciler for Compute.

// hangTime is how long a call goes unanswered, and a group unattended, before the status says so.
const hangTime = 5 * time.Second

// reasonPending is that of a write which no pass has spoken of yet.
const reasonPending = "pending"

func (r *Reconciler) explainHangs(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for project, method := range r.compute.Hanging(hangTime) {
			message := fmt.Sprintf("The change is stored, but Compute is not answering: a call of %s for this project "+
				"has been open for over %s. migd keeps trying.", method, hangTime)
			if err := r.store.ExplainPending(ctx, project, hangTime, gce.CodeUnavailable, message); err != nil && ctx.Err() == nil {
				r.log.Warn("cannot record that Compute hangs", zap.String("project", project), zap.Error(err))
			}
		}
	}
}

// explainEarlierCall is for a new write that must wait for the GCE operation of an earlier one.
func (p *pass) explainEarlierCall() error {
	if p.group.Status.Reason != reasonPending {
		return nil
	}
	return p.save(func(l *store.Leased) error {
		if l.Group.Status.Reason == reasonPending {
			l.Group.ShowEarlierCall(p.progress.Call)
		}
		return nil
	})
}
