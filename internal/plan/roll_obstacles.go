package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/migd/migd/internal/spec"
)

// lacksRoom stops a roll from beginning if VMs that Compute cannot make fill its budget, since it would only wait for its timeout.
// A rollback's roll is let wait: the template that it brings back may be what mends them.
func (r Roll) lacksRoom(m *Manager, left []Instance) *spec.Error {
	// One that is starting has only the errors of an earlier try.
	unmade := slices.DeleteFunc(m.downVMs(), func(vm Instance) bool { return !vm.stuck() || vm.Status == "STAGING" })
	if r.UnlessProactive || len(left) == 0 || len(unmade) < r.budget(m) ||
		slices.ContainsFunc(left, Instance.inFlux) || len(r.nextBatch(m, left)) > 0 {
		return nil
	}
	message := fmt.Sprintf("Compute cannot make %d of the group's VMs%s, and only %d may be down at once, so no VM can be rolled; "+
		"try again once they are back, or give a batch of %d or more, at the risk of losing more VMs",
		len(unmade), unmade[0].trouble(), r.budget(m), m.down()+1)
	return &spec.Error{Code: codeTooManyDown, Message: message}
}

// needsReplacement stops a roll that may not replace VMs from beginning, if Compute is sure to refuse one of its batches. That is
// so for another boot image. What any other change of a template needs is left to Compute.
func (r Roll) needsReplacement(observed Observed, left []Instance) *spec.Error {
	m := observed.Manager
	if !r.mayMeetReplacement(m) {
		return nil
	}
	wanted := observed.bootImageName(m.Spec.InstanceTemplate)
	var outdated []string
	for _, vm := range left {
		if has := observed.bootImageName(vm.Template); has != "" && wanted != "" && has != wanted {
			outdated = append(outdated, vm.Name)
		}
	}
	if len(outdated) == 0 {
		return nil
	}
	return &spec.Error{Code: codeRefused, Message: "Compute applies the group's new template to each VM that it rolls, and its image " +
		wanted + " needs the action REPLACE for " + listed(outdated) + ", which this roll does not allow, so no VM can be rolled; " +
		"replace or apply-updates makes them anew"}
}

// mayMeetReplacement leaves out the groups in which only Compute knows what a VM will need at its turn. The receiver and the
// manager may be nil.
func (r *Roll) mayMeetReplacement(m *Manager) bool {
	return r != nil && m != nil && r.impactOn(1).Disruption < Replaced && !m.VersionReached &&
		len(m.Spec.Versions)+len(m.Spec.StatefulDisks) == 0 && spec.Value(m.Spec.UpdatePolicy).Type != spec.Proactive
}

// templatesToCompare leaves out the templates of other projects, which migd may have no right to read.
func (g Goal) templatesToCompare(m *Manager) []spec.Ref {
	if !g.Roll.mayMeetReplacement(m) {
		return nil
	}
	refs := []spec.Ref{spec.RefOf(m.Spec.InstanceTemplate)}
	for _, vm := range m.Instances {
		refs = append(refs, spec.RefOf(vm.Template))
	}
	return slices.DeleteFunc(refs, func(ref spec.Ref) bool { return ref.Project != g.Key.Project })
}

// bootImageName is empty for a template that was not read, or that names no one image.
func (o Observed) bootImageName(template string) string {
	live := o.Templates[spec.RefOf(template)]
	if live == nil {
		return ""
	}
	if image := live.Boot().Image; image != "" && !strings.Contains(image, "family/") {
		return path.Base(image)
	}
	return ""
}
