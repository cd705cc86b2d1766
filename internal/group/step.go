package group

import (
	"slices"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// Step is a rollout's write. It is an ordinary revision and operation of its group.
type Step struct {
	Spec spec.Spec
	// Images are for the families that must not be resolved anew.
	Images     spec.Images
	Membership Membership
	GoesBack   bool
	// WayBack is the template that the rollout would take the group back to.
	WayBack spec.Source
	// Leaves is what the VMs go back from, if the spec no longer has it.
	Leaves *spec.Source
	// ThroughPause lets the step, and nothing else, go ahead under the pause that holds now.
	ThroughPause bool
	// Rest is nil for a step that moves the template.
	Rest *Rest
	// LossCeiling is from the plan that the request's AllowDataLoss was given with.
	LossCeiling *plan.Ceiling
}

// Rest is a step that writes what a manifest changes apart from the template, or takes that back.
type Rest struct {
	Fields spec.Values
	// Parts are applied in any drift mode, past an edit that is stuck, and through a pause.
	Parts []spec.Path
	// Guarded keeps the step from stopping VMs from serving, as a PUT without force is kept.
	Guarded bool
}

func (Step) Kind() resource.OperationKind { return resource.OperationKindRollout }

func (s Step) apply(c *change) (err error) {
	// A rollout sizes its steps itself, and its way back must never be refused.
	next := edit{Written: c.Group.Written, images: s.Images, goesBack: s.GoesBack, wayBack: s.WayBack, leaves: s.Leaves, force: true}
	next.alwaysApply = append([]spec.Path{spec.UpdatePolicyType}, spec.TemplateParts...)
	if rest := s.Rest; rest != nil {
		next.alwaysApply, next.force = rest.Parts, !rest.Guarded
		if next.Spec, err = rest.Fields.Into(next.Spec); err != nil {
			return err
		}
	}
	if next.Spec, err = spec.Overlay(next.Spec, s.Spec); err != nil {
		return err
	}
	c.Group.Membership = s.Membership
	if err := c.commit(next); err != nil {
		return err
	}
	if c.AllowDataLoss {
		c.Group.Pending.LossCeiling = s.LossCeiling
	}
	if s.ThroughPause && !c.Group.Pending.Parking {
		c.passPause(next.alwaysApply)
	}
	return nil
}

// StepEdits gives the edits that Compute has yet to take, of the parts that the group's rollout writes.
func (g *Group) StepEdits() []spec.Path {
	return slices.DeleteFunc(slices.Clone(g.Pending.Edited), func(part spec.Path) bool {
		return !part.Overlaps(spec.TemplateParts...) && !part.Overlaps(spec.UpdatePolicyType) && !slices.Contains(g.Membership.Fields, part[0])
	})
}
