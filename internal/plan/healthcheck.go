package plan

import "github.com/migd/migd/internal/spec"

// writeHealthCheck changes the check in place, its protocol too. Under a new name the new check is made here, and the
// old one goes only after the manager has been pointed away from it.
func (p *planner) writeHealthCheck() {
	if p.want.HealthCheckConfig == nil {
		return
	}
	ref, to := p.goal.HealthCheck(), spec.Spec{HealthCheckConfig: p.want.HealthCheckConfig}
	live := p.observed.HealthCheck(ref)
	if live == nil {
		p.add(p.creation(healthCheckKind, ref, to))
		return
	}
	got := *live.Spec.WithDefaults(p.goal.Key, 1).HealthCheckConfig
	wanted := *p.full.HealthCheckConfig
	got.Name, wanted.Name = nil, nil
	if changes := spec.Diff(spec.HealthCheckPart.Field(), got, wanted); len(changes) > 0 {
		harm := p.impactOf(changes)
		p.add(Action{Verb: Update, Target: ref, TargetID: live.ID, To: to, Changes: changes, Reason: differs(changes), Impact: harm})
	}
}

// checkMustStopHealing reports whether the check gains source regions, which Compute refuses while autohealing uses it.
func (p *planner) checkMustStopHealing() bool {
	healing := spec.Value(spec.Value(p.observed.Manager).Spec.AutoHealingPolicies)
	regions := spec.Value(spec.Value(p.want.HealthCheckConfig).SourceRegions)
	return len(regions) > 0 && spec.Value(healing.HealthCheck) == p.goal.HealthCheck().String()
}
