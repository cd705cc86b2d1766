package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

// Which VMs are removed decides what Compute does next, and who still serves.

const (
	slowHealing = `"health_check_config": {"tcp": {"port": 80}}, "auto_healing_policies": {"initial_delay_sec": 300}`
	twoAtOnce   = `"update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE",
		"max_surge": {"fixed": 0}, "max_unavailable": {"fixed": 2}}`
	oneCanary    = `"versions": {"next": {"instance_template": "web-v2", "target_size": {"fixed": 1}}}`
	oneNamedNode = `"stateful_config": {"node-0": {}}`
)

func namesOn(g migdtest.Group, template string) (names []string) {
	for name, vm := range g.VMs() {
		if strings.HasSuffix(fmt.Sprint(vm.At("version.instanceTemplate")), "/"+template) {
			names = append(names, name)
		}
	}
	return names
}

func naming(vms ...string) string { return `{"instances": ["` + strings.Join(vms, `", "`) + `"]}` }

func TestAShrinkByNameSparesTheCanary(t *testing.T) {
	g := start(t).Group(migdtest.Zone, "web")
	const canaries = `"versions": {"next": {"instance_template": "web-v2", "target_size": {"fixed": 3}}}`
	g.Apply(onV1(sized(1), oneNamedNode, twoAtOnce))
	g.Apply(onV1(sized(11), oneNamedNode, twoAtOnce, canaries))
	g.AwaitPhase(resource.PhaseReady)
	canary := namesOn(g, "web-v2")

	shrink := onV1(sized(4), oneNamedNode, twoAtOnce, canaries)
	assert.Equal(t, 7, g.Plan(shrink).DownAtOnce)
	replaced := g.Disruptions().Replaced
	g.Apply(shrink)
	g.AwaitPhase(resource.PhaseReady)
	assert.ElementsMatch(t, canary, namesOn(g, "web-v2"))
	assert.Equal(t, gcesim.Disruptions{Removed: 7, Replaced: replaced}, g.Disruptions())
}

func TestDeletingTheCanaryCountsTheVMThatTakesItsPlace(t *testing.T) {
	g := start(t).Group(migdtest.Zone, "web")
	g.Apply(onV1(sized(4), twoAtOnce, oneCanary))
	g.AwaitPhase(resource.PhaseReady)
	assert.Equal(t, 1, g.PlanVerb("delete-instances", naming(namesOn(g, "web-v1")[0])).DownAtOnce)

	planned := g.PlanVerb("delete-instances", naming(namesOn(g, "web-v2")...))
	assert.Equal(t, 2, planned.DownAtOnce)
	assert.Contains(t, fmt.Sprint(planned.Warnings), "Compute replaces 1 more of the VMs")
}

func TestDeletingTheSickVMsOfAStuckUpdateMayTakeTheOthers(t *testing.T) {
	h := start(t)
	h.Sim.SetUnhealthy("web-v2", true)
	g := serving(h.Group(migdtest.Zone, "web"), onV1(sized(4), servingIn("web-lb"), slowHealing, twoAtOnce))
	g.Apply(onTemplate("web-v2", sized(4), servingIn("web-lb"), slowHealing, twoAtOnce))
	h.Eventually("the update to get stuck", func() bool { return len(namesOn(g, "web-v2")) == 2 && len(g.VMs()) == 4 })
	sick := namesOn(g, "web-v2")

	one := g.PlanVerb("delete-instances", naming(sick[0]))
	assert.Empty(t, one.Unserved)
	assert.Contains(t, fmt.Sprint(one.Warnings), "an earlier update is under way")
	g.Do(http.MethodPost, "/delete-instances", naming(sick...)).Problem(http.StatusConflict, "would_stop_serving")
}

func TestRemovingAVMBesideARegionalSurgeCountsTheVMThatMayGoWithIt(t *testing.T) {
	const surging = `"health_check_config": {"tcp": {}}, "auto_healing_policies": {"initial_delay_sec": 3600},
		"update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE", "max_surge": {"fixed": 3}, "max_unavailable": {"fixed": 0}}`
	h := start(t)
	h.Sim.SetUnhealthy("web-v2", true)
	g := h.Group(migdtest.Region, "web")
	g.Apply(onV1(sized(3), surging))
	g.AwaitPhase(resource.PhaseReady)
	old := naming(namesOn(g, "web-v1")[0])
	assert.Equal(t, 1, g.PlanVerb("abandon-instances", old).DownAtOnce)

	g.Apply(onTemplate("web-v2", sized(3), surging))
	h.Eventually("the update to get stuck", func() bool { return len(g.VMs()) == 6 })
	planned := g.PlanVerb("abandon-instances", old)
	assert.Equal(t, 2, planned.DownAtOnce)
	assert.Contains(t, fmt.Sprint(planned.Warnings), "Compute may delete 1 more of the VMs that are up")
}

func TestNoVMMakesRoomForANamedOneWhoseImageHasGone(t *testing.T) {
	const one = `"target_size": 1, "template": {"machine_type": "e2-small", "network_interfaces": [{}], "boot_disk": {"image": "app-v1"}}`
	h := start(t)
	g := h.Group(migdtest.Zone, "web")
	g.Apply(`{` + one + `}`)
	g.AwaitPhase(resource.PhaseReady)
	h.Change(http.MethodDelete, "projects/"+migdtest.Project+"/global/images/app-v1", "")

	failed := h.Fails(g.Put(`{`+one+`, `+oneNamedNode+`}`), "not_found")
	assert.Contains(t, failed.Error.Message, "app-v1 was not found")
	assert.Empty(t, failed.Steps)
}

func TestAShrinkThatKeepsOnlyASickNamedVMNamesTheService(t *testing.T) {
	h := start(t)
	h.Sim.SetUnhealthy("web-v2", true)
	g := serving(h.Group(migdtest.Zone, "web"), onV1(sized(1), servingIn("web-lb"), slowHealing))
	g.Apply(onTemplate("web-v2", sized(3), servingIn("web-lb"), slowHealing, `"stateful_config": {"node-0": {}, "node-1": {}}`))
	g.Await(func(s resource.Status) bool { return s.Instances.Total == 3 && s.Instances.Ready == 1 })
	assert.NotEmpty(t, g.Plan(onTemplate("web-v2", sized(1), servingIn("web-lb"), slowHealing, oneNamedNode)).Unserved)
}

func TestAShrinkOfARegionalGroupWithACanaryCountsTheVMsThatMayMove(t *testing.T) {
	g := start(t).Group(migdtest.Region, "web")
	g.Apply(onV1(sized(5)))
	g.AwaitPhase(resource.PhaseReady)
	assert.Equal(t, 3, g.Plan(onV1(sized(2))).DownAtOnce)

	planned := g.Plan(onV1(sized(2), oneCanary))
	assert.Equal(t, 4, planned.DownAtOnce)
	assert.Contains(t, fmt.Sprint(planned.Warnings), "may then delete 1 more of the VMs")
}

func TestAShrinkThatMayTakeTheCanaryCountsTheVMThatTakesItsPlace(t *testing.T) {
	limitedTo := func(most int) string {
		return fmt.Sprintf(`"autoscaler_config": {"min_replicas": %d, "max_replicas": %[1]d}`, most)
	}
	for name, size := range map[string]func(int) string{"by its size": sized, "by its autoscaler": limitedTo} {
		t.Run(name, func(t *testing.T) {
			g := start(t).Group(migdtest.Zone, "web")
			// Of VMs that are alike, the simulator removes the oldest, so the canary comes first.
			g.Apply(onV1(size(1), twoAtOnce, oneCanary))
			g.AwaitPhase(resource.PhaseReady)
			g.Apply(onV1(size(3), twoAtOnce, oneCanary))
			g.AwaitPhase(resource.PhaseReady)

			shrink := onV1(size(2), twoAtOnce, oneCanary)
			planned := g.Plan(shrink)
			assert.Equal(t, 2, planned.DownAtOnce)
			assert.Contains(t, fmt.Sprint(planned.Warnings), "may then replace 1 more of the VMs")
			replaced := g.Disruptions().Replaced
			g.Apply(shrink)
			g.AwaitPhase(resource.PhaseReady)
			assert.Equal(t, gcesim.Disruptions{Removed: 1, Replaced: replaced + 1}, g.Disruptions())
		})
	}
}
