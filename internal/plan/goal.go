package plan

import (
	"slices"

	"github.com/migd/migd/internal/spec"
)

// Goal is everything that a plan depends on, apart from what Compute has.
type Goal struct {
	Key      spec.Key
	Spec     spec.Spec
	Deleting bool
	Retired  spec.Retired
	Memory   Memory
}

// Watched lists the resources that must be observed to plan: those that are migd's and those that the spec calls for.
func (g Goal) Watched() []spec.Ref {
	refs := g.wanted()
	for _, owned := range g.Memory.Owned {
		if !slices.Contains(refs, owned.Ref) {
			refs = append(refs, owned.Ref)
		}
	}
	return refs
}

// NamesVMs reports whether a plan needs the manager's VMs and per-instance configs, whatever the manager says.
func (g Goal) NamesVMs() bool {
	mayRedistribute := g.Memory.RedistributionOff && g.Spec.Resolve(g.Key).UpdatePolicy.RegionalRedistributionType == nil
	return !g.Deleting && (len(g.Spec.StatefulConfig) > 0 || g.Memory.HasConfigs || mayRedistribute)
}

// HealthCheck is where health_check_config lives. With no name in the spec, the check keeps the one that it has.
func (g Goal) HealthCheck() spec.Ref {
	if name := spec.Value(g.Spec.HealthCheckConfig).Name; name != nil {
		return g.Key.HealthCheck(*name)
	}
	if ref, ok := g.Memory.newest(spec.HealthChecks); ok {
		return ref
	}
	return g.Key.HealthCheck(spec.DefaultHealthCheckName(g.Key))
}

func (g Goal) autoscaler() spec.Ref {
	if ref, ok := g.Memory.newest(spec.Autoscalers); ok {
		return ref
	}
	return g.Key.Autoscaler(g.Key.Name)
}

func (g Goal) wanted() []spec.Ref {
	if g.Deleting {
		return nil
	}
	refs := []spec.Ref{g.Key.Manager()}
	if g.Spec.AutoscalerConfig != nil {
		refs = append(refs, g.autoscaler())
	}
	if g.Spec.HealthCheckConfig != nil {
		refs = append(refs, g.HealthCheck())
	}
	return refs
}
