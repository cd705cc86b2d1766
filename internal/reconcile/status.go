package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/migd/migd/internal/group"
	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// verdict answers "is my change live, and if not, why?".
type verdict struct {
	phase           resource.Phase
	reason, message string
}

func working(reason, message string) verdict {
	return verdict{resource.PhaseReconciling, reason, message}
}

func awaiting(call *group.Call) verdict {
	if call.Step.GCEOperation == nil {
		return working("applying", call.Step.Call+" got no answer and must not be sent twice, so migd waits to see whether it lands.")
	}
	return working("applying", call.Awaited())
}

func (p *pass) paused(pause resource.Pause) verdict {
	message := fmt.Sprintf("Writes to Compute that wait: %d.", len(p.plan.Actions))
	if pause.Scope != resource.PauseScopeGroup {
		message = fmt.Sprintf("%s has paused %s. %s POST %s lets them go.",
			pause.Actor, pause.Subject(), message, pause.ResumePath(p.goal.Key))
	}
	return verdict{resource.PhasePaused, "paused", message}
}

func (p *pass) braked(brake group.Brake, harm plan.Disruption) verdict {
	if brake != group.BrakeHeld {
		message := fmt.Sprintf("The repair would %s VMs, so it waits for a look at the rest of the project.", harm)
		return verdict{resource.PhaseDrifted, "repair_pending", message}
	}
	return verdict{resource.PhaseDrifted, "repair_held", fmt.Sprintf(
		"The repair would %s VMs, and so would those of unusually many groups in the project, so migd holds them. "+
			"If the specs are right, POST /v1/projects/%s/approve-repairs; if not, PUT the right ones.",
		harm, p.goal.Key.Project)}
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	// A resource's path is left as it is, so that it can be copied.
	if !strings.HasPrefix(text, "projects/") && text[0] >= 'a' && text[0] <= 'z' && !strings.HasPrefix(text, group.Migd) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// describe writes the status. What could not be read this time stays as it was last seen.
func (p *pass) describe(g *group.Group, v verdict) {
	s := &g.Status
	s.Phase, s.Reason, s.Message = v.phase, v.reason, v.message
	s.ObservedGeneration, s.Waits = g.Generation, p.withheld.by
	if g.Deleting {
		s.Phase = resource.PhaseDeleting
	}
	g.ShowPause()
	s.Message += p.lateScale
	if p.observeTime.IsZero() {
		return
	}
	s.ObserveTime = &p.observeTime

	differences := p.plan.Tolerated
	if g.Applied() && !g.Pending.Parking && len(g.Pending.Edited) == 0 {
		differences = slices.Concat(differences, p.plan.Repairs())
	}
	s.Drift = resource.DriftWith(differences, p.knownDrift())
	p.describeResources(s)
	for _, t := range s.Templates {
		if t.Flaw != "" && s.Phase == resource.PhaseReady {
			s.Message += " Its template is flawed: " + t.Flaw + ". The next one corrects that."
		}
	}
}

func (p *pass) describeResources(s *resource.Status) {
	memory := p.progress.Memory
	s.GroupManager, s.Instances, s.Autoscaler, s.HealthCheck, s.Templates = nil, nil, nil, nil, nil
	pinned := p.goal.Pinned()
	maps.Copy(pinned, p.goal.Restored(p.observed.Manager))
	for _, version := range slices.Sorted(maps.Keys(pinned)) {
		t := pinned[version]
		if standIn, found := p.plan.StandIns[t.Ref]; found {
			t = standIn
		}
		s.Templates = append(s.Templates, resource.TemplateStatus{
			Version: version, InstanceTemplate: t.Ref.String(), Image: cmp.Or(t.OpenFamily, t.BootDisk.Image), Flaw: t.Flaw,
		})
	}
	if m := p.observed.Manager; m != nil && memory.Owns(m.Identity) {
		fixed := m.Fixed()
		s.Instances = summarize(m)
		if s.Reason == reasonUnhealthy {
			p.addHealing(s.Instances)
			showRepairs(m, s.Instances)
		}
		s.Instances.Serving = p.observed.Serving()
		s.GroupManager = &resource.GroupManagerStatus{
			Name: m.Ref.Name, ID: m.ID, SelfLink: m.SelfLink, InstanceGroup: m.InstanceGroup,
			TargetSize: m.Size(), BaseInstanceName: fixed.BaseInstanceName, Zones: fixed.Zones,
		}
	}
	if a := p.observed.AutoscalerOf(p.goal.Key.Manager()); a != nil && (s.GroupManager != nil || memory.Owns(a.Identity)) {
		s.Autoscaler = &resource.AutoscalerStatus{
			Name: a.Ref.Name, ID: a.ID, SelfLink: a.SelfLink, Owned: memory.Owns(a.Identity), State: a.State,
			Details: append([]spec.Error{}, a.Details...),
		}
	}
	if h := p.observed.HealthCheck(p.goal.HealthCheck()); h != nil && memory.Owns(h.Identity) {
		s.HealthCheck = &resource.HealthCheckStatus{Name: h.Ref.Name, ID: h.ID, SelfLink: h.SelfLink}
	}
}
