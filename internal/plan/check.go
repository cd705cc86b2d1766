package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/migd/migd/internal/spec"
)

// Codes of what Check can find.
const (
	CodeMissingPort = "missing_port"
	codeModeClash   = "balancing_modes_clash"
	CodeInUse       = "resource_in_use"
)

// Questions are what must be read before a plan's first write. A plan with no actions has none, so a group at rest costs nothing.
type Questions struct {
	// Sources are what VMs would be made from.
	Sources []spec.Source
	// Services asks for all the backend services of the group's project.
	Services bool
	// Deserted are the services of which it matters whether another backend serves.
	Deserted []BackendService
}

// Answers are Compute's. What migd has no right to read is left out.
type Answers struct {
	// Unusable says why no VM can be made from one of the sources.
	Unusable string
	Services []BackendService
	// Unserved are the deserted services in which no other backend is known to serve.
	Unserved []BackendService
}

// Questions takes a plan as Preview gives it.
func (p Plan) Questions(observed Observed) Questions {
	return Questions{
		Sources:  slices.Concat(p.sources(observed.Manager), p.refillSources(observed.Manager)),
		Services: slices.ContainsFunc(p.steps(), mayHitService),
		Deserted: p.deserted(observed),
	}
}

// mayHitService reports whether an action takes away something that a service may use, whether or not the spec names it.
func mayHitService(a Action) bool {
	if a.Verb == SetNamedPorts {
		return slices.ContainsFunc(a.Changes, func(c spec.Change) bool { return c.From != nil })
	}
	return a.Verb == Delete && (a.Target.Collection == spec.Managers || a.Target.Collection == spec.HealthChecks)
}

func templatesOf(s spec.Spec) []string {
	_, canary, _ := canaryOf(s)
	return slices.DeleteFunc([]string{s.InstanceTemplate, canary.InstanceTemplate}, func(template string) bool { return template == "" })
}

// sources gives the templates that are new to the group, and all of its templates if a VM is given up for another.
func (p Plan) sources(m *Manager) (sources []spec.Source) {
	byName, inForce := map[string]spec.Source{}, templatesOf(spec.Value(m).Spec)
	var needed []string
	for _, action := range p.steps() {
		if action.Verb == Create && action.Target.Collection == spec.Templates {
			byName[action.Target.String()] = spec.Source{Template: action.To.Template}
		} else if next := templatesOf(action.To); len(next) > 0 {
			needed = append(needed, slices.DeleteFunc(slices.Clone(next), func(t string) bool { return slices.Contains(inForce, t) })...)
			inForce = next
		}
	}
	if p.replaces() || p.swapsForNamed() {
		needed = append(needed, slices.DeleteFunc(inForce, func(t string) bool { return p.drains(m, t) })...)
	}
	for _, template := range slices.Compact(slices.Sorted(slices.Values(needed))) {
		sources = append(sources, cmp.Or(byName[template], spec.Source{InstanceTemplate: template}))
	}
	return sources
}

func (p Plan) replaces() bool {
	return slices.ContainsFunc(p.steps(), func(a Action) bool { return a.Impact.Disruption == Replaced })
}

// swapsForNamed reports whether VMs are removed in the same plan that makes named ones.
func (p Plan) swapsForNamed() bool {
	return slices.ContainsFunc(p.steps(), func(a Action) bool { return a.Verb == CreateInstances }) &&
		slices.ContainsFunc(p.steps(), func(a Action) bool { return a.Removes > 0 })
}

// Check completes a plan with the answers to its questions. It blocks one that is bound to fail.
func (p Plan) Check(goal Goal, observed Observed, answers Answers) Plan {
	if !goal.mayEmptyByDrain() && !goal.Deleting {
		p, answers.Unserved = p.stillServing(observed.Manager, answers.Unserved)
	}
	services := map[string]BackendService{}
	for _, s := range slices.Concat(answers.Services, observed.Services) {
		services[s.Ref.String()] = s
	}
	var fault *spec.Error
	cannotRefill := answers.Unusable != "" && len(p.refillSources(observed.Manager)) > 0
	if answers.Unusable != "" && !cannotRefill {
		fault = &spec.Error{Code: CodeNotFound, Message: answers.Unusable}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		s := services[name]
		fault = cmp.Or(fault, p.missingPort(observed.Manager, s), p.stillUsed(s), p.onlyDrainedLeft(s))
	}
	if fault = cmp.Or(fault, p.clashingModes(observed), p.stillAutoscaled(goal, observed)); fault != nil && p.Blocked == nil {
		p.Blocked, p.Doomed = fault, true
	}
	p.noteOutage(observed, answers.Unserved)
	if cannotRefill {
		p.noteNoRefill(answers.Unusable)
	}
	if p.Outage != "" && !p.Doomed && goal.onlyRepairs() {
		return p.held()
	}
	if stuck := find(spec.Value(observed.Manager).Instances, Instance.stuck); stuck != nil && (p.replaces() || p.chosenRemoval() != nil) {
		p.Warnings = append(slices.Clone(p.Warnings), stuck.mayNotComeBack())
	}
	return p
}

// mayNotComeBack is for a VM that is stuck.
func (i Instance) mayNotComeBack() spec.Finding {
	detail := fmt.Sprintf("Compute is already failing to make VMs (%s), so any that it gives up may not come back", i.Errors[0].Code)
	return spec.Finding{Detail: detail}
}

// missingPort finds what Compute takes in silence, and its load balancer answers with 502.
func (p Plan) missingPort(m *Manager, s BackendService) *spec.Error {
	ports := spec.Value(m).Spec.NamedPorts
	_, had := ports[s.PortName]
	for _, action := range p.steps() {
		if action.Verb == SetNamedPorts || action.Verb == Create && action.Target.Collection == spec.Managers {
			ports = action.To.NamedPorts
		}
	}
	_, has := ports[s.PortName]
	if s.PortName == "" || has || p.entryIn(s) == nil || s.Backend != nil && !had {
		return nil
	}
	return &spec.Error{Code: CodeMissingPort, Message: fmt.Sprintf(
		"%s sends traffic to the named port %s, which the group would not have; give it in named_ports", s.Ref, s.PortName)}
}

func (p Plan) stillUsed(s BackendService) *spec.Error {
	for _, action := range p.steps() {
		switch {
		case action.Verb != Delete:
		case action.Target.Collection == spec.Managers && p.entryIn(s) != nil:
			return &spec.Error{Code: CodeInUse, Message: "the group is a backend of " + s.Ref.String() + ", which its spec does not name; " +
				"take it out of that service first"}
		case slices.Contains(s.HealthChecks, action.Target):
			return &spec.Error{Code: CodeInUse, Message: s.Ref.String() + " uses the group's health check " + action.Target.Name +
				", so that cannot be deleted; give the service a check of its own"}
		}
	}
	return nil
}

// onlyDrainedLeft goes by Compute's rules: a sole backend cannot be drained, and neither can all of a regional service's.
func (p Plan) onlyDrainedLeft(s BackendService) *spec.Error {
	entry := p.entryIn(s)
	written := slices.ContainsFunc(p.steps(), func(a Action) bool { return a.Target == s.Ref })
	drained := s.DrainedPeers + count(entry != nil)
	if !written || takesTraffic(entry) || len(s.Peers) > 0 || drained == 0 || drained > 1 && !s.Ref.Regional() {
		return nil
	}
	return &spec.Error{Code: CodeInUse, Message: "Compute refuses to leave " + s.Ref.String() + " with only a capacity_scaler of 0; " +
		"give it a backend that takes traffic first"}
}

// clashingModes goes call by call, as Compute does.
func (p Plan) clashingModes(observed Observed) *spec.Error {
	services := slices.Clone(observed.Services)
	for _, action := range p.steps() {
		written := find(services, func(s BackendService) bool { return s.Ref == action.Target })
		if written == nil {
			continue
		}
		written.Backend = p.entryIn(*written)
		mode := written.modeOf(written.Backend)
		if other := find(services, func(s BackendService) bool { return modesClash(mode, s.modeOf(s.Backend)) }); other != nil {
			return &spec.Error{Code: codeModeClash, Message: fmt.Sprintf("Compute lets no group have the balancing mode %s in %s "+
				"while it has %s in %s; only RATE and CONNECTION mix", mode, written.Ref.Name, other.modeOf(other.Backend), other.Ref.Name)}
		}
	}
	return nil
}

func (p Plan) stillAutoscaled(goal Goal, observed Observed) *spec.Error {
	a := observed.AutoscalerOf(goal.Key.Manager())
	if !goal.Deleting || a == nil || observed.Manager == nil || !goal.Memory.Owns(observed.Manager.Identity) || p.Memory.Owns(a.Identity) {
		return nil
	}
	return &spec.Error{Code: CodeInUse, Message: "someone else attached the autoscaler " + a.Ref.Name +
		", and Compute deletes no group that has one; delete it, or make it migd's with accept-drift"}
}
