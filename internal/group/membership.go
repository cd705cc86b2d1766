package group

import (
	"github.com/google/uuid"

	"github.com/migd/migd/internal/spec"
)

// Membership is a group's place in a rollout. It outlasts the rollout, for as long as the group's writers have not
// caught up with it. It is stored as JSON, in the column "hold".
type Membership struct {
	Rollout uuid.UUID `json:"rollout,omitzero"`
	// Active says that the group is in the rollout. Moving says that its VMs are on their way, there or back.
	Active bool `json:"active,omitempty"`
	Moving bool `json:"moving,omitempty"`
	// WrittenDigest and WrittenImage are of the template that a caller last wrote.
	WrittenDigest string      `json:"written,omitempty"`
	WrittenImage  string      `json:"image,omitempty"`
	Stale         staleFields `json:"stale,omitempty"`
	// Ends are digests of the templates that the rollout leads from and to. Writing one of them is nothing new.
	Ends []string `json:"ends,omitempty"`
	// SetBy is the earlier rollout that had put the group ahead of its writers when it joined this one, if any. SetDigest is of
	// the template that it had left.
	SetBy     uuid.UUID `json:"set_by,omitzero"`
	SetDigest string    `json:"set_digest,omitempty"`
	// BackTo has the service account of the template that the rollout would take the group back to.
	BackTo *spec.Source `json:"back_to,omitempty"`
	// OwnPolicy is what update_policy goes back to once the VMs have moved.
	OwnPolicy ownPolicy `json:"policy,omitempty"`
	// KeepsPolicy says that the group has its own update policy although it is Moving.
	KeepsPolicy bool `json:"keeps_policy,omitempty"`

	// Manifest sums up the spec of the manifest that the rollout ships, if it is one of manifests.
	Manifest string `json:"manifest,omitempty"`
	// FromManifest says that no earlier rollout had put the group ahead of that manifest, so none is to be kept from the next.
	FromManifest bool `json:"from_manifest,omitempty"`
	// Unreached says that the rollout has written nothing of that manifest to the group.
	Unreached bool `json:"unreached,omitempty"`
	// FailedElsewhere has the digests and images of the templates that it failed on, if it ended without reaching the group.
	FailedElsewhere []string `json:"failed_elsewhere,omitempty"`
	// Fields are the top-level fields of the spec that the rollout changes, apart from the template.
	Fields []string `json:"fields,omitempty"`
}

type ownPolicy string

const (
	opportunistic ownPolicy = "opportunistic"
	noPolicy      ownPolicy = "none"
)

// rollingPolicy is what a group without an update policy has while its VMs move.
var rollingPolicy = spec.UpdatePolicy{Type: spec.Proactive, MinimalAction: spec.Replace}

// In reports whether the group is in this rollout now.
func (m Membership) In(rollout uuid.UUID) bool { return m.Active && m.Rollout == rollout }

// Enroll gives the membership of a group that joins a rollout from current to ends. What a caller last wrote is known
// from an earlier rollout, or is current.
func (m Membership) Enroll(k spec.Key, rollout uuid.UUID, current spec.Source, ends ...spec.Source) Membership {
	next := Membership{Rollout: rollout, Active: true, WrittenDigest: m.WrittenDigest, WrittenImage: m.WrittenImage}
	if m.WrittenDigest == "" && m.WrittenImage == "" {
		next.noteWritten(k, current)
	}
	if next.WrittenDigest != current.Digest(k) {
		next.SetBy, next.SetDigest = m.setter(k, current), current.Digest(k)
	}
	next.Stale, next.BackTo = m.Stale, new(current.Account(k))
	for _, end := range append(ends, current) {
		next.Stale = next.Stale.after(k, current, end)
		next.Ends = append(next.Ends, end.Digest(k))
	}
	return next
}

// EnrollManifest is Enroll for a group whose manifest leads to target. m is the membership that a PUT of it would leave.
func (m Membership) EnrollManifest(k spec.Key, rollout uuid.UUID, current, target spec.Source) Membership {
	next := m.Enroll(k, rollout, current, target)
	next.Stale, next.Unreached = m.Stale, true
	if next.FromManifest = m.Rollout == uuid.Nil; next.FromManifest {
		next.noteWritten(k, target)
	}
	return next
}

// setter gives the rollout that has set the group's template.
func (m Membership) setter(k spec.Key, current spec.Source) uuid.UUID {
	if m.SetBy != uuid.Nil && m.SetDigest == current.Digest(k) {
		return m.SetBy
	}
	return m.Rollout
}

func (m *Membership) noteWritten(k spec.Key, written spec.Source) {
	m.WrittenDigest = written.Digest(k)
	m.WrittenImage = written.Image(k)
	m.Stale = m.Stale.rewritten(k, written)
}

// StartMoving makes Compute roll the VMs itself, within the group's own budgets, as gcloud's rolling actions do.
func (m *Membership) StartMoving(s spec.Spec) spec.Spec {
	m.Moving, m.KeepsPolicy = true, false
	switch {
	case s.UpdatePolicy == nil:
		m.OwnPolicy = noPolicy
		s.UpdatePolicy = new(rollingPolicy)
	case s.UpdatePolicy.Type != spec.Proactive:
		m.OwnPolicy = opportunistic
		s.UpdatePolicy = new(*s.UpdatePolicy)
		s.UpdatePolicy.Type = spec.Proactive
	}
	return s
}

// StopMoving undoes StartMoving.
func (m *Membership) StopMoving(s spec.Spec) spec.Spec {
	switch {
	case m.OwnPolicy == "" || s.UpdatePolicy == nil:
	case m.OwnPolicy == noPolicy && *s.UpdatePolicy == rollingPolicy:
		s.UpdatePolicy = nil
	default:
		s.UpdatePolicy = new(*s.UpdatePolicy)
		s.UpdatePolicy.Type = spec.Opportunistic
	}
	m.Moving, m.KeepsPolicy, m.OwnPolicy = false, false, ""
	return s
}

// Watch is StopMoving for a group whose VMs are still to be judged.
func (m *Membership) Watch(s spec.Spec) spec.Spec {
	s = m.StopMoving(s)
	m.Moving, m.KeepsPolicy = true, true
	return s
}
