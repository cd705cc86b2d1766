package group

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/migd/migd/internal/spec"
)

// WriteMode says how a caller's spec meets what a rollout has set.
type WriteMode struct {
	// Force lets the write win over the rollout.
	Force bool
	// Manifest says that the whole spec is the caller's own, and not the stored one with some edits.
	Manifest bool
	// Retry lets the write bring back what was rolled back, since it goes through a rollout's gates again.
	Retry bool
	// Gated says that a rollout brings the spec to the VMs.
	Gated bool
}

// Admit merges a caller's spec with what a rollout has set in the current one, and updates the membership to match.
func (m *Membership) Admit(k spec.Key, current, written spec.Spec, mode WriteMode) (spec.Spec, []spec.Finding, error) {
	rollout := m.setter(k, current.Source())
	if rollout == uuid.Nil {
		return written, nil, nil
	}
	admit := m.admitAfter
	if m.Active {
		admit = m.admitDuring
	}
	merged, err := admit(k, current, written, mode)
	if err != nil || mode.Force {
		return merged, nil, err
	}
	if rollout == m.SetBy {
		m.SetDigest = merged.Source().Digest(k)
	}
	if merged.Source().Digest(k) == written.Source().Digest(k) && len(merged.Versions) == len(written.Versions) {
		return merged, nil, nil
	}
	kept := spec.Finding{Pointer: "/spec/instance_template", Detail: "rollout " + rollout.String() + " has left this group with " +
		"a different template, and that is kept; bring the manifest into line with the group, or write with force to overrule it"}
	if m.Active {
		kept.Detail = "this group is in rollout " + m.Rollout.String() + ", which decides on its template, so it keeps " +
			"the one that it has for now; wait for the rollout, or write with force to take the group out"
	}
	if written.Template != nil {
		kept.Pointer = "/spec/template"
	}
	return merged, []spec.Finding{kept}, nil
}

func (m *Membership) admitDuring(k spec.Key, current, next spec.Spec, mode WriteMode) (spec.Spec, error) {
	digest := next.Source().Digest(k)
	sameSource := digest == current.Source().Digest(k)
	knownSource := sameSource || digest == m.WrittenDigest || slices.Contains(m.Ends, digest)
	sameCanary := len(next.Versions)+len(current.Versions) == 0 || len(spec.Diff("", current.Versions, next.Versions)) == 0
	// A spec that has the rollout's canary was read back, whatever it looks like.
	isManifest := mode.Manifest && len(next.Versions) == 0
	if isManifest {
		m.OwnPolicy = ""
	}
	switch {
	case sameSource && sameCanary && (!mode.Force || m.heldField(current, next) == ""):
	case mode.Force:
		if sameCanary && hasRolloutVersion(next) {
			next.Versions = nil
		}
		next = m.StopMoving(next)
		*m = Membership{}
		return next, nil
	case !knownSource, !sameCanary && len(next.Versions) > 0:
		return next, Conflict("in_rollout", "this group is in rollout %s, so it cannot take a different template or version now; "+
			"wait for its end, abort it, or write with force to take the group out", m.Rollout)
	}
	if isManifest {
		m.noteWritten(k, next.Source())
	}
	if !sameSource {
		next.InstanceTemplate, next.Template = current.InstanceTemplate, current.Template
	}
	if !sameCanary {
		next.Versions = current.Versions
	}
	if m.Moving && !m.KeepsPolicy {
		next = m.StartMoving(next)
	}
	if field := m.heldField(current, next); field != "" {
		return next, Conflict("in_rollout", "this group is in rollout %s, which changes its %s; "+
			"wait for its end, abort it, or write with force to take the group out", m.Rollout, field)
	}
	if fault := firstFault(k, next); fault != "" {
		return next, Conflict("in_rollout", "this group is in rollout %s, whose step does not go with this spec (%s); "+
			"wait for its end, or abort it", m.Rollout, fault)
	}
	return next, nil
}

// heldField gives the first of the rollout's fields that an edit changes, if any.
func (m *Membership) heldField(current, next spec.Spec) string {
	if len(m.Fields) == 0 {
		return ""
	}
	for _, change := range spec.Diff("spec", current, next) {
		if path, _ := spec.PathOf(change.Field); slices.Contains(m.Fields, path[0]) {
			return path[0]
		}
	}
	return ""
}

func hasRolloutVersion(s spec.Spec) bool {
	for name := range s.Versions {
		if strings.HasPrefix(name, spec.RolloutVersion) {
			return true
		}
	}
	return false
}

func (m *Membership) admitAfter(k spec.Key, current, next spec.Spec, mode WriteMode) (spec.Spec, error) {
	for name := range next.Versions {
		if _, has := current.Versions[name]; !mode.Force && !has && strings.HasPrefix(name, spec.RolloutVersion) {
			return next, Conflict("in_rollout", "this spec has the canary %s of a rollout that has ended; "+
				"read the group again, or write with force", name)
		}
	}
	from, to := current.Source(), next.Source()
	if m.Unreached && to.Digest(k) != from.Digest(k) {
		if err := m.forgetUnshipped(k, from, to, mode); err != nil || m.Rollout == uuid.Nil {
			return next, err
		}
	}
	sameImage := to.Image(k) == from.Image(k)
	staleImage := !sameImage && from.Template != nil && to.Template != nil && to.Image(k) == m.WrittenImage
	merged, stale := m.Stale.keep(k, from, to)
	switch digest := to.Digest(k); {
	case digest == from.Digest(k):
		if mode.Manifest {
			*m = Membership{}
		}
	case !mode.Force && digest == m.WrittenDigest:
		next.InstanceTemplate, next.Template = current.InstanceTemplate, current.Template
	case !mode.Force && mode.Manifest && (staleImage || len(stale) > 0):
		if staleImage {
			merged = merged.WithImage(from.Template.BootImage())
		}
		m.WrittenDigest, m.WrittenImage = digest, to.Image(k)
		m.Stale = stale
		next.Template = merged.Template
		if fault := firstFault(k, next); fault != "" {
			return next, Conflict("in_rollout", "this edit does not go with what rollout %s has set (%s); "+
				"bring the manifest up to date, or write with force", m.Rollout, fault)
		}
	case !mode.Force && staleImage:
		m.WrittenDigest = ""
		next.Template = to.WithImage(from.Template.BootImage()).Template
	case !mode.Manifest && sameImage && to.Template != nil:
		// An old manifest may undo this edit, as it would any other, but still not the image.
		m.WrittenDigest = ""
	default:
		*m = Membership{}
	}
	return next, nil
}

// forgetUnshipped makes an ordinary edit of a manifest that its rollout never brought to the group, unless it is known to be bad.
func (m *Membership) forgetUnshipped(k spec.Key, from, to spec.Source, mode WriteMode) error {
	badImage := to.Image(k) != from.Image(k) && slices.Contains(m.FailedElsewhere, to.Image(k))
	if (badImage || slices.Contains(m.FailedElsewhere, to.Digest(k))) && !mode.Force && !mode.Retry {
		return Conflict(CodeRolledBack, "rollout %s never reached this group, and failed on this template or its image in another; "+
			"correct it, or write with force", m.Rollout)
	}
	m.Unreached, m.FailedElsewhere, m.WrittenDigest = false, nil, ""
	if m.FromManifest {
		*m = Membership{}
	}
	return nil
}

func firstFault(k spec.Key, s spec.Spec) string {
	faults := s.Review(k, spec.Fixed{}).Faults
	if len(faults) == 0 {
		return ""
	}
	return faults[0].Pointer + ": " + faults[0].Detail
}
