package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/migd/migd/internal/spec"
)

// callLimit is the most VMs that one Compute call takes.
const callLimit = 1000

func (p *planner) member(name string) *Instance {
	return find(p.manager.Instances, func(i Instance) bool { return i.Name == name })
}

// stateChanges compares two states of one VM.
func (p *planner) stateChanges(vm string, from, to spec.PreservedState) []spec.Change {
	normal := func(state spec.PreservedState) *spec.PreservedState {
		s := spec.Spec{StatefulConfig: map[string]spec.InstanceConfig{vm: {PreservedState: &state}}}
		return s.WithDefaults(p.goal.Key, 1).StatefulConfig[vm].PreservedState
	}
	return spec.Diff(configField(vm)+".preserved_state", normal(from), normal(to))
}

func configField(vm string) string { return spec.Field("spec.stateful_config", vm) }

// changedConfigs gives the entries whose VM is in the group under another config than the spec's.
func (p *planner) changedConfigs() map[string]spec.InstanceConfig {
	changed := map[string]spec.InstanceConfig{}
	for vm, wanted := range p.want.StatefulConfig {
		if member := p.member(vm); member == nil || member.leaving() {
			continue
		}
		live := p.manager.Configs[vm]
		if live.Deleted || len(p.stateChanges(vm, live.State, spec.Value(wanted.PreservedState))) > 0 {
			changed[vm] = spec.InstanceConfig{PreservedState: wanted.PreservedState}
		}
	}
	return changed
}

// writeInstanceConfigs stores every config before it applies any, since applying may replace a VM.
func (p *planner) writeInstanceConfigs() {
	if p.manager.Detailed {
		p.Memory.HasConfigs = len(p.want.StatefulConfig)+len(p.manager.Configs) > 0
	}
	changed := p.changedConfigs()
	for vms := range slices.Chunk(slices.Sorted(maps.Keys(changed)), callLimit) {
		action := p.onManager(UpdateConfigs, "the config of "+listed(vms)+" differs from the spec", nil)
		action.To.StatefulConfig = map[string]spec.InstanceConfig{}
		for _, vm := range vms {
			action.To.StatefulConfig[vm] = changed[vm]
			var live spec.PreservedState
			if config := p.manager.Configs[vm]; !config.Deleted {
				live = config.State
			}
			action.Changes = append(action.Changes, p.stateChanges(vm, live, spec.Value(changed[vm].PreservedState))...)
		}
		p.add(action)
	}
	p.deleteInstanceConfigs()

	for _, vm := range slices.Sorted(maps.Keys(p.want.StatefulConfig)) {
		if _, written := changed[vm]; written || p.manager.Configs[vm].Unapplied {
			p.applyConfig(vm, p.want.StatefulConfig[vm], "its per-instance config is not in effect yet")
		}
	}
	for _, vm := range slices.Sorted(maps.Keys(p.goal.Retired)) {
		if live, found := p.manager.Configs[vm]; found && (!live.Deleted || live.Unapplied) {
			p.applyConfig(vm, p.goal.Retired[vm], "remove_state_on_destroy takes its state off at once")
		}
	}
}

func (p *planner) deleteInstanceConfigs() {
	var unwanted []string
	for vm, live := range p.manager.Configs {
		if _, wanted := p.want.StatefulConfig[vm]; !wanted && !live.Deleted {
			unwanted = append(unwanted, vm)
		}
	}
	slices.Sort(unwanted)
	for vms := range slices.Chunk(unwanted, callLimit) {
		action := p.onManager(DeleteConfigs, "the spec does not name "+listed(vms)+"; the config goes and the VM stays", nil)
		for _, vm := range vms {
			action.Instances = append(action.Instances, Member{Name: vm})
			action.Changes = append(action.Changes, spec.Change{Field: configField(vm), From: spec.InstanceConfig{PreservedState: new(p.manager.Configs[vm].State)}})
		}
		p.add(action)
	}
}

// applyConfig brings one VM up to date within the entry's limits. If they are too tight, Compute refuses.
func (p *planner) applyConfig(vm string, entry spec.InstanceConfig, why string) {
	member := p.member(vm)
	if member == nil || member.leaving() {
		return
	}
	// The call has no request id, so sending it again in the middle of an update could restart the VM twice.
	if member.updating() {
		p.Waiting = "the VM " + vm + " is being updated"
		return
	}
	needed := update{Refreshed, 1}
	onlyMetadata := true
	for _, change := range p.stateChanges(vm, member.State, spec.Value(entry.PreservedState)) {
		onlyMetadata = onlyMetadata && strings.HasPrefix(change.Field, configField(vm)+".preserved_state.metadata")
	}
	// A disk may be the boot disk, and Compute applies a pending template in the same go.
	if !onlyMetadata || p.backlog.Disruption == Replaced {
		needed.Disruption = Replaced
	}
	action := p.onManager(ApplyUpdates, "update "+vm+": "+why, nil)
	action.Instances = []Member{{member.Zone, vm}}
	action.Limits = spec.InstanceConfig{
		MinimalAction:        new(cmp.Or(spec.Value(entry.MinimalAction), spec.None)),
		MostDisruptiveAction: new(cmp.Or(spec.Value(entry.MostDisruptiveAction), spec.Replace)),
	}
	action.Impact = needed.within(*action.Limits.MinimalAction, action.Limits.MostDisruptiveAction)
	p.add(action)
}

func (p *planner) createNamedVMs() {
	if !p.manager.Detailed || slices.ContainsFunc(p.Actions, func(a Action) bool { return a.Verb == CreateInstances }) {
		return
	}
	var missing []string
	for _, vm := range slices.Sorted(maps.Keys(p.want.StatefulConfig)) {
		switch member := p.member(vm); {
		case member == nil:
			missing = append(missing, vm)
		case member.leaving():
			p.Waiting = "the VM " + vm + " is leaving the group, and can be made again once it has gone"
			// It has left the size already; its place is kept, or a resize would fill it with an unnamed VM.
			p.size++
			p.returning++
		}
	}
	for vms := range slices.Chunk(missing, callLimit) {
		action := p.onManager(CreateInstances, "the group has no VM named "+listed(vms), nil)
		action.To.StatefulConfig = map[string]spec.InstanceConfig{}
		for _, vm := range vms {
			config := spec.InstanceConfig{PreservedState: p.want.StatefulConfig[vm].PreservedState}
			action.To.StatefulConfig[vm] = config
			action.Changes = append(action.Changes, spec.Change{Field: configField(vm), To: config})
		}
		p.add(action)
		p.size += len(vms)
	}
}

func listed(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}
