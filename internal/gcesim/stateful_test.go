package gcesim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/gcesim"
)

const withLedger = `{"disks":{"data":{"source":"` + zone + `/disks/ledger"}},"metadata":{"a":"1"}}`

func (h *harness) namedVM(state string) {
	h.t.Helper()
	h.write("POST", web+"/createInstances", `{"instances":[{"name":"db","preservedState":`+state+`}]}`)
}

func (h *harness) configs() doc { return h.ok("POST", web+"/listPerInstanceConfigs", "") }

func config(name, state string) string {
	return `{"perInstanceConfigs":[{"name":"` + name + `","preservedState":` + state + `}]}`
}

func TestPerInstanceConfigLifeCycle(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	const apply = `{"instances":["` + zone + `/instances/db"],"mostDisruptiveAllowedAction":"REFRESH"}`
	h.group(web, 1)
	h.namedVM(withLedger)
	h.has(h.get(web), "targetSize", "2", "status.stateful.hasStatefulConfig", "true")
	h.has(h.configs(), "items.0.status", "EFFECTIVE", "items.0.preservedState.disks.data",
		`{"autoDelete":"NEVER","mode":"READ_WRITE","source":"`+betaLinks+zone+`/disks/ledger"}`)
	h.refuses(400, "instances/db", "DELETE", zone+"/disks/ledger", "")

	h.write("POST", web+"/patchPerInstanceConfigs", config("db", `{"metadata":{"a":null,"b":"2"}}`))
	h.has(h.configs(), "items.0.status", "UNAPPLIED", "items.0.preservedState.metadata", `{"b":"2"}`, "items.0.preservedState.disks.data.mode", "READ_WRITE")
	h.has(h.get(web), "status.stateful.perInstanceConfigs.allEffective", "false")
	assert.Contains(t, h.vms(web, "preservedStateFromConfig.metadata"), `{"a":"1"}`)

	h.write("POST", web+"/updatePerInstanceConfigs", config("db", `{"metadata":{"c":"3"}}`))
	h.write("POST", web+"/applyUpdatesToInstances", apply)
	h.has(h.configs(), "items.0.status", "EFFECTIVE", "items.0.preservedState", `{"metadata":{"c":"3"}}`)

	h.write("POST", web+"/deletePerInstanceConfigs", `{"names":["db"]}`)
	h.has(h.configs(), "items.0.status", "UNAPPLIED_DELETION")
	h.has(h.get(web), "status.stateful.hasStatefulConfig", "true")
	h.write("POST", web+"/applyUpdatesToInstances", apply)
	h.has(h.configs(), "items", "")
	assert.Contains(t, h.vms(web, "name"), "db")
	h.disrupted(web, gcesim.Disruptions{Refreshed: 2})
}

func TestBootDiskAndIPChangesNeedAReplacement(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.group(web, 0)
	h.namedVM(`{}`)
	h.has(h.get(web), "status.stateful.hasStatefulConfig", "false")
	for _, state := range []string{
		`{"disks":{"persistent-disk-0":{"source":"` + zone + `/disks/ledger"}}}`,
		`{"internalIPs":{"nic0":{"ipAddress":{"literal":"10.0.0.5"}}}}`,
	} {
		h.write("POST", web+"/updatePerInstanceConfigs", config("db", state))
		h.refuses(400, "requires action REPLACE", "POST", web+"/applyUpdatesToInstances", `{"allInstances":true,"mostDisruptiveAllowedAction":"RESTART"}`)
	}
	h.write("POST", web+"/applyUpdatesToInstances", `{"allInstances":true}`)
	h.has(h.configs(), "items.0.name", "db", "items.0.status", "EFFECTIVE")
}

func TestBadPerInstanceConfigsAreRefused(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	const update = web + "/updatePerInstanceConfigs"
	h.group(web, 0, `{"allInstancesConfig":{"properties":{"metadata":{"shared":"1"}}}}`)
	h.namedVM(withLedger)
	h.refuses(400, "already a member", "POST", web+"/createInstances", `{"instances":[{"name":"db"}]}`)
	h.refuses(400, "already being used", "POST", web+"/createInstances", `{"instances":[{"name":"twin","preservedState":`+withLedger+`}]}`)
	h.refuses(400, "not a member", "POST", update, config("stranger", `{}`))
	h.refuses(412, "fingerprint", "POST", update, `{"perInstanceConfigs":[{"name":"db","fingerprint":"AAAAAAAAAAA="}]}`)
	h.refuses(404, "disks/gone", "POST", update, config("db", `{"disks":{"data":{"source":"`+zone+`/disks/gone"}}}`))
	h.refuses(400, "must be in", "POST", update, config("db", `{"disks":{"data":{"source":"zones/europe-west1-c/disks/ledger"}}}`))
	h.refuses(404, "addresses/gone", "POST", update, config("db", `{"externalIPs":{"nic0":{"ipAddress":{"address":"regions/europe-west1/addresses/gone"}}}}`))
	h.refuses(400, "READ_ONLY", "POST", update, config("db", `{"disks":{"data":{"mode":"READ_ONLY","autoDelete":"ON_PERMANENT_INSTANCE_DELETION"}}}`))
	h.refuses(400, "both", "POST", update, config("db", `{"metadata":{"shared":"2"}}`))
	h.refuses(400, "both", "PATCH", web, `{"allInstancesConfig":{"properties":{"metadata":{"a":"2"}}}}`)
	h.refuses(400, "requires RECREATE", "PATCH", web, h.proactive(`{}`))
}

func TestResizeDoesNotSpareNamedVMsOrTheirDisks(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.seed("regions/europe-west1/addresses", `{"name":"front"}`)
	h.group(web, 2)
	h.namedVM(`{"disks":{"data":{"source":"` + zone + `/disks/ledger","autoDelete":"ON_PERMANENT_INSTANCE_DELETION"}},
		"externalIPs":{"nic0":{"ipAddress":{"address":"regions/europe-west1/addresses/front"}}}}`)
	h.write("POST", web+"/resize?size=2", "")
	assert.NotContains(t, h.vms(web, "name"), "db")
	h.refuses(404, "notFound", "GET", zone+"/disks/ledger", "")
	h.has(h.get("regions/europe-west1/addresses/front"), "name", "front")
}
