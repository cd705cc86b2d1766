//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
)

// Real boots and bakes take minutes. These are short so that the benchmark is, which makes every delay of migd's count for more.
var (
	shipBoot = flag.Duration("ship-boot", 500*time.Millisecond, "how long a VM boots in BenchmarkShip")
	shipBake = flag.Duration("ship-bake", 500*time.Millisecond, "how long each step bakes in BenchmarkShip")
)

func (r *rig) rolloutCall(method, path, body string) (answer resource.Rollout) {
	var text bytes.Buffer
	require.NoError(r.b, exchange(r.b.Context(), method, r.replicas[0].URL+path, body, &text))
	require.NoError(r.b, json.Unmarshal(text.Bytes(), &answer))
	return answer
}

func BenchmarkShip(b *testing.B) { atSizes(b, withSlow([]int{100, 1000}, 10_000), ship) }

func ship(b *testing.B, groups int) {
	const steps = 3
	atOnce := shrunk(100)
	// Each step makes one VM, so that it takes one boot.
	const body = `{"spec": {"target_size": 3, "health_check_config": {"http": {}}, "auto_healing_policies": {"initial_delay_sec": 300},
		"template": {"machine_type": "e2-small", "boot_disk": {"image": "app-v1"}, "network_interfaces": [{}]},
		"update_policy": {"type": "PROACTIVE", "minimal_action": "REPLACE", "max_surge": {"fixed": 1}, "max_unavailable": {"fixed": 0}}}}`
	r := newRig(b, gcesim.Config{OperationTime: operationTime, BootTime: *shipBoot})
	r.start(1, unpaced)
	r.putAll(0, groups, body)
	r.await(`SELECT NOT EXISTS (SELECT FROM groups WHERE phase <> 'ready')`)

	u := r.measure(func() {
		ended := r.rolloutCall(http.MethodPost, "/v1/rollouts?wait=1h", fmt.Sprintf(`{"project": %q, "change": {"image": "app-v2"},
			"strategy": {"waves": [{}], "max_parallel": %d, "steps": [{"target_size": {"fixed": 1}, "bake": "%[3]s"},
			{"target_size": {"fixed": 2}, "bake": "%[3]s"}, {"target_size": {"percent": 100}, "bake": "%[3]s"}]}}`, project, atOnce, *shipBake))
		require.Equal(b, map[string]int{"updated": groups}, ended.Counts)
	})
	// A group needs one operation for its template, and one for each step. The simulator boots a VM during that.
	operation := operationTime + 2*callTime
	least := time.Duration(groups/atOnce) * (operation + steps*(max(operation, callTime+*shipBoot)+*shipBake))
	u.print(fmt.Sprintf("Ship an image to %d groups, %d at a time: migd", groups, atOnce))
	note("%.2f× the floor of %s, against a target of 1.25×; %.1f calls a group",
		u.wall.Seconds()/least.Seconds(), least, float64(u.calls)/float64(groups))
	// The last bake begins once no old VM is left, and the simulator takes as long to delete a VM as to boot one.
	if deleting := callTime + 2**shipBoot - max(operation, callTime+*shipBoot); deleting > 0 {
		least += time.Duration(groups/atOnce) * deleting
		note("%.2f× the %s with the deletion of each group's last old VM", u.wall.Seconds()/least.Seconds(), least)
	}
}

// A rollout has at most 10,000 groups, so there is no row for ten times as many.
func BenchmarkLargeRollout(b *testing.B) { atSizes(b, []int{1000, 10_000}, largeRollout) }

// largeRollout measures the rollout's own work. Everything is paused, so that no group's pass is counted with it.
func largeRollout(b *testing.B, groups int) {
	const watchTime = 3 * time.Second
	groups = max(groups, groupsPerProject)
	r := newRig(b, gcesim.Config{})
	r.setLatency(0)
	r.startQuiet()
	r.create(1)
	require.NoError(b, send(b.Context(), http.MethodPost, r.replicas[0].URL+"/v1/pause", ""))
	for i := range groups / groupsPerProject {
		r.copyGroupInto(fmt.Sprintf("team-%03d", i))
	}
	r.exec(`VACUUM ANALYZE`)
	row := func(what string, work func()) {
		r.measure(work).print(fmt.Sprintf("A rollout of %d groups: %s", groups, what))
	}

	var path string
	row("start", func() {
		started := r.rolloutCall(http.MethodPost, "/v1/rollouts", `{"selector": "app", "change": {"instance_template": "web-v2"},
			"strategy": {"waves": [{"approval": true}], "max_parallel": 100}}`)
		require.Equal(b, map[string]int{"pending": groups}, started.Counts)
		path = "/v1/rollouts/" + started.ID.String()
	})
	row("read", func() { require.Len(b, r.rolloutCall(http.MethodGet, path, "").Groups, groups) })
	row("read the summary", func() { r.rolloutCall(http.MethodGet, path+"?summary=true", "") })
	row("3 s at a gate", func() { time.Sleep(watchTime) })
	row("promote", func() { r.rolloutCall(http.MethodPost, path+"/promote", "") })
	r.await(`SELECT count(*) = 100 FROM rollout_members WHERE state = 'updating'`)
	row("3 s with 100 groups in turn", func() { time.Sleep(watchTime) })
	row("abort", func() { require.NotNil(b, r.rolloutCall(http.MethodPost, path+"/abort?wait=5m", "").EndTime) })
}
