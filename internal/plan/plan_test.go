package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/spec"
)

// Pieces of specs. Each but the first two starts with its comma.
const (
	v1, v2     = `"instance_template": "web-v1"`, `"instance_template": "web-v2"`
	four, ten  = `, "target_size": 4`, `, "target_size": 10`
	rolls      = `, "update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE"}`
	gently     = `, "update_policy": {"type": "PROACTIVE", "minimal_action": "NONE"}`
	inPercent  = `, "update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE", "max_surge": {"percent": 20}}`
	healed     = `, "health_check_config": {"http": {}}, "auto_healing_policies": {"initial_delay_sec": 30}`
	autoscaled = `, "autoscaler_config": {"min_replicas": 4, "max_replicas": 8}`
	keptDisk   = `, "stateful_disks": {"data": false}`
	shardOne   = `, "stateful_config": {"db-0": {"preserved_state": {"metadata": {"shard": "1"}}}}`
	shardTwo   = `, "stateful_config": {"db-0": {"preserved_state": {"metadata": {"shard": "2"}}}}`
)

func TestPlansOfALifeCycle(t *testing.T) {
	tell(t, "lifecycle", []story{
		{"A new group is made from what it refers to outwards", regional, "", v1 + healed + autoscaled, nil},
		{"A delete goes the other way", regional, v1 + healed + autoscaled + `, "target_stopped_size": 1`, "",
			func(w *world) { w.Deleting = true }},
		{"A group that was deleted by hand is made again", zonal, v1 + four, "", func(w *world) { w.Manager = nil }},
		{"Ports have a call of their own", zonal, v1, v1 + `, "description": "New.", "named_ports": {"http": 80}`, nil},
		{"A health check changes in place", zonal, v1 + `, "health_check_config": {"tcp": {}}`,
			v1 + `, "health_check_config": {"tcp": {"port": 22}}`, nil},
		{"A renamed health check goes only once it is unused", zonal, v1 + healed,
			v1 + `, "health_check_config": {"name": "up", "http": {}}, "auto_healing_policies": {"initial_delay_sec": 30}`, nil},
		{"The base name cannot change", zonal, v1, v1 + `, "base_instance_name": "vm"`, nil},
	})
}

func TestPlansOfARollout(t *testing.T) {
	canary := func(size string) string {
		return `, "versions": {"next": {"instance_template": "web-v2", "target_size": ` + size + `}}`
	}
	renamed := func(w *world) { w.Manager.Spec.DefaultVersionName = new("0/restart") }
	tell(t, "rollout", []story{
		{"A new template leaves the VMs alone", zonal, v1 + four, v2 + four, nil},
		{"A proactive policy replaces them all, before the group grows", zonal, v1 + four + rolls, v2 + ten + rolls, nil},
		{"A canary replaces its share", zonal, v1 + ten + rolls, v1 + ten + rolls + canary(`{"percent": 30}`), nil},
		{"A label needs only a refresh", zonal, v1 + four + gently, v1 + gently + `, "all_instances_config": {"labels": {"a": "b"}}`, nil},
		{"Turning PROACTIVE on lets the backlog go", zonal, v1 + four, v1 + rolls, func(w *world) { w.Manager.VersionReached = false }},
		{"A rename in the spec rolls the VMs", zonal, v1 + four + rolls, v1 + rolls + `, "default_version_name": "blue"`, nil},
		{"A rename made outside is kept", zonal, v1 + four + rolls, "", renamed},
		{"A rename made outside ends with its template", zonal, v1 + four + rolls, v2 + rolls, renamed},
		{"An even shape moves VMs between zones", regional, v1 + four + `, "distribution_policy": {"target_shape": "ANY"}`, v1, nil},
		{"Redistribution stays off over uneven zones", regional, v1 + four + `, "distribution_policy": {"target_shape": "BALANCED"}`, v1,
			func(w *world) { w.Manager.Instances[1].Zone = "europe-west1-b" }},
	})
}

func TestPlansOfASize(t *testing.T) {
	const canary = `, "versions": {"next": {"instance_template": "web-v2", "target_size": {"fixed": 2}}}`
	tell(t, "size", []story{
		{"Shrinking removes VMs", zonal, v1 + ten, v1 + four, nil},
		{"It may take the canaries, which others then replace", zonal, v1 + ten + rolls + canary, v1 + four + rolls + canary, nil},
		{"So may an autoscaler's maximum", zonal, v1 + ten + rolls + canary, v1 + autoscaled + rolls + canary, nil},
		{"Nothing is replaced unless the policy is PROACTIVE", zonal, v1 + ten + canary, v1 + four + canary, nil},
		{"An absent size is left alone", zonal, v1 + ten, v1, nil},
		{"So is one that an autoscaler moves", zonal, v1 + four + autoscaled, v1 + ten + autoscaled, nil},
		{"The autoscaler goes before a resize", regional, v1 + autoscaled, v1 + ten, nil},
		{"Or is turned off before it", regional, v1 + autoscaled,
			v1 + ten + `, "autoscaler_config": {"min_replicas": 4, "max_replicas": 8, "mode": "OFF"}`, nil},
		{"An autoscaler's maximum removes VMs", zonal, v1 + ten, v1 + autoscaled, nil},
		{"A percentage waits for the resize, and the template does not", regional, v1 + four + rolls, v2 + ten + inPercent, nil},
		{"A percentage waits for the autoscaler", regional, v1 + four + rolls,
			v1 + inPercent + `, "autoscaler_config": {"min_replicas": 10, "max_replicas": 20}`, nil},
		{"But not for one that cannot work", regional, v1 + autoscaled + rolls,
			v1 + inPercent + `, "autoscaler_config": {"min_replicas": 10, "max_replicas": 20}`,
			func(w *world) {
				w.Autoscalers[0].State, w.Autoscalers[0].Details = "ERROR", []spec.Error{{Message: "The group is stateful."}}
			}},
		{"A percentage goes before the group shrinks", regional, v1 + ten + inPercent, v1 + four + rolls, nil},
		{"The size limit falls after the size", zonal, v1 + `, "target_size": 1001, "list_managed_instances_results": "PAGINATED"`, v1 + four,
			nil},
		{"Standby VMs do not change pools", zonal, v1 + `, "target_stopped_size": 2`, v1 + `, "target_suspended_size": 2`, nil},
	})
}

func TestPlansOfState(t *testing.T) {
	doing := func(action string) func(*world) {
		return func(w *world) { w.Manager.Instances[0].Action = action }
	}
	tell(t, "state", []story{
		{"Named VMs come before the rest", zonal, "", v1 + four + shardOne, nil},
		{"State is protected before a rollout", regional, v1 + autoscaled + rolls, v2 + rolls + keptDisk, nil},
		{"A changed config is stored and then applied", zonal, v1 + shardOne, v1 + shardTwo, nil},
		{"Under PROACTIVE, storing it is enough to replace the VM", zonal, v1 + rolls + shardOne, v1 + rolls + shardTwo, nil},
		{"With a new template too, the rollout waits until it is in force", zonal, v1 + rolls + shardOne, v2 + rolls + shardTwo, nil},
		{"A VM is not updated twice at once", zonal, v1 + shardOne, v1 + shardTwo, doing("RESTARTING")},
		{"A named VM that is leaving keeps its place", zonal, v1 + four + shardOne, "", func(w *world) {
			doing("DELETING")(w)
			w.Manager.Spec.TargetSize = new(3)
		}},
		{"A VM that is given a name needs no update", zonal, v1 + four, v1 + `, "stateful_config": {"web-0": {}}`, nil},
		{"A removed entry keeps its VM and, for now, its state", zonal, v1 + shardOne, v1, nil},
		{"Unless it says otherwise", zonal,
			v1 + `, "stateful_config": {"db-0": {"remove_state_on_destroy": true, "preserved_state": {"metadata": {"shard": "1"}}}}`, v1, nil},
		{"Shrinking spares named VMs and keeps the zones even", regional, v1 + `, "target_size": 6` + shardOne,
			v1 + `, "target_size": 3` + shardOne, nil},
		{"Shrinking waits until standby VMs can be told from the others", zonal, v1 + ten + shardOne + `, "target_stopped_size": 1`,
			v1 + four + shardOne + `, "target_stopped_size": 1`, nil},
	})
}

func TestPlansBesideWhatIsNotOurs(t *testing.T) {
	attach := func(w *world) {
		w.Autoscalers = []Autoscaler{{
			Identity: Identity{Ref: w.Key.Autoscaler("theirs"), ID: "9"}, Target: w.Key.Manager(),
			Spec: spec.Spec{AutoscalerConfig: &spec.Autoscaler{}},
		}}
	}
	tell(t, "ownership", []story{
		{"A group of the same name is a conflict", zonal, v1, v2, func(w *world) { w.Manager.ID = "9" }},
		{"So is a health check", zonal, v1 + healed, v2 + healed, func(w *world) { w.HealthChecks[0].ID = "9" }},
		{"A delete passes them by", zonal, v1 + healed, "", func(w *world) { w.Deleting, w.Manager.ID = true, "9" }},
		{"Someone else's autoscaler keeps the size", zonal, v1 + four, v1 + ten, attach},
		{"It is a conflict if the spec wants one, and the rest still happens", zonal, v1, v1 + autoscaled + `, "description": "New."`, attach},
		{"A delete waits for an insert that may still land", zonal, "", v1, func(w *world) {
			w.Deleting, w.Memory = true, w.Memory.With(Owned{Ref: w.Key.Manager(), Insert: &Insert{RequestID: "r"}})
		}},
	})
}

func TestChangesLeaveOutWhatIsOnlyHeldBackOnTheWay(t *testing.T) {
	w := settled(t, zonal, parse(t, v1+four+rolls))
	w.Spec = parse(t, v2+rolls+keptDisk)
	planned := Make(w.Goal, w.Observed)
	var fields []string
	for _, change := range planned.Changes() {
		fields = append(fields, change.Field)
	}
	assert.Len(t, planned.Actions, 2)
	assert.Equal(t, []string{"spec.instance_template", "spec.stateful_disks.data", "spec.update_policy.max_surge.fixed",
		"spec.update_policy.replacement_method"}, fields)
	assert.Equal(t, Replaced, planned.Disruption())
}
