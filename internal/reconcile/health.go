package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/migd/migd/internal/gce"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// health is how a group is doing once Compute matches its spec.
type health struct {
	verdict
	// steady says that the VMs are all up, and that there are enough of them.
	steady, upToDate bool
}

// noteUnsteady starts the time that VMs have to come up. A command that has sent nothing to Compute gives them no new
// time, and what was known of their health still holds.
func (p *pass) noteUnsteady() {
	if before := p.group.Progress; before.Call == nil && before.Writes == p.progress.Writes {
		p.progress.UnsteadySince = cmp.Or(p.progress.UnsteadySince, before.UnsteadySince)
		last := &p.group.Status
		failing := func(c resource.TemplateCount) bool { return c.Unhealthy > 0 }
		if last.Reason == reasonPending && slices.ContainsFunc(spec.Value(last.Instances).ByTemplate, failing) {
			last.Reason = reasonUnhealthy
		}
	}
	if p.progress.UnsteadySince.IsZero() {
		p.progress.UnsteadySince = resource.Now()
	}
}

// assess gives a load balancer ten sweep intervals to find the VMs healthy.
func (p *pass) assess() health {
	goal, observed, planned := p.goal, p.observed, p.plan
	m := observed.Manager
	if m == nil {
		message := "The group was deleted outside migd, and the drift mode leaves it so. reconcile makes it again, and release forgets it."
		return health{verdict{resource.PhaseDrifted, "group_missing", message}, true, true}
	}
	summary := summarize(m)
	unhealthy := countUnhealthy(m) + p.addHealing(summary)
	unsteadyFor := time.Since(p.progress.UnsteadySince)
	wanted := m.Size()
	autoscaler := observed.AutoscalerOf(m.Ref)
	if planned.Spec.Autoscales() {
		// A group that the autoscaler has not filled yet is stable, but not ready.
		wanted = max(wanted, planned.Spec.AutoscalerConfig.MinReplicas)
	}
	rolling := !m.VersionReached && spec.Value(m.Spec.UpdatePolicy).Type == spec.Proactive
	h := health{steady: m.Stable && summary.Ready >= wanted && !rolling, upToDate: summary.UpToDate}
	count := fmt.Sprintf("%d of %d VMs are ready", min(summary.Ready, wanted), wanted)
	bootTime := time.Duration(spec.Value(m.Spec.AutoHealingPolicies).InitialDelaySec) * time.Second

	switch doubters := observed.Doubters(); {
	case len(summary.Errors) > 0 && !h.steady:
		h.verdict = vmErrors(count, summary.Errors)
		h.message += advice(h.reason, m, summary)
	case autoscaler != nil && autoscaler.State == "ERROR" && !goal.Parked:
		h.verdict = verdict{resource.PhaseDegraded, "autoscaler_error", count + ", but the autoscaler cannot work: " + details(autoscaler)}
	case unhealthy > 0 && unsteadyFor >= bootTime:
		h.verdict = verdict{resource.PhaseDegraded, reasonUnhealthy, fmt.Sprintf("%s; %d fail their health check.", count, unhealthy)}
	case !m.Stable:
		h.verdict = working("vms_changing", count+"; Compute is "+activity(summary.Actions)+".")
	case len(doubters) > 0:
		h.verdict = working("not_serving", count+"; the others are not healthy for the backend service "+strings.Join(doubters, " and ")+".")
		if unsteadyFor >= max(bootTime, p.config.detailInterval()) {
			h.phase = resource.PhaseDegraded
		}
	case summary.Ready < m.Size():
		h.verdict = verdict{resource.PhaseDegraded, "vms_down", count + ", and Compute is not repairing the others."}
	case summary.Ready < wanted:
		h.verdict = working("below_minimum", count+"; the autoscaler has yet to reach its minimum.")
	case rolling:
		h.verdict = working("rolling_out", count+", but not all are on their version. "+
			"If this lasts, most_disruptive_action may forbid the update.")
	case goal.Parked && m.Size() == 0:
		h.verdict = verdict{resource.PhaseParked, "parked", "The group is parked, and has no VMs."}
	case planned.HeldFor != "" && (goal.Drain != nil || planned.Memory.Scaled != nil):
		h.verdict = verdict{resource.PhaseDrifted, plan.CodeWouldStopServing, count + ". migd leaves the group as it is, because " +
			planned.HeldFor + ". reconcile goes ahead all the same."}
	case planned.HeldFor != "":
		h.verdict = verdict{resource.PhaseDrifted, plan.CodeWouldStopServing, count + ". Compute was changed outside migd, and migd " +
			"does not undo that unasked, because " + planned.HeldFor + ". " + driftAdvice(goal, observed)}
	case len(planned.Spared) > 0:
		h.verdict = verdict{resource.PhaseDrifted, plan.CodeWouldLoseData, count + ". Compute was changed outside migd, and undoing that " +
			"would " + plan.InWords(planned.Spared) + ". accept-drift keeps the change, and reconcile with allow_data_loss undoes it."}
	case slices.ContainsFunc(planned.Tolerated, func(c spec.Change) bool { return !plan.IsForeignAutoscaler(c) }):
		h.verdict = verdict{resource.PhaseDrifted, "drift_left", count + ". Compute was changed outside migd, " +
			"and the drift mode leaves it so. " + driftAdvice(goal, observed)}
	case len(planned.Tolerated) > 0:
		h.verdict = verdict{resource.PhaseDrifted, "foreign_autoscaler", count + ". Someone else attached an autoscaler, " +
			"which migd leaves alone."}
	case !h.upToDate:
		h.verdict = verdict{resource.PhaseReady, "updates_pending", count + ". Some keep an earlier template or config " +
			"until they are replaced; apply-updates rolls them."}
	default:
		h.verdict = verdict{resource.PhaseReady, "ready", count + "."}
	}
	return h
}

func driftAdvice(goal plan.Goal, observed plan.Observed) string {
	if advice := plan.Unacceptable(goal, observed); advice != "" {
		return sentence(advice)
	}
	return "accept-drift keeps the change, and reconcile undoes it."
}

func vmErrors(count string, failures []resource.InstanceError) verdict {
	reason := gce.CodeOf(failures[0].Code)
	cause, known := map[string]string{
		gce.CodeQuotaExceeded: "the project is out of quota",
		gce.CodeStockout:      "the zone is out of capacity",
	}[reason]
	if !known {
		reason, cause = "vm_errors", "Compute cannot make the others"
	}
	message := count + "; " + cause + "."
	for _, failure := range failures {
		message += fmt.Sprintf(" %s (%d VMs): %s", failure.Code, failure.Count, sentence(failure.Message))
	}
	return verdict{resource.PhaseDegraded, reason, message}
}

// advice says what a group that is short of VMs has lost, and what would help.
func advice(reason string, m *plan.Manager, summary *resource.InstanceSummary) (text string) {
	missing := m.Size()
	for _, vm := range m.Instances {
		// One that only a load balancer rejects is still there.
		if vm.Up() && !vm.Standby {
			missing--
		}
	}
	if missing > 0 && len(summary.ByTemplate) > 1 {
		text += fmt.Sprintf(" The update has lost the capacity of %d VMs, which cannot be made again; "+
			"with max_unavailable 0 and a max_surge, Compute gives a VM up only once its substitute runs.", missing)
	}
	switch {
	case reason != gce.CodeStockout:
		return text
	case m.Ref.Regional():
		return text + " Another shape may find capacity: distribution_policy.target_shape BALANCED or ANY, or another machine type."
	}
	return text + " Another machine type may find capacity, or a regional group with the shape BALANCED or ANY."
}

func details(autoscaler *plan.Autoscaler) string {
	var messages []string
	for _, detail := range autoscaler.Details {
		messages = append(messages, sentence(detail.Message))
	}
	return cmp.Or(strings.Join(messages, " "), "Compute gives no reason.")
}

func activity(actions map[string]int) string {
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(actions)) {
		parts = append(parts, fmt.Sprintf("%s %d", strings.ReplaceAll(action, "_", " "), actions[action]))
	}
	return cmp.Or(strings.Join(parts, ", "), "about to change some")
}

func countUnhealthy(m *plan.Manager) (count int) {
	for _, vm := range m.Instances {
		if isUnhealthy(vm) {
			count++
		}
	}
	return count
}

func isUnhealthy(vm plan.Instance) bool {
	return !vm.Standby && (vm.Health == plan.Unhealthy || vm.Health == "TIMEOUT")
}

func countByTemplate(counts []resource.TemplateCount, vm plan.Instance) []resource.TemplateCount {
	i, found := slices.BinarySearchFunc(counts, vm.Template, func(c resource.TemplateCount, template string) int {
		return cmp.Compare(c.InstanceTemplate, template)
	})
	if !found {
		counts = slices.Insert(counts, i, resource.TemplateCount{InstanceTemplate: vm.Template})
	}
	counts[i].Total++
	if vm.Ready() && !vm.Standby {
		counts[i].Ready++
	} else if isUnhealthy(vm) || vm.Up() && vm.Unwanted {
		counts[i].Unhealthy++
	}
	return counts
}

// summarize uses the list of VMs where it was read, and the manager's own counts where it was not needed.
func summarize(m *plan.Manager) *resource.InstanceSummary {
	s := &resource.InstanceSummary{
		Stable: m.Stable, Actions: maps.Clone(m.Actions), Errors: []resource.InstanceError{},
		UpToDate: m.VersionReached && m.ConfigEffective && stateEffective(m), Templates: []string{m.Spec.InstanceTemplate},
	}
	delete(s.Actions, "none")
	for _, canary := range m.Spec.Versions {
		s.Templates = append(s.Templates, canary.InstanceTemplate)
	}
	if len(m.Instances) == 0 {
		for _, count := range m.Actions {
			s.Total += count
		}
		s.Ready = min(m.Actions["none"], m.Size())
	}
	for _, vm := range m.Instances {
		s.Total++
		if vm.Ready() && !vm.Standby {
			s.Ready++
		}
		if vm.Template != "" {
			s.Templates = append(s.Templates, vm.Template)
			s.ByTemplate = countByTemplate(s.ByTemplate, vm)
		}
		for _, failure := range vm.Errors {
			s.Errors = tally(s.Errors, failure)
		}
	}
	slices.Sort(s.Templates)
	s.Templates = slices.Compact(s.Templates)
	return s
}

// stateEffective leaves out configs whose removal is pending, since that is what the spec asked for.
func stateEffective(m *plan.Manager) bool {
	for _, config := range m.Configs {
		if config.Unapplied && !config.Deleted {
			return false
		}
	}
	return m.StateEffective || m.Detailed
}

func tally(failures []resource.InstanceError, failure spec.Error) []resource.InstanceError {
	i := slices.IndexFunc(failures, func(e resource.InstanceError) bool { return e.Code == failure.Code })
	if i < 0 {
		return append(failures, resource.InstanceError{Code: failure.Code, Message: failure.Message, Count: 1})
	}
	failures[i].Count++
	return failures
}
