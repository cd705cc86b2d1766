package plan

import (
	"cmp"
	"strings"

	"github.com/migd/migd/internal/spec"
)

// usualZones is how many zones Compute gives a regional group that names none.
const usualZones = 3

func (p *planner) zoneCount() int {
	switch {
	case !p.goal.Key.Regional():
		return 1
	case p.observed.Manager != nil:
		return p.observed.Manager.zoneCount()
	default:
		return cmp.Or(len(spec.Value(p.want.DistributionPolicy).Zones), len(p.Memory.Fixed.Zones), usualZones)
	}
}

func (p *planner) creation(k kind, ref spec.Ref, to spec.Spec) Action {
	reason := "it does not exist yet"
	if p.Memory.Lookup(ref).ID != "" {
		reason = "it was deleted outside migd"
	}
	changes := []spec.Change{{Field: k.field, To: ref.Name}}
	return Action{Verb: Create, Target: ref, To: to, Reason: reason, Changes: changes}
}

// openManager starts the planner's picture of the manager, from the live one or from one that it creates.
func (p *planner) openManager() {
	p.manager = p.observed.Manager
	if p.manager == nil {
		to := p.newManager()
		p.add(p.creation(managerKind, p.goal.Key.Manager(), to))
		p.manager = &Manager{
			Identity: Identity{Ref: p.goal.Key.Manager()}, Spec: to,
			Detailed: true, VersionReached: true, ConfigEffective: true, StateEffective: true,
		}
	}
	p.live = patchable(p.manager.Spec.WithDefaults(p.goal.Key, p.zoneCount()))
	p.size, p.ports = p.manager.Size(), p.manager.Spec.NamedPorts
	p.backlog = backlog(p.manager)
	p.members = p.manager.vmsByName()
}

func (p *planner) newManager() spec.Spec {
	to := managerAlone(p.want)
	before := p.Memory.Fixed
	to.BaseInstanceName = new(cmp.Or(spec.Value(to.BaseInstanceName), before.BaseInstanceName, spec.DefaultBaseInstanceName(p.goal.Key)))
	if before.Bulk && p.goal.Spec.TargetSizePolicy == nil {
		to.TargetSizePolicy = new(spec.Bulk)
	}
	if distribution := spec.Value(to.DistributionPolicy); len(distribution.Zones) == 0 && len(before.Zones) > 0 {
		distribution.Zones = before.Zones
		to.DistributionPolicy = &distribution
	}
	if !p.goal.Key.Regional() {
		to.DistributionPolicy = nil
	}
	// Each named VM raises the size as it is made.
	named := len(p.want.StatefulConfig)
	to.TargetSize = new(max(0, p.want.StartingSize()-named))
	// The autoscaler would delete at once what is beyond its maximum.
	if a := p.full.AutoscalerConfig; a != nil && spec.Value(a.Mode) == "ON" {
		to.TargetSize = new(min(*to.TargetSize, a.MaxReplicas))
	}
	if _, enforced := p.want.EnforcedSize(); enforced && named > 0 {
		to.TargetSize = new(0)
	}
	// A regional group that starts small gets its percentages in a patch, once it has grown.
	p.size = *to.TargetSize
	return p.atThisSize(to)
}

// managerAlone gives a copy without the parts that are no fields of Compute's manager.
func managerAlone(s spec.Spec) spec.Spec {
	s = s.Clone()
	s.AutoscalerConfig, s.HealthCheckConfig, s.Backends = nil, nil, nil
	s.StatefulConfig, s.WaitForInstances = nil, nil
	return s
}

// patchable keeps the fields that a patch of the manager carries. The others have calls of their own, or cannot change.
func patchable(s spec.Spec) spec.Spec {
	s = managerAlone(s)
	s.TargetSize, s.NamedPorts, s.BaseInstanceName, s.TargetSizePolicy = nil, nil, nil, nil
	if s.DistributionPolicy != nil {
		s.DistributionPolicy.Zones = nil
	}
	return s
}

// wantedManager is the spec's manager under the version names that a patch may send. A new name rolls a version's VMs,
// so a name that was changed outside stays for as long as its template does.
func (p *planner) wantedManager() spec.Spec {
	to := patchable(p.full)
	runningName, running := p.runningName(to.InstanceTemplate)
	if running && byRollout(runningName) && *to.DefaultVersionName == spec.DefaultVersion {
		// An adoption writes a rollout's name into the spec. A manifest that names no version does not ask for another.
		p.Memory.DefaultName = to.DefaultVersionName
	}
	defaultName := versionName(&p.Memory.DefaultName, *to.DefaultVersionName, runningName, running)
	wantedName, canary, wanted := canaryOf(to)
	if !wanted {
		p.Memory.CanaryName, to.DefaultVersionName = nil, &defaultName
		return to
	}
	liveName, liveCanary, _ := canaryOf(p.live)
	name := versionName(&p.Memory.CanaryName, wantedName, liveName, canary.InstanceTemplate == liveCanary.InstanceTemplate)
	if name != defaultName || name == "" {
		to.DefaultVersionName, to.Versions = &defaultName, map[string]spec.Version{name: canary}
	}
	return to
}

// runningName gives the name under which the default version's template runs already. A rollout's canary keeps its name
// when it becomes the default, and so do the VMs that a rollback finds untouched, or each would be replaced once more.
func (p *planner) runningName(template string) (name string, running bool) {
	liveName := *p.live.DefaultVersionName
	if template == p.live.InstanceTemplate {
		return liveName, true
	}
	if name, canary, _ := canaryOf(p.live); byRollout(name) && canary.InstanceTemplate == template {
		return name, true
	}
	for _, vm := range p.manager.Instances {
		if vm.Template == template && !vm.leaving() && (byRollout(vm.Version) || byRollout(liveName)) {
			return vm.Version, true
		}
	}
	return liveName, false
}

func byRollout(version string) bool { return strings.HasPrefix(version, spec.RolloutVersion) }

// versionName chooses the name to send, and remembers whether the spec's name has been in force.
func versionName(settled **string, wanted, live string, sameTemplate bool) string {
	switch {
	case live == wanted:
		*settled = &wanted
	case sameTemplate && *settled != nil && **settled == wanted:
		return live
	case *settled != nil && **settled != wanted:
		*settled = nil
	}
	return wanted
}

func canaryOf(s spec.Spec) (string, spec.Version, bool) {
	for name, version := range s.Versions {
		return name, version, true
	}
	return "", spec.Version{}, false
}

// patch sends every change in one request, because Compute checks the fields against each other after merging.
func (p *planner) patch(to spec.Spec, reason string) {
	changes := spec.Diff("spec", p.live, to)
	if len(changes) == 0 {
		return
	}
	action := p.onManager(Patch, cmp.Or(reason, differs(changes)), changes)
	action.From, action.To = p.live, to
	action.Interrupts, action.Budget = p.interruptedByPatch(to), p.budgetOf(to)
	action.Impact, p.backlog = p.patchImpact(to)
	p.add(action)
	p.live = to
}

func (p *planner) onManager(verb Verb, reason string, changes []spec.Change) Action {
	return Action{Verb: verb, Target: p.manager.Ref, TargetID: p.manager.ID, Reason: reason, Changes: changes}
}

// liveSettings gathers what the resources that the spec would write have now.
func (p *planner) liveSettings() spec.Spec {
	live := spec.Value(p.observed.Manager).Spec
	live.AutoscalerConfig = spec.Value(p.observed.autoscaler(p.goal.autoscaler())).Spec.AutoscalerConfig
	live.HealthCheckConfig = spec.Value(p.observed.HealthCheck(p.goal.HealthCheck())).Spec.HealthCheckConfig
	return live
}
