package reconcile

import (
	"slices"
	"strings"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

// verdict answers "is my change live, and if not, why?".
type verdict struct {
	phase           resource.Phase
	reason, message string
}

func working(reason, message string) verdict {
	return verdict{resource.PhaseReconciling, reason, message}
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	// A resource's path is left as it is, so that it can be copied.
	if !strings.HasPrefix(text, "projects/") && text[0] >= 'a' && text[0] <= 'z' && !strings.HasPrefix(text, actor) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// describe writes the status. What could not be read this time stays as it was last seen.
func (p *pass) describe(g *store.Group, v verdict) {
	s := &g.Status
	s.Phase, s.Reason, s.Message, s.ObservedGeneration = v.phase, v.reason, v.message, g.Generation
	if g.Deleting {
		s.Phase = resource.PhaseDeleting
	}
	if p.observeTime.IsZero() {
		return
	}
	s.ObserveTime = &p.observeTime

	differences := p.plan.Tolerated
	if g.Applied() {
		differences = slices.Concat(differences, p.plan.Changes())
	}
	s.Drift = []resource.Drift{}
	for _, change := range differences {
		s.Drift = append(s.Drift, resource.Drift{Field: change.Field, Wanted: change.To, Seen: change.From})
	}
	p.describeResources(s)
}

func (p *pass) describeResources(s *resource.Status) {
	memory := p.progress.Memory
	s.GroupManager, s.Instances, s.Autoscaler, s.HealthCheck = nil, nil, nil, nil
	if m := p.observed.Manager; m != nil && memory.Owns(m.Identity) {
		fixed := m.Fixed()
		s.Instances = summarize(m)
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
