package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/migd/migd/internal/spec"
)

// Roll is a caller's wish to restart, replace or update VMs. Compute's call for that acts on all the VMs that it is
// given at once, so the budget is kept here.
type Roll struct {
	// ID tells this wish from an earlier one.
	ID                   string        `json:"id"`
	MinimalAction        spec.VMAction `json:"minimal_action"`
	MostDisruptiveAction spec.VMAction `json:"most_disruptive_action"`
	// Instances are in the order of their turns. It is empty for all the running VMs.
	Instances []string `json:"instances,omitempty"`
	// Batch is how many VMs may be down at once. It is 0 where the caller has not said.
	Batch int `json:"batch,omitempty"`
	// UnlessProactive leaves the VMs to Compute if the live update policy moves them anyway.
	UnlessProactive bool `json:"unless_proactive,omitempty"`
	// GuardedBy is the require_rollout policy that selects the group now, if any. Each pass looks that up anew.
	GuardedBy string `json:"-"`
	// Roster is set for a large roll, and only for storing it.
	Roster Roster `json:"roster,omitempty"`
}

// Rolling is how far a roll has come.
type Rolling struct {
	ID string `json:"id"`
	// Left has the ids of the VMs whose turn has not come, by name. It is filled once, so no VM is rolled twice.
	Left map[string]string `json:"left,omitempty"`
	// OnRoster is set only while this is stored. It has a bit for each VM of the roster, which stands for its entry in Left.
	OnRoster []byte `json:"on_roster,omitempty"`
	// Ailing were down before the roll, and are no part of it. They use up the budget, but nobody waits for them.
	Ailing []string `json:"ailing,omitempty"`
}

// Rolled notes that Compute has taken the call for these VMs.
func (m Memory) Rolled(names []string) Memory {
	if m.Rolling != nil {
		m.Rolling = new(*m.Rolling)
		m.Rolling.Left = maps.Clone(m.Rolling.Left)
		for _, name := range names {
			delete(m.Rolling.Left, name)
		}
	}
	return m
}

// follows allows for a roll that is nil.
func (r *Roll) follows(planned Plan) bool {
	return r != nil && (!r.UnlessProactive || spec.Value(planned.Spec.UpdatePolicy).Type != spec.Proactive)
}

// Preview is Make for a person.
func Preview(goal Goal, observed Observed) Plan {
	return Make(goal, observed).WithWholeRoll(goal.Roll, observed.Manager)
}

// WithWholeRoll has all that is left of a roll as one deferred action, since its batches are chosen one by one.
func (p Plan) WithWholeRoll(roll *Roll, m *Manager) Plan {
	p = p.withListedConfigs(m)
	if !roll.follows(p) || m == nil || p.Blocked != nil {
		return p
	}
	p.Actions = slices.DeleteFunc(slices.Clone(p.Actions), func(a Action) bool { return a.Rolls })
	if vms := roll.vmsLeft(p, m); vms > 0 {
		p.Deferred = append(slices.Clone(p.Deferred), Action{
			Verb: ApplyUpdates, Target: m.Ref, Reason: fmt.Sprintf("%s the VMs, %d at a time", roll.verb(), min(vms, roll.budget(m))),
			Impact: roll.impactOn(vms), Interrupts: roll.interrupts(m, vms), Budget: roll.budget(m),
		})
		if roll.MostDisruptiveAction != spec.Replace && !m.VersionReached {
			p.Warnings = append(slices.Clone(p.Warnings), spec.Finding{Detail: "some VMs have a new template pending, which a roll applies; " +
				"it fails if that needs a replacement, which replace and apply-updates allow"})
		}
	}
	return p
}

// vmsLeft is an upper limit until the roll has begun, which it does once the plan has nothing else to do.
func (r Roll) vmsLeft(planned Plan, m *Manager) int {
	if rolling := spec.Value(planned.Memory.Rolling); rolling.ID == r.ID {
		return len(rolling.Left)
	}
	if len(r.Instances) > 0 {
		return len(r.Instances)
	}
	if size, enforced := planned.Spec.EnforcedSize(); enforced {
		return size
	}
	return m.Size()
}

func (r Roll) impactOn(vms int) Impact {
	return update{Replaced, vms}.within(r.MinimalAction, &r.MostDisruptiveAction)
}

func (r Roll) verb() string {
	return cmp.Or(map[spec.VMAction]string{spec.Restart: "restart", spec.Replace: "replace"}[r.MinimalAction], "update")
}

// withRoll adds the next batch to a plan that has nothing else to do. While configs wait, it takes only VMs that are down.
func withRoll(planned Plan, roll *Roll, observed Observed) Plan {
	m := observed.Manager
	switch {
	case !roll.follows(planned):
		planned.Memory.Rolling = nil
		return planned
	case len(planned.Actions) > 0 || planned.Blocked != nil || planned.Waiting != "" && !planned.AwaitsConfigs:
		return planned
	case m == nil:
		planned.Blocked = &spec.Error{Code: CodeNotFound, Message: "Compute has no such group, so there are no VMs to roll"}
		return planned
	}
	vms := slices.DeleteFunc(slices.Clone(m.Instances), func(i Instance) bool { return i.Standby })
	rolling := spec.Value(planned.Memory.Rolling)
	begins := rolling.ID != roll.ID
	if begins {
		if rolling, planned.Blocked = roll.start(m, vms); planned.Blocked != nil {
			return planned
		}
	}
	upToDate := m.upToDate()
	left := slices.DeleteFunc(slices.Clone(vms), func(vm Instance) bool {
		id, listed := rolling.Left[vm.Name]
		return !listed || !roll.needs(m, vm, id, upToDate(vm))
	})
	if begins {
		if planned.Blocked = cmp.Or(roll.needsReplacement(observed, left), roll.lacksRoom(m, left)); planned.Blocked != nil {
			// The way on that the error names takes VMs down.
			if stuck := find(vms, Instance.stuck); stuck != nil {
				planned.Warnings = append(slices.Clone(planned.Warnings), stuck.mayNotComeBack())
			}
			return planned
		}
	}
	rolling.Left = idsByName(left)
	planned.Memory.Rolling = &rolling

	if planned.AwaitsConfigs {
		// A VM that serves takes up its config first, within its entry's limits.
		batch := roll.nextBatch(m, left)
		if serving := slices.IndexFunc(batch, Instance.mayServe); serving >= 0 {
			batch = batch[:serving]
		}
		if len(batch) > 0 && rolling.awaited(m, vms) == "" {
			planned.Actions = []Action{roll.action(m, batch, len(left))}
		}
		return planned
	}
	if planned.Waiting = rolling.awaited(m, vms); planned.Waiting != "" || len(left) == 0 {
		return planned
	}
	if batch := roll.nextBatch(m, left); len(batch) > 0 {
		planned.Actions = []Action{roll.action(m, batch, len(left))}
	} else {
		planned.Waiting = fmt.Sprintf("no VM is rolled until enough of those that are down are back: "+
			"%d VMs are left to roll, but %d are down already, and only %d may be; a larger batch goes on",
			len(left), m.down(), roll.budget(m))
	}
	return planned
}

func (r Roll) start(m *Manager, vms []Instance) (Rolling, *spec.Error) {
	all := idsByName(vms)
	exists := func(name string) bool {
		_, found := all[name]
		return found
	}
	if unknown := slices.DeleteFunc(slices.Clone(r.Instances), exists); len(unknown) > 0 {
		message := "the group has no running VM named " + listed(unknown) + ", so no VM was touched"
		return Rolling{}, &spec.Error{Code: CodeNoSuchInstance, Message: message}
	}
	rolling := Rolling{ID: r.ID, Left: map[string]string{}}
	isNamed, upToDate := among(r.Instances), m.upToDate()
	for _, vm := range vms {
		if (len(r.Instances) == 0 || isNamed(vm.Name)) && r.needs(m, vm, vm.ID, upToDate(vm)) {
			rolling.Left[vm.Name] = vm.ID
		} else if !vm.Ready() && !vm.leaving() {
			rolling.Ailing = append(rolling.Ailing, vm.Name)
		}
	}
	if named := m.namesAtRisk(rolling.Left); len(named) > 0 && r.MostDisruptiveAction == spec.Replace {
		return Rolling{}, &spec.Error{Code: CodeWouldLoseNames, Message: "Compute would give new names to the VMs that replace " +
			listed(named) + ", so no VM was touched; set update_policy.replacement_method to RECREATE, with no max_surge, " +
			"or leave these VMs out"}
	}
	return rolling, nil
}

// namesAtRisk picks the named VMs that Compute would substitute, as it does unless the group has state.
func (m *Manager) namesAtRisk(vms map[string]string) []string {
	hasState := func(config InstanceConfig) bool { return !config.State.Empty() }
	if spec.Value(spec.Value(m.Spec.UpdatePolicy).ReplacementMethod) == spec.Recreate || m.Spec.HasStatefulPolicy() ||
		slices.ContainsFunc(slices.Collect(maps.Values(m.Configs)), hasState) {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(vms)), func(vm string) bool {
		config, named := m.Configs[vm]
		return !named || config.Deleted
	})
}

func idsByName(vms []Instance) map[string]string {
	ids := map[string]string{}
	for _, vm := range vms {
		ids[vm.Name] = vm.ID
	}
	return ids
}

// needs reports whether a VM that had this id when the roll began has yet to be rolled. One that is being restarted or
// has been made anew has not, whether that is the work of a call whose reply was lost, or of autohealing, unless
// that leaves it down on an old template.
func (r Roll) needs(m *Manager, vm Instance, id string, upToDate bool) bool {
	switch {
	case vm.leaving():
		return false
	case spec.ActionRank(r.MinimalAction) < spec.ActionRank(spec.Restart):
		return r.MinimalAction != spec.None || !upToDate
	case r.MinimalAction == spec.Replace && vm.isStranded(m.Spec):
		return true
	case vm.stuck():
		return r.MinimalAction == spec.Replace && !upToDate
	}
	return vm.ID == id && vm.Status != "" && vm.Action != "RECREATING" && (vm.Action != "RESTARTING" || r.MinimalAction != spec.Restart)
}

// upToDate gives a test that is false where it cannot be told: beside a canary, only Compute knows which VMs are to move.
func (m *Manager) upToDate() func(Instance) bool {
	listsIntentions := m.listsIntentions()
	return func(vm Instance) bool {
		// The manager's word alone is not enough, since it may still speak of the versions before the last patch.
		onVersion := m.namesSoleVersion(vm) && !listsIntentions || m.VersionReached && m.hasVersion(spec.RefOf(vm.Template))
		return onVersion && m.ConfigEffective && !m.Configs[vm.Name].Unapplied
	}
}

func (m *Manager) namesSoleVersion(vm Instance) bool {
	return len(m.Spec.Versions) == 0 && vm.Template == m.Spec.InstanceTemplate && vm.Version == spec.Value(m.Spec.DefaultVersionName)
}

// listsIntentions reports whether every VM is listed with a version that the manager says is not reached. Compute's reference
// calls that field the intended version, so then it tells nothing of what a VM runs.
func (m *Manager) listsIntentions() bool {
	lags := func(vm Instance) bool { return vm.Template != "" && !m.namesSoleVersion(vm) }
	return !m.VersionReached && !slices.ContainsFunc(m.Instances, lags)
}

// awaited says what must be well before the roll goes on: the VMs that have been rolled, and any in their place.
func (r Rolling) awaited(m *Manager, vms []Instance) string {
	var awaited []string
	isAiling := among(r.Ailing)
	for _, vm := range vms {
		if _, left := r.Left[vm.Name]; !left && !vm.Ready() && !isAiling(vm.Name) {
			awaited = append(awaited, vm.Name+vm.trouble())
		}
	}
	switch {
	case len(awaited) > 0:
		return fmt.Sprintf("waiting for %s to be ready; %d VMs are left to roll", listed(awaited), len(r.Left))
	case !m.Stable && !slices.ContainsFunc(vms, func(vm Instance) bool { return !vm.Ready() }):
		// A call that is done has only scheduled its work, which no VM may show yet.
		return "Compute has VM actions scheduled"
	}
	return ""
}

// stuck reports whether Compute tries in vain to make the VM. Waiting will not help it, but another template may.
func (i Instance) stuck() bool {
	return len(i.Errors) > 0 && i.Status != "RUNNING" && i.Action != spec.None
}

func (i Instance) trouble() string {
	for _, failure := range i.Errors {
		return " (" + failure.Code + ")"
	}
	state := i.Health
	switch {
	case i.Action != spec.None:
		state = i.Action
	case i.Status != "RUNNING":
		state = i.Status
	case i.Up():
		state = "not healthy for its load balancer"
	}
	return " (" + strings.ToLower(state) + ")"
}
