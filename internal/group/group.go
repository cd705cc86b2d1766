// Package group is the life cycle of a group: which commands it takes in which state, and what each leaves. It is
// pure. A preview and its write both call Apply, so they cannot disagree.
package group

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// Written is what users write of a group.
type Written struct {
	Labels     resource.Labels     `json:"labels"`
	Management resource.Management `json:"management"`
	Spec       json.RawMessage     `json:"spec"`
}

// ChangesFrom lists the fields that differ from an earlier state. The zero Written is that of a group not yet made.
func (w Written) ChangesFrom(before Written) []spec.Change {
	if before.Labels == nil {
		before.Labels = resource.Labels{}
	}
	return spec.Diff("", before, w)
}

// Group is all that is stored of a group.
type Group struct {
	Key spec.Key
	UID uuid.UUID
	// Salt is the secret in the names of its templates. No answer shows it.
	Salt string

	// Commands write these.
	Written
	Generation int64
	UpdateTime time.Time
	Deleting   bool
	Pause      *resource.Pause
	Park       *resource.Park
	Membership Membership
	// AwaitsManifest says that the spec is an adoption's, which no manifest has been compared with yet.
	AwaitsManifest bool
	Rejected       Rejections

	// A command adds to these, and the reconciler strikes off or fills in.
	Pending   Pending
	Retired   spec.Retired
	Images    spec.Images
	Originals plan.Originals

	// The reconciler writes these.
	Status   resource.Status
	Progress Progress
	Snapshot plan.Snapshot
	Brake    Brake

	// Unreadable says which part could not be decoded. Such a group is never planned, and can only be released.
	Unreadable error
}

// Applied reports whether Compute has taken the newest generation whole, so that any difference now is drift.
func (g *Group) Applied() bool { return g.Status.AppliedGeneration == g.Generation }

// ETag changes with every write that changes something, and never comes back.
func (g *Group) ETag() string { return ETag(g.UID, g.Generation) }

// ETag gives that of a group which has not been decoded.
func ETag(uid uuid.UUID, generation int64) string { return fmt.Sprintf(`"%s-%d"`, uid, generation) }

// Goal gives the planner's input.
func (g *Group) Goal() (plan.Goal, error) {
	parsed, err := spec.Parse(g.Spec)
	goal := plan.Goal{
		Key: g.Key, Spec: parsed, Images: g.Images, Barred: g.Rejected.barredImages(), Retired: g.Retired, Memory: g.Progress.Memory,
		Drift: g.driftMode(), Edited: g.toApply(), Roll: g.Pending.Roll, Reconciling: g.Pending.Repair,
		Deleting: g.Deleting, Parked: g.Park != nil, Parking: g.Pending.Parking, InRollout: g.Membership.Moving,
		PassesEdits: g.Pending.PassesEdits, Insists: g.Pending.Insists, Salt: g.Salt, Originals: g.Originals,
	}
	g.addOverlays(&goal)
	return goal, cmp.Or(g.Unreadable, err)
}

// ShowPause puts a group's own pause before whatever else its status says.
func (g *Group) ShowPause() {
	if s := &g.Status; g.Pause != nil {
		s.Phase, s.Reason = resource.PhasePaused, "paused"
		s.Message = fmt.Sprintf("%s has paused this group. %s", g.Pause.Actor, s.Message)
	}
}

// ShowEarlierCall says that a change must wait for the GCE operation of this call, if there is a call and it has one.
func (g *Group) ShowEarlierCall(call *Call) {
	if call != nil && call.Step.GCEOperation != nil {
		g.Status.Reason, g.Status.Message = "waiting_for_compute", "The change is stored. "+call.Awaited()
	}
}

func (g *Group) showPending() {
	g.Status.Phase, g.Status.Reason = resource.PhasePending, "pending"
	g.Status.Message = fmt.Sprintf("Generation %d is stored, and waits for the reconciler.", g.Generation)
	g.ShowEarlierCall(g.Progress.Call)
	if g.Deleting {
		g.Status.Phase = resource.PhaseDeleting
	}
	g.ShowPause()
}
