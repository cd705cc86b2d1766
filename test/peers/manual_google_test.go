//go:build peers

package peers

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/server/demo"
	"github.com/migd/migd/internal/testkit/googletest"
	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/migdtest"
	"github.com/migd/migd/internal/testkit/oidctest"
	"github.com/migd/migd/internal/testkit/peertest"
	"github.com/migd/migd/internal/testkit/pgtest"
)

// myProject is the one that the manual names.
const myProject = "projects/my-project"

// The rest of the page is run by cmd/migctl's guides. This goes only as far as a group, to show that the preparations fit it.
func TestFirstRolloutPreparesAProjectAndStartsMigdInIt(t *testing.T) {
	t.Parallel()
	const account = "migd@my-project.iam.gserviceaccount.com"
	page := manualtest.Read(t, "docs/first-rollout.md")
	preparations, server, found := strings.Cut(page.ScriptOf(t.Name()), "\ngo run ")
	require.True(t, found)
	google := googletest.New(t, myProject, myProject+"/global/networks/default")
	home := google.Home()
	home.Paste(preparations)

	for _, api := range []string{"compute", "iam", "iamcredentials", "cloudresourcemanager"} {
		google.Read(myProject+"/services/"+api+".googleapis.com", new(any))
	}
	var firewall struct {
		TargetTags, SourceRanges []string
		Allowed                  []struct{ Ports []string }
	}
	google.Read(myProject+"/global/firewalls/web-health", &firewall)
	assert.ElementsMatch(t, []string{"35.191.0.0/16", "130.211.0.0/22"}, firewall.SourceRanges)
	assert.Equal(t, []string{myProject + "/roles/migd serviceAccount:" + account}, google.Grants(myProject))
	assert.Equal(t, "app-bad\napp-v1\napp-v2", home.Run("gcloud", "compute", "images", "list", "--project=my-project",
		"--no-standard-images", "--sort-by=name", "--format=value(name)"))
	assert.Equal(t, 1, google.Sim.Calls()["disks.delete"])

	google.TakeCallers("compute")
	home.Setenv("GOOGLE_APPLICATION_CREDENTIALS="+redirectCredentials(t, google, home),
		"MIGD_COMPUTE_ENDPOINT="+google.URL, "MIGD_DATA_DIR="+pgtest.DataDir(t))
	assert.Equal(t, "http://127.0.0.1:8080", startMigd(t, inTheClone(t, home, "go run "+server)))

	staging := blockStarting(t, page, "# staging.yaml\n")
	assert.Contains(t, staging, "tags: "+fmt.Sprint(firewall.TargetTags))
	assert.Contains(t, staging, "http: {port: "+firewall.Allowed[0].Ports[0]+"}")
	home.Write("staging.yaml", staging)
	install(t, home, "migctl", "migctl")
	output := home.Paste("migctl doctor --project my-project; migctl apply -f staging.yaml; migctl wait -l app=web")
	assert.Regexp(t, `ok +credentials: .*`+account, output)
	assert.Contains(t, output, "web-staging: ready")
	assert.Equal(t, []string{account}, google.TakeCallers("compute"))
}

func blockStarting(t *testing.T, page manualtest.Page, start string) string {
	t.Helper()
	for _, block := range page.Blocks() {
		if strings.HasPrefix(block.Text, start) {
			return block.Text
		}
	}
	t.Fatalf("%s has no block that starts with %s", page.Path, start)
	return ""
}

// redirectCredentials copies the application default credentials that gcloud wrote, with the stand-in's addresses for Google's.
func redirectCredentials(t *testing.T, google *googletest.Google, home *peertest.Home) (path string) {
	t.Helper()
	written, err := os.ReadFile(filepath.Join(home.Dir, "gcloud/application_default_credentials.json"))
	require.NoError(t, err)
	var credentials object
	require.NoError(t, json.Unmarshal(written, &credentials))
	require.Equal(t, "impersonated_service_account", credentials["type"])
	_, call, found := strings.Cut(credentials["service_account_impersonation_url"].(string), "/v1/")
	require.True(t, found)
	credentials["service_account_impersonation_url"] = google.URL + "/iamcredentials/v1/" + call
	credentials["source_credentials"] = json.RawMessage(google.UserCredentials())
	redirected, err := json.Marshal(credentials)
	require.NoError(t, err)
	return home.Write("redirected.json", string(redirected))
}

func TestMigdStartsWithCloudMonitoringAsASource(t *testing.T) {
	t.Parallel()
	script := manualtest.Read(t, "docs/rollouts.md").ScriptOf(t.Name())
	google := googletest.New(t, myProject)
	require.NoError(t, demo.Seed(google.Sim, "my-project"))
	home := peertest.NewHome(t, google.URL, "my-project")
	install(t, home, "server", "migd")
	install(t, home, "migctl", "migctl")
	credentials := home.Write("user.json", google.UserCredentials())
	home.Setenv("GOOGLE_APPLICATION_CREDENTIALS="+credentials, "MIGD_COMPUTE_ENDPOINT="+google.URL, "MIGD_LISTEN=127.0.0.1:0")
	start := func(script string) (url string) {
		home.Setenv("MIGD_DATABASE_URL=" + pgtest.NewDatabase(t))
		return startMigd(t, home.Shell(script))
	}

	// As it is written, the line can only be started. A query needs the stand-in as the source's host.
	start(script)
	home.Setenv("MIGCTL_SERVER=" + start(strings.Replace(script, "https://monitoring.googleapis.com", google.URL+"/monitoring", 1)))
	home.Write("web.yaml", `{"project_id": "my-project", "location": "europe-west1-b", "name": "web", "labels": {"app": "web"},
		"spec": {`+migdtest.OnImage("app-v1")+`, "target_size": 1}}`)
	home.Write("rollout.yaml", strings.ReplaceAll(manualtest.Read(t, "examples/rollouts/load-balancer.yaml").Text, "bake: 10m", "bake: 0s"))
	output := home.Paste("migctl apply -f web.yaml; migctl wait -l app=web; migctl rollout start -f rollout.yaml --yes --timeout 1m")
	assert.Contains(t, output, "Succeeded: 1 updated.")
	assert.Equal(t, []string{googletest.User}, google.TakeCallers("monitoring"))
}

// The server has the issuers and the grants of the examples, so gcloud's audience must be the one that they give.
func TestTokenCommandsSignMigctlIn(t *testing.T) {
	t.Parallel()
	lines := strings.Split(strings.TrimSpace(manualtest.Read(t, "docs/pipelines.md").ScriptOf(t.Name())), "\n")
	require.Len(t, lines, 2)
	google, cluster := googletest.New(t), oidctest.New(t, jose.RS256)
	home := google.Home()
	install(t, home, "migctl", "migctl")
	paste := func(line, example, issuer, standIn string) string {
		config := manualtest.Read(t, "examples/auth/"+example).Text
		require.Contains(t, config, issuer)
		home.Setenv("MIGCTL_SERVER=" + migdtest.New(t, migdtest.Options{Auth: strings.ReplaceAll(config, issuer, standIn)}).URL)
		return home.Paste(line)
	}

	person := paste(lines[0], "google.yaml", "https://accounts.google.com", google.Issuer.URL)
	assert.Contains(t, person, "gcloud:"+googletest.User)
	assert.Contains(t, person, "viewer")

	const subject = "system:serviceaccount:release:deployer"
	token := home.Write("projected", cluster.Token(oidctest.Claims{
		"aud": []string{"https://migd.example.com"}, "sub": subject,
		"kubernetes.io": object{"namespace": "release", "serviceaccount": object{"name": "deployer"}},
	}))
	pod := paste(strings.Replace(lines[1], "/var/run/migd/token", token, 1), "kubernetes.yaml",
		"https://container.googleapis.com/v1/projects/maps-ci/locations/europe-west1/clusters/runners", cluster.URL)
	assert.Contains(t, pod, "cluster:"+subject)
	assert.Contains(t, pod, "editor")
}
