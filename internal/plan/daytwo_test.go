package plan

import (
	"testing"

	"github.com/migd/migd/internal/spec"
)

const (
	globalPath = "projects/kiln/global/"
	oneAtATime = `, "update_policy": {"type": "OPPORTUNISTIC", "minimal_action": "REPLACE", "max_unavailable": {"fixed": 1}}`
)

// all makes several changes to a world, in order.
func all(changes ...func(*world)) func(*world) {
	return func(w *world) {
		for _, change := range changes {
			change(w)
		}
	}
}

func inMode(mode DriftMode, edited ...spec.Path) func(*world) {
	return func(w *world) { w.Drift, w.Edited = mode, edited }
}

func resizedTo(size int) func(*world) { return func(w *world) { w.Manager.Spec.TargetSize = &size } }

// afterPlanning remembers what a pass would have, up to its first write.
func afterPlanning(w *world) { w.Memory = Make(w.Goal, w.Observed).Memory }

func TestPlansInEachDriftMode(t *testing.T) {
	incident := all(resizedTo(9), func(w *world) {
		w.Manager.Spec.Description, w.Manager.Spec.InstanceTemplate = new("By hand."), globalPath+"instanceTemplates/web-v2"
	})
	loosened := func(w *world) {
		config := w.Autoscalers[0].Spec.AutoscalerConfig
		config.MinReplicas, config.MaxReplicas = 1, 50
	}
	tell(t, "modes", []story{
		{"Repair undoes everything", zonal, v1 + four + rolls, "", all(inMode(Repair), incident)},
		{"Safe undoes what harms no VM", zonal, v1 + four + rolls, "", all(inMode(Safe), incident)},
		{"Report undoes nothing", zonal, v1 + four + rolls, "", all(inMode(Report), incident)},
		{"An edit applies only what it changed", zonal, v1 + four + rolls, v1 + ten + rolls,
			all(inMode(Report, spec.Path{"target_size"}), incident)},
		{"Safe gives an autoscaler more room, and never less", zonal, v1 + autoscaled, "", all(inMode(Safe), loosened)},
		{"Removing an autoscaler counts as removing VMs", zonal, v1 + autoscaled, v1, inMode(Safe, spec.Path{"autoscaler_config"})},
		{"Report leaves a deleted group deleted", zonal, v1 + four, "", all(inMode(Report), func(w *world) { w.Manager = nil })},
		{"A rollout that an edit stopped on its way is let go again", zonal, v1 + four + rolls, v2 + four + rolls + keptDisk, all(
			inMode(Report, spec.MustPaths("instance_template", "stateful_disks", "update_policy.replacement_method", "update_policy.max_surge")...),
			func(w *world) {
				planned := Make(w.Goal, w.Observed)
				w.Memory, w.Manager.Spec, w.Manager.VersionReached = planned.Memory, planned.Actions[0].To, false
			}, resizedTo(4),
		)},
	})
}

func TestPlansOfParking(t *testing.T) {
	park := func(w *world) { w.Parked, w.Parking = true, true }
	parked := all(park, afterPlanning, resizedTo(0), func(w *world) {
		w.Parking, w.Manager.Instances = false, nil
		for _, a := range w.Autoscalers {
			a.Spec.AutoscalerConfig.Mode = new(spec.Off)
		}
	})
	unpark := all(inMode(Report), func(w *world) { w.Parked, w.Parking = false, true })
	tell(t, "parking", []story{
		{"The autoscaler stops before the VMs go", zonal, v1 + autoscaled, "", park},
		{"A percentage gives way to a fixed budget first", regional, v1 + ten + inPercent, "", park},
		{"An edit reaches a parked group, and starts no VM", zonal, v1 + four, v2 + ten, parked},
		{"Repair removes VMs that were started by hand", zonal, v1 + four, "", all(parked, resizedTo(2))},
		{"Safe leaves them", zonal, v1 + four, "", all(parked, resizedTo(2), inMode(Safe))},
		{"The size comes back before the autoscaler", zonal, v1 + autoscaled, "", all(resizedTo(7), parked, unpark)},
		{"Unparking removes no VM", zonal, v1 + four, "", all(parked, resizedTo(6), unpark)},
		{"State is never parked", zonal, v1 + four + keptDisk, "", park},
	})
}

func TestPlansOfARoll(t *testing.T) {
	roll := func(least spec.VMAction, names ...string) func(*world) {
		return func(w *world) {
			w.Roll = &Roll{ID: "1", MinimalAction: least, MostDisruptiveAction: spec.Replace, Instances: names}
			if least == spec.Restart {
				w.Roll.MostDisruptiveAction = least
			}
			for i := range w.Manager.Instances {
				w.Manager.Instances[i].Template, w.Manager.Instances[i].Version = w.Manager.Spec.InstanceTemplate, "default"
			}
		}
	}
	vm := func(i int, change func(*Instance)) func(*world) {
		return func(w *world) { change(&w.Manager.Instances[i]) }
	}
	unhealthy := func(vm *Instance) { vm.Health = "UNHEALTHY" }
	outdated := func(vm *Instance) { vm.Template = globalPath + "instanceTemplates/web-v0" }
	restarting := func(vm *Instance) { vm.Action, vm.Health = "RESTARTING", "HEALTHY" }
	unmakeable := func(vm *Instance) {
		vm.Status, vm.Action, vm.Errors = "", "CREATING", []spec.Error{{Code: "INVALID_USAGE"}}
	}
	tell(t, "roll", []story{
		{"A batch takes from each zone in turn", regional, v1 + ten, "", roll(spec.Restart)},
		{"A batch is never the whole group", regional, v1 + `, "target_size": 3`, "", roll(spec.Restart)},
		{"A VM that is down goes first", zonal, v1 + four + oneAtATime, "", all(roll(spec.Replace), vm(2, unhealthy))},
		{"The next batch waits for the last", zonal, v1 + four + oneAtATime, "", all(roll(spec.Restart), afterPlanning, vm(0, restarting))},
		{"A VM that is no part of the roll uses up its budget", zonal, v1 + four + oneAtATime, "",
			all(roll(spec.Restart, "web-0"), vm(1, unhealthy))},
		{"An unknown name stops it all", zonal, v1 + four, "", roll(spec.Restart, "web-0", "typo")},
		{"An update believes a VM over its manager", zonal, v1 + four, "", all(roll(spec.None), vm(3, outdated))},
		{"A VM that cannot be made is not waited for", zonal, v1 + four + oneAtATime, "",
			all(roll(spec.Replace), vm(3, outdated), vm(3, unmakeable))},
		{"A roll does not begin if such VMs fill its budget", zonal, v1 + four + oneAtATime, "", all(roll(spec.Restart), vm(3, unmakeable))},
		{"One that has begun waits for them", zonal, v1 + four + oneAtATime, "", all(roll(spec.Restart), afterPlanning, vm(3, unmakeable))},
	})
}

func TestPlansOfTemplates(t *testing.T) {
	template := func(image string) string {
		return `"template": {"machine_type": "e2-small", "boot_disk": {"image": "` + globalPath + `images/` + image +
			`"}, "network_interfaces": [{}]}`
	}
	resolved := func(w *world) {
		w.Observed.Images = spec.Images{w.Unresolved()[0].Digest(): globalPath + "images/app-7"}
	}
	exists := func(matches bool) func(*world) {
		return func(w *world) {
			ref := w.Pinned()["default"].Ref
			live := &Template{Identity: Identity{Ref: ref, ID: "2"}}
			if matches {
				live.Properties = w.Pinned()["default"].InstanceProperties(nil)
			}
			w.Templates = map[spec.Ref]*Template{ref: live}
		}
	}
	fiveOld := func(w *world) {
		w.Templates = map[spec.Ref]*Template{}
		for _, name := range []string{"web-a", "web-b", "web-c", "web-d", "web-e"} {
			ref := spec.RefOf(globalPath + "instanceTemplates/" + name)
			w.Memory, w.Templates[ref] = w.Memory.With(Owned{Ref: ref, ID: "2"}), &Template{Identity: Identity{Ref: ref, ID: "2"}}
		}
	}
	tell(t, "templates", []story{
		{"A template is made before the group points at it", zonal, v1 + four + rolls, template("app-1") + four + rolls, nil},
		{"A family stands for the image that it had", zonal, "", template("family/app"), resolved},
		{"A family with no image stops everything", zonal, v1, template("family/app") + four, nil},
		{"An equal template of that name is used", zonal, v1, template("app-1"), exists(true)},
		{"Another of that name is a conflict", zonal, v1, template("app-1"), exists(false)},
		{"The last three stay", zonal, v1 + four, "", fiveOld},
		{"So does one that a VM runs", zonal, v1 + four, "",
			all(fiveOld, func(w *world) { w.Manager.Instances[0].Template = globalPath + "instanceTemplates/web-a" })},
		{"A delete takes them all, after the group", zonal, v1, "", all(fiveOld, func(w *world) { w.Deleting = true })},
	})
}

func TestPlansOfBackends(t *testing.T) {
	const (
		port   = `, "named_ports": {"http": 80}`
		behind = port + `, "backends": [{"service": "` + globalPath + `backendServices/lb"}]`
	)
	lb := spec.RefOf(globalPath + "backendServices/lb")
	service := func(entry *spec.Backend) func(*world) {
		return func(w *world) {
			w.Services = []BackendService{{Identity: Identity{Ref: lb, ID: "2"}, Backend: entry}}
			if entry != nil {
				entry.Service, w.Memory.Attached = lb.String(), []spec.Ref{lb}
			}
		}
	}
	tell(t, "backends", []story{
		{"A group is attached once it has its port", zonal, v1, v1 + behind, service(nil)},
		{"It is detached before it loses its port", zonal, v1 + port, v1, service(&spec.Backend{})},
		{"And before it is deleted", zonal, v1 + four, "", all(service(&spec.Backend{}), func(w *world) { w.Deleting = true })},
		{"A capacity that was changed by hand is repaired", zonal, v1 + port, v1 + behind, service(&spec.Backend{CapacityScaler: new(0.5)})},
		{"An entry that migd was never told of is left", zonal, v1, "",
			all(service(&spec.Backend{}), func(w *world) { w.Memory.Attached = nil })},
		{"A missing service stops nothing else", zonal, v1, v1 + behind, nil},
		{"Where drift is left, so is a missing service", zonal, v1 + port, v1 + behind, inMode(Report)},
	})
}
