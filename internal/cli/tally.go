package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/migd/migd/client"
)

// tally counts VMs by what may happen to them. A VM that two calls reach counts twice, so each count is an upper limit.
type tally map[client.Disruption]int

func tallyOf(plan client.Plan) tally {
	t := tally{}
	for _, action := range plan.Actions {
		t.add(tallyOfAction(action))
	}
	return t
}

func tallyOfAction(action client.Action) tally {
	t := tally{action.Disruption: action.VMs - action.Replaces}
	t.add(tally{client.DisruptionReplace: action.Replaces})
	return t
}

func (t tally) add(other tally) {
	for disruption, vms := range other {
		if disruption != client.DisruptionNone && vms > 0 {
			t[disruption] += vms
		}
	}
}

func (t tally) disturbs() bool { return t.disturbed() > 0 }

// disturbed counts anything but a refresh, also under a word that a newer server has added.
func (t tally) disturbed() (total int) {
	for disruption, vms := range t {
		if disruption != client.DisruptionNone && disruption != client.DisruptionRefresh {
			total += vms
		}
	}
	return total
}

// String follows "will": "replace up to 3 VMs and remove up to 1 VM".
func (t tally) String() string {
	var parts []string
	for _, disruption := range slices.Sorted(maps.Keys(t)) {
		if t[disruption] > 0 && disruption != client.DisruptionNone {
			parts = append(parts, fmt.Sprintf("%s up to %s", disruption, count(t[disruption], "VM")))
		}
	}
	if len(parts) == 0 {
		return "restart, replace or remove no VM"
	}
	return strings.Join(parts, " and ")
}
