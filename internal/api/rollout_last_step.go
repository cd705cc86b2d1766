package api

import (
	"fmt"

	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/spec"
)

// What is left of a manifest after its template is written in one last step. These checks block a manifest that this order would harm.

// checkLastStep blocks a manifest whose last step could take every VM down at once, which would undo the care of the steps before it.
func (v *verdict) checkLastStep(before, after *group.Group, observed plan.Observed) error {
	if len(v.shown.LastStep) == 0 || v.shown.Plan.Error != nil {
		return nil
	}
	now, err := before.Goal()
	if err != nil {
		return err
	}
	rest, err := after.Goal()
	if err != nil {
		return err
	}
	// The rest is planned over today's template, which the manifest's observation has not looked up.
	rest.Spec, rest.Images, rest.Originals = now.Spec.Source().Into(rest.Spec), now.Images, now.Originals
	observed.Images, observed.Originals = now.Images, now.Originals
	if plan.Preview(rest, observed).TakesAllUnasked(observed.Manager) {
		message := fmt.Sprintf("its last step could take all %d VMs down at once; "+
			"make update_policy.type OPPORTUNISTIC and run apply-updates afterwards, or use force", observed.Manager.Size())
		v.shown.Plan.Error = &spec.Error{Code: plan.CodeWouldStopServing, Message: message}
	}
	return nil
}

// checkKeptDisks blocks a manifest that gives a kept disk up and takes it out of the template at once. The template would go first,
// so allow_data_loss does not help.
func (v *verdict) checkKeptDisks(before *group.Group) error {
	if v.change.Source == nil {
		return nil
	}
	now, err := spec.Parse(before.Spec)
	if disk := group.KeptDiskLacking(v.key, v.change.Source.Into(now)); err == nil && disk != "" {
		v.shown.Plan.Error = &spec.Error{Code: "cannot_roll_out", Message: fmt.Sprintf("its new template lacks the disk %s, which the group "+
			"keeps until a rollout's last step; first ship its removal from stateful_disks with allow_data_loss, and then the template", disk)}
	}
	return err
}
