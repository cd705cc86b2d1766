package gcesim_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/gcesim"
)

// disturb does one random thing to the regional group or its surroundings. Refused calls are part of the mix.
func (h *harness) disturb(random *rand.Rand) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	patch := func(format string, args ...any) { h.call("PATCH", wide, fmt.Sprintf(format, args...)) }
	version := func(names ...string) string {
		return fmt.Sprintf(`"name":%q,"instanceTemplate":"global/instanceTemplates/%s"`, pick(names...), pick("v1", "v2"))
	}
	someVM := func() string { return pick(append(h.vms(wide, "instance"), "gone")...) }
	steps := []func(){
		func() { h.call("POST", wide+"/resize?size="+strconv.Itoa(random.IntN(14)), "") },
		func() { patch(`{"versions":[{%s}]}`, version("a", "b")) },
		func() {
			patch(`{"versions":[{%s},{%s,"targetSize":{"fixed":%d}}]}`, version("a", "b"), version("b", "c"), random.IntN(5))
		},
		func() {
			patch(`{"updatePolicy":{"type":%q,"minimalAction":%q,"minReadySec":%s}}`,
				pick("PROACTIVE", "PROACTIVE", "OPPORTUNISTIC"), pick("NONE", "REFRESH", "RESTART", "REPLACE"), pick("0", "90"))
		},
		func() {
			patch(`{"updatePolicy":{"replacementMethod":%q,"maxSurge":{"fixed":%s},"maxUnavailable":{"fixed":%s}}}`,
				pick("RECREATE", "SUBSTITUTE"), pick("0", "3"), pick("0", "3"))
		},
		func() {
			patch(`{"updatePolicy":{"instanceRedistributionType":%q},"distributionPolicy":{"targetShape":%q}}`,
				pick("NONE", "PROACTIVE"), pick("EVEN", "EVEN", "ANY", "ANY_SINGLE_ZONE"))
		},
		func() { patch(`{"allInstancesConfig":{"properties":{"labels":{"a":%q}}}}`, pick("1", "2")) },
		func() {
			patch(`{"targetStoppedSize":%d,"standbyPolicy":{"mode":%q}}`, random.IntN(3), pick("MANUAL", "SCALE_OUT_POOL"))
		},
		func() {
			verb := pick("deleteInstances", "abandonInstances", "recreateInstances", "applyUpdatesToInstances")
			h.call("POST", wide+"/"+verb, `{"instances":["`+someVM()+`"]}`)
		},
		func() {
			_, name := split("/" + someVM())
			h.call("POST", wide+"/updatePerInstanceConfigs", config(name, pick(`{}`, `{"metadata":{"k":"1"}}`)))
		},
		func() { h.call("POST", wide+"/applyUpdatesToInstances", `{"allInstances":true}`) },
		func() { h.SetUnhealthy(pick("v1", "v2"), random.IntN(2) == 0) },
		func() { h.SetStockout(pick("us-central1-b", "us-central1-c"), random.IntN(2) == 0) },
		func() { h.SetVMQuota("p", random.IntN(16)-1) },
		func() { h.Advance(time.Duration(random.IntN(400)) * time.Second) },
	}
	steps[random.IntN(len(steps))]()
}

func TestAGroupSettlesWhateverHappenedToIt(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			h := newHarness(t, gcesim.Config{BootTime: time.Duration(seed%2) * time.Minute})
			h.group(wide, 6, autohealing)
			random := rand.New(rand.NewPCG(seed, 0))
			for range 60 {
				h.disturb(random)
			}
			h.SetVMQuota("p", -1)
			for _, suffix := range []string{"b", "c"} {
				h.SetStockout("us-central1-"+suffix, false)
			}
			h.SetUnhealthy("v1", false)
			h.SetUnhealthy("v2", false)
			h.Advance(24 * time.Hour)

			settled := h.get(wide)
			h.has(settled, "status.isStable", "true")
			if settled.text("updatePolicy.type") == "PROACTIVE" {
				h.has(settled, "status.versionTarget.isReached", "true", "status.allInstancesConfig.effective", "true")
			}
			statuses := strings.Join(h.vms(wide, "instanceStatus"), " ")
			assert.Equal(t, settled.text("targetSize"), strconv.Itoa(strings.Count(statuses, "RUNNING")))
			assert.Equal(t, settled.text("targetStoppedSize"), strconv.Itoa(strings.Count(statuses, "TERMINATED")))

			// Every VM has given its quota back if exactly one can be had afterwards.
			h.write("DELETE", wide, "")
			h.SetVMQuota("p", 1)
			h.group(web, 2)
			h.Advance(time.Hour)
			h.has(h.get(web), "currentActions.none", "1")
		})
	}
}
