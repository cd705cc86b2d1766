package group

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/migd/migd/internal/group/review"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// edit is a group's next state. It is reviewed, then admitted, and then committed.
type edit struct {
	Written
	// images are for the templates that must not be resolved anew. Those that the edit leaves as they are keep theirs.
	images spec.Images
	// alwaysApply are parts that are applied in any drift mode, even if the edit does not change them.
	alwaysApply []spec.Path
	// goesBack marks a rollback, and restoresAll one of the whole spec.
	goesBack, restoresAll bool
	// wayBack is that of a rollout's step.
	wayBack spec.Source
	// leaves is what a rollback takes the VMs away from, where an edit that waits has taken it out of the spec already.
	leaves *spec.Source
	// keepsBadOut refuses the edit if it brings back what was rolled back.
	keepsBadOut bool
	// force lets the edit, and those that it finds pending, stop VMs from serving.
	force bool
	// isLive says that Compute has the edit already.
	isLive bool
}

// fixed gives what can no longer change about the live group.
func (g *Group) fixed() spec.Fixed {
	live := spec.Value(g.Status.GroupManager)
	return spec.Fixed{BaseInstanceName: live.BaseInstanceName, Zones: live.Zones, Bulk: g.Progress.Memory.Fixed.Bulk}
}

// review gives what a body says, or a refusal that lists every fault.
func (c *change) review(body review.Body, fixed spec.Fixed) (Written, error) {
	result, err := body.Check(c.Schema, c.Key, fixed)
	if err != nil {
		return Written{}, err
	}
	if len(result.Faults) > 0 {
		return Written{}, InvalidBody("invalid_spec", result.Faults)
	}
	if c.Group.Park != nil {
		if parsed, err := spec.Parse(result.Spec); err == nil && parsed.KeepsVMs() {
			return Written{}, Conflict("parked", "a parked group cannot become stateful; unpark it first")
		}
	}
	if err := c.refuseStateWhileScaled(result.Spec); err != nil {
		return Written{}, err
	}
	c.Warnings = append(c.Warnings, result.Warnings...)
	return Written{Labels: result.Labels, Management: result.Management, Spec: result.Spec}, nil
}

// reviewSpec is review for a spec that migd has put together. It must meet the same rules, or it could never be edited.
func (c *change) reviewSpec(s any, fixed spec.Fixed) (json.RawMessage, error) {
	var body review.Body
	data, err := json.Marshal(map[string]any{"spec": s})
	if err == nil {
		err = json.Unmarshal(data, &body.Value)
	}
	if err != nil {
		return nil, err
	}
	written, err := c.review(body, fixed)
	return written.Spec, err
}

// parseWith gives the group's spec, which is empty for a new group, and another.
func (c *change) parseWith(other json.RawMessage) (own, parsed spec.Spec, err error) {
	if c.before != nil {
		own, err = spec.Parse(c.before.Spec)
	}
	parsed, otherErr := spec.Parse(other)
	return own, parsed, errors.Join(err, otherErr)
}

// admit merges an edit with what a rollout has set. kept warns that the edit gave way.
func (c *change) admit(next *edit, mode WriteMode) (kept []spec.Finding, err error) {
	g := c.Group
	if g.Membership.Rollout == uuid.Nil {
		return nil, nil
	}
	current, written, err := c.parseWith(next.Spec)
	if err != nil {
		return nil, err
	}
	// A manifest that names an instance template may come back with that written out, and so with the original's image.
	if original := g.Originals.Of(current.Source().Resolve(g.Key).Named()); original != nil && written.Template != nil {
		g.Membership.WrittenImage = cmp.Or(g.Membership.WrittenImage, original.Boot().Image)
	}
	merged, kept, err := g.Membership.Admit(g.Key, current, written, mode)
	if err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(g.Membership, c.before.Membership) {
		c.Save = SaveMembership
	}
	c.Warnings = slices.Concat(kept, c.Warnings)
	next.Spec, err = spec.Overlay(next.Spec, merged)
	return kept, err
}

// commit takes an edit on, as a new generation if it changes anything, and starts its operation.
func (c *change) commit(next edit) error {
	g := c.Group
	c.Changes = next.ChangesFrom(g.Written)
	if c.before == nil {
		g.UID, g.Salt, g.Brake = c.GroupUID, c.Salt, BrakeOff
		g.Images, g.Retired = spec.Images{}, spec.Retired{}
		maps.Copy(g.Images, next.images)
		g.Status.Drift = []resource.Drift{}
	} else if err := c.noteEdited(next); err != nil {
		return err
	}
	g.Written = next.Written
	if len(c.Changes) > 0 || !maps.Equal(c.before.Images, g.Images) {
		c.nextGeneration()
		c.Revision.GoesBack = next.goesBack
	}
	if g.Pending.Roll != nil {
		c.finishBesideRoll()
		return nil
	}
	g.showPending()
	c.start()
	// Who changes only labels or management has not looked at the work that an earlier plan limits.
	if c.before != nil && len(c.Changes) > 0 && !c.changesSpec() {
		g.Pending.Ceiling = cmp.Or(g.Pending.Ceiling, c.before.Pending.Ceiling)
	}
	return nil
}

func (c *change) changesSpec() bool { return len(spec.Diff("", c.before.Spec, c.Group.Spec)) > 0 }

// noteEdited keeps what only the difference between two specs can tell.
func (c *change) noteEdited(next edit) error {
	g := c.Group
	before, after, err := c.parseWith(next.Spec)
	if err != nil {
		return err
	}
	edited := spec.Union(spec.Edited(g.Key, before, after), next.alwaysApply)
	if err := c.checkGivenUp(before, after, edited); err != nil {
		return err
	}
	g.Retired = g.Retired.After(before, after)
	g.Originals = g.Originals.After(g.Key, before, after, next.goesBack, next.wayBack)
	g.Pending = g.Pending.AfterOperation()
	g.Pending.Edited = spec.Union(g.edited(), edited)
	g.Pending.Baseline = nil
	// The way back must not wait for an unrelated edit that is stuck.
	if next.goesBack && !next.restoresAll {
		g.Pending.PassesEdits, g.Pending.Insists = true, next.alwaysApply
	}
	g.Pending.Guarded = !next.force && (g.Pending.Guarded || len(edited) > 0 && !next.isLive)
	g.Pending.Unchecked = stillNamed(g.Pending.Unchecked, after.References(g.Key))
	c.carryRoll(next, edited)
	images := spec.Images{}
	maps.Copy(images, g.Images)
	maps.Copy(images, imageKept(g, before, after))
	maps.Copy(images, next.images)
	g.Images = images.For(g.Key, after)
	return c.noteRejected(next, before, after)
}

// imageKept keeps a family from being looked up again for a change that reaches no VM.
func imageKept(g *Group, before, after spec.Spec) spec.Images {
	if before.Template == nil || after.Template == nil || len(after.StatefulDisks) == 0 {
		return nil
	}
	from, to := *before.Source().Resolve(g.Key).Template, *after.Source().Resolve(g.Key).Template
	image, resolved := g.Images[from.Digest()]
	if !resolved || from.BootDisk.Image != to.BootDisk.Image || after.WithKeptDisksOf(to, from).Digest() != from.Digest() {
		return nil
	}
	return spec.Images{to.Digest(): image}
}
