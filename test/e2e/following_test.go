package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/reconcile"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

const bootingGroups = 8

// bootingFleet gives groups whose VMs boot until the clock is moved, and which nothing but following would wake for an hour.
func bootingFleet(t *testing.T) (*migdtest.Harness, database, []migdtest.Group) {
	h := startWith(t, migdtest.Options{
		Sim: gcesim.Config{BootTime: time.Hour}, Reconcile: reconcile.Config{SweepInterval: time.Hour},
	})
	db, fleet := openDatabase(h), applyMany(h, bootingGroups, fullSpec)
	h.Stop()
	// The longer VMs have been on their way, the later their group is due by itself. A recent wait keeps the looks frequent.
	db.exec(`UPDATE groups SET due_time = now(), progress = progress || jsonb_build_object(
		'unsteady_since', now() - interval '1 hour', 'waiting_since', now())`)
	h.Start()
	h.Eventually("a pass at each", func() bool {
		return db.count(`SELECT count(*) FROM groups WHERE due_time > now() + interval '10 minutes'`) == bootingGroups
	})
	awaitLooks(h, 2)
	return h, db, fleet
}

func awaitLooks(h *migdtest.Harness, count int) {
	looks := func() int { return h.Sim.Calls()["instanceGroupManagers.aggregatedList"] }
	goal := looks() + count
	h.Eventually("looks", func() bool { return looks() >= goal })
}

func awaitAllReady(h *migdtest.Harness, db database) {
	h.Eventually("all to be ready", func() bool { return db.count(`SELECT count(*) FROM groups WHERE phase <> 'ready'`) == 0 })
}

func TestBootingGroupsAreFollowedThroughSharedListsAndCostOneReadEach(t *testing.T) {
	h, db, _ := bootingFleet(t)
	before := h.Sim.Calls()
	awaitLooks(h, 3)
	h.Sim.Advance(time.Hour)
	awaitAllReady(h, db)

	made := map[string]int{}
	for method, count := range h.Sim.Calls() {
		if count > before[method] && method != "instanceGroupManagers.aggregatedList" {
			made[method] = count - before[method]
		}
	}
	assert.Equal(t, map[string]int{"instanceGroupManagers.get": bootingGroups, "autoscalers.aggregatedList": 1, "healthChecks.list": 1}, made)
}

func TestGroupIsReadyOnlyOnceItsOwnManagerHasBeenRead(t *testing.T) {
	h, db, fleet := bootingFleet(t)
	withdraw := h.Sim.Inject(gcesim.Fault{Kind: gcesim.ServerError, Method: "instanceGroupManagers.get", Name: fleet[0].Name})
	h.Sim.Advance(time.Hour)
	fleet[1].AwaitPhase(resource.PhaseReady)
	assert.Zero(t, fleet[0].AwaitReason("compute_unavailable").Instances.Ready)

	withdraw()
	awaitAllReady(h, db)
}

func TestFollowedGroupIsRepairedOnlyFromItsOwnReads(t *testing.T) {
	h, db, fleet := bootingFleet(t)
	before := h.Sim.Calls()
	h.Change(http.MethodPatch, fleet[0].ManagerPath(), `{"description": "changed by hand"}`)
	h.Change(http.MethodDelete, fleet[1].Key().Autoscaler(fleet[1].Name).String(), "")
	h.Sim.Advance(time.Hour)
	fleet[0].AwaitRepair()
	fleet[1].AwaitRepair()
	awaitAllReady(h, db)
	assert.NotNil(t, fleet[1].Autoscaler())
	assert.Equal(t, 2, h.Sim.Calls()["healthChecks.get"]-before["healthChecks.get"], "those that write borrow nothing")
}

func TestStaleListDelaysAStatusAndFalsifiesNone(t *testing.T) {
	h, db, _ := bootingFleet(t)
	withdraw := h.Sim.Inject(gcesim.Fault{Kind: gcesim.StaleList})
	h.Sim.Advance(time.Hour)
	awaitLooks(h, 3)
	assert.Zero(t, db.count(`SELECT count(*) FROM groups WHERE phase = 'ready'`))
	withdraw()
	awaitAllReady(h, db)
}

func TestPassesThatWaitForOperationsHoldNoSlotAndAreBounded(t *testing.T) {
	const slots, hanging = 2, 12
	h := startWith(t, migdtest.Options{CallTimeout: time.Hour, Reconcile: reconcile.Config{ProjectPasses: slots, SweepInterval: time.Hour}})
	db := openDatabase(h)
	h.Sim.Inject(gcesim.Fault{Kind: gcesim.HoldOperation, Times: hanging})
	var operations []resource.Operation
	for i := range hanging {
		operations = append(operations, h.Group(migdtest.Zone, fmt.Sprint("web-", i)).Put(twoVMs))
	}
	h.Eventually("every insert", func() bool {
		return db.count(`SELECT count(*) FROM groups WHERE progress #> '{call,step}' ? 'gce_operation'`) == hanging
	})

	h.Group(migdtest.Zone, "other").Apply(twoVMs)
	assert.LessOrEqual(t, db.count(`SELECT count(lease_expiry) FROM groups`), 5*slots, "two seats for each slot, and a claim may overfill the slots")
	h.Eventually("those with no seat to be watched", func() bool { return h.Sim.Calls()["zoneOperations.get"] >= 3*hanging })
	assert.LessOrEqual(t, db.count(`SELECT max(lease_epoch) FROM groups WHERE name <> 'other'`), 2, "a look takes no pass")
	assert.Equal(t, hanging, db.count(`SELECT count(*) FROM groups WHERE urgent`), "with or without a seat, a caller's change goes before repairs")

	h.Sim.ClearFaults()
	for _, operation := range operations {
		assert.Len(t, h.Succeeds(operation).Steps, 1)
	}
}

func TestGroupWhoseVMsNeverGetHealthyStaysDegradedAndSendsNoEvents(t *testing.T) {
	h := startWith(t, migdtest.Options{Sim: gcesim.Config{BootTime: time.Hour}})
	db, g := openDatabase(h), h.Group(migdtest.Zone, "web")
	h.Sim.SetUnhealthy("web-v1", true)
	// A VM fails its check for 50 minutes, and is then recreated for 60.
	g.Apply(`{"instance_template": "web-v1", "target_size": 2, "auto_healing_policies": {"initial_delay_sec": 0},
		"health_check_config": {"tcp": {}, "check_interval_sec": 300, "unhealthy_threshold": 10}}`)
	lookAfter := func(d time.Duration) resource.Status {
		h.Sim.Advance(d)
		moved := time.Now()
		h.Eventually("a pass", func() bool {
			db.exec(`UPDATE groups SET due_time = now() WHERE lease_expiry IS NULL`)
			return db.count(`SELECT count(*) FROM groups WHERE (status ->> 'observe_time')::timestamptz > '`+moved.Format(time.RFC3339Nano)+`'`) == 1
		})
		return g.Get().Status
	}
	events := func() int {
		return db.count(`SELECT (SELECT count(*) FROM events) + (SELECT count(*) FROM new_events)`)
	}
	first := lookAfter(85 * time.Minute)
	require.Equal(t, "vms_unhealthy", first.Reason)
	assert.Equal(t, map[string]int{"repairing": 2}, first.Instances.Actions)
	sent := events()

	for range 5 {
		status := lookAfter(55 * time.Minute)
		assert.Equal(t, resource.PhaseDegraded, status.Phase)
		assert.Equal(t, first.Message, status.Message)
	}
	assert.Equal(t, 6, h.Sim.GroupRecord(g.ManagerPath()).Healed)
	assert.Equal(t, sent, events())

	h.Sim.SetUnhealthy("web-v1", false)
	assert.Equal(t, resource.PhaseDegraded, lookAfter(0).Phase, "the VMs are still being recreated")
	assert.Equal(t, resource.PhaseReady, lookAfter(time.Hour).Phase)
}

func TestStatusSaysThatComputeHangs(t *testing.T) {
	h := startWith(t, migdtest.Options{CallTimeout: time.Hour, Reconcile: reconcile.Config{ProjectPasses: 1}})
	h.Sim.Inject(gcesim.Fault{Kind: gcesim.Hang, Method: "instanceGroupManagers.get"})
	// One hangs in its pass, and the other waits for the slot.
	fleet := []migdtest.Group{h.Group(migdtest.Zone, "web"), h.Group(migdtest.Zone, "api")}
	operations := []resource.Operation{fleet[0].Put(twoVMs), fleet[1].Put(twoVMs)}
	for _, g := range fleet {
		status := g.AwaitReason("compute_unavailable")
		assert.Equal(t, resource.PhasePending, status.Phase)
		assert.Contains(t, status.Message, "Compute is not answering: a call of instanceGroupManagers.get")
	}

	h.Sim.ClearFaults()
	for i, g := range fleet {
		h.Succeeds(operations[i])
		g.AwaitPhase(resource.PhaseReady)
	}
}

func TestStatusOfANewWriteNamesTheOperationThatItWaitsFor(t *testing.T) {
	h := startWith(t, migdtest.Options{CallTimeout: time.Hour})
	g := h.Group(migdtest.Zone, "web")
	h.Sim.Inject(gcesim.Fault{Kind: gcesim.HoldOperation})
	g.Put(twoVMs)
	h.Eventually("the wait", func() bool { return h.Sim.Calls()["zoneOperations.wait"] == 1 })

	second := g.Put(onV1(`"target_size": 3`))
	assert.Contains(t, g.AwaitReason("waiting_for_compute").Message, "Waiting for Compute to finish instanceGroupManagers.insert")
	// These do not start the pass again, so it cannot speak for them.
	g.Post("pause", "")
	g.Post("resume", "")
	assert.Contains(t, g.Get().Status.Message, "Waiting for Compute to finish instanceGroupManagers.insert")
	h.Sim.ClearFaults()
	h.Succeeds(second)
}
