//go:build peers

package peers

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
)

func (s *sandbox) gcloud(command string) string {
	s.t.Helper()
	return s.Run("gcloud", strings.Fields("compute "+command)...)
}

func (s *sandbox) managed(command string) string {
	s.t.Helper()
	return s.gcloud("instance-groups managed " + command)
}

func TestGcloudManagesAGroup(t *testing.T) {
	t.Parallel()
	for kind, location := range map[string]string{"zone": "europe-west1-b", "region": "europe-west1"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			path := "projects/" + project + "/" + kind + "s/" + location + "/instanceGroupManagers/web"
			onWeb := func(verb, flags string) string {
				t.Helper()
				return s.managed(verb + " web --" + kind + "=" + location + " " + flags)
			}
			const autoscaling = "--format=value(autoscaler.autoscalingPolicy.maxNumReplicas,targetSize)"

			s.gcloud("instance-templates create v1")
			s.gcloud("instance-templates create v2 --image-project=cos-cloud --image-family=cos-stable --labels=app=web --tags=web")
			s.gcloud("health-checks create http alive --port=8080")
			onWeb("create", "--template=v1 --size=3 --health-check=alive --initial-delay=30")
			assert.Equal(t, "web\t3\t30", onWeb("describe", "--format=value(baseInstanceName,targetSize,autoHealingPolicies[0].initialDelaySec)"))

			onWeb("resize", "--size=6")
			assert.Contains(t, onWeb("wait-until", "--stable --timeout=60"), "stable")
			onWeb("rolling-action start-update", "--version=template=v2")
			assert.Equal(t, strings.TrimSpace(strings.Repeat("RUNNING\tHEALTHY\tv2\n", 6)), onWeb("list-instances",
				"--format=value(instanceStatus,instanceHealth[0].detailedHealthState,version.instanceTemplate.basename())"))
			assert.Equal(t, gcesim.Disruptions{Replaced: 6}, s.sim.Disruptions(path))
			onWeb("rolling-action replace", "")
			assert.Equal(t, gcesim.Disruptions{Replaced: 12}, s.sim.Disruptions(path))

			onWeb("set-autoscaling", "--min-num-replicas=2 --max-num-replicas=8 --target-cpu-utilization=0.7")
			onWeb("set-autoscaling", "--min-num-replicas=2 --max-num-replicas=4")
			assert.Equal(t, "4\t4", onWeb("describe", autoscaling))
			assert.Equal(t, "web\t"+location+"\t4\tyes", s.managed("list --format=value(name,location(),size,autoscaled)"))
			onWeb("stop-autoscaling", "")
			assert.Equal(t, "4", onWeb("describe", autoscaling))

			onWeb("set-autoscaling", "--max-num-replicas=5")
			onWeb("delete", "")
			assert.Equal(t, []string{"global/healthChecks/alive"}, readFleet(t, s.sim).paths())
		})
	}
}

// gcloud puts several requests in one multipart call.
func TestGcloudBatchesItsRequests(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.gcloud("instance-templates create v1")
	for name, zone := range map[string]string{"one": "europe-west1-b", "two": "europe-west1-b", "three": "europe-west1-c"} {
		require.NoError(t, s.sim.Insert("projects/"+project+"/zones/"+zone+"/instanceGroupManagers",
			`{"name": "`+name+`", "targetSize": 1, "instanceTemplate": "global/instanceTemplates/v1"}`))
	}
	listed := s.managed("list --zones=europe-west1-b,europe-west1-c --format=value(name)")
	assert.ElementsMatch(t, []string{"one", "two", "three"}, strings.Fields(listed))
	s.managed("delete one two --zone=europe-west1-b")
	assert.Equal(t, []string{"zones/europe-west1-c/instanceGroupManagers/three"}, readFleet(t, s.sim).paths())
}
