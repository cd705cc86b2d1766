//go:build shipping

package shipping

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/testkit/manualtest"
)

// composeUp runs a script with Docker's own client and Compose, in a copy of the checkout, against a stand-in for the engine.
func composeUp(t *testing.T, home, script string) *engine {
	t.Helper()
	const copyCheckout = `git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -xC "$0"`
	clone, e := t.TempDir(), startEngine(t)
	run(t, command(t, checkout, "sh", "-ec", copyCheckout, clone))
	dir := filepath.Join(clone, "deploy/compose")
	write(t, dir, "auth.yaml", authConfig)
	compose, err := exec.LookPath("docker-compose")
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(home+"/.docker/cli-plugins", 0o700))
	require.NoError(t, os.Symlink(compose, home+"/.docker/cli-plugins/docker-compose"))

	shell := command(t, dir, "sh", "-ec", script)
	// Without BuildKit, a build is one request that holds its context.
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "DOCKER_HOST=" + e.address, "DOCKER_BUILDKIT=0"}
	run(t, shell)
	return e
}

func (c *engineContainer) environment() map[string]string {
	env := map[string]string{}
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return env
}

// startAsAsked has buildah build and run the migd that Compose asked for. A local Postgres takes the place of the other container.
func startAsAsked(t *testing.T, e *engine, extraEnv map[string]string) {
	t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	require.Equal(t, []string{"postgres", "migd"}, e.started)
	migd, postgres := e.containers["migd"], e.containers["postgres"].environment()
	env := migd.environment()
	database, err := url.Parse(env["MIGD_DATABASE_URL"])
	require.NoError(t, err)
	assert.Contains(t, e.containers, database.Host)
	assert.Equal(t, postgres["POSTGRES_USER"], database.User.Username())
	assert.Equal(t, postgres["POSTGRES_PASSWORD"], env["PGPASSWORD"])
	assert.Regexp(t, `^[0-9a-f]{32}$`, env["PGPASSWORD"])
	assert.Equal(t, []struct{ HostIP, HostPort string }{{"127.0.0.1", "8080"}}, migd.HostConfig.PortBindings["8080/tcp"])

	require.NotEmpty(t, e.builds[migd.Image], "Compose did not build %s", migd.Image)
	context := t.TempDir()
	unpack := command(t, context, "tar", "-xz")
	unpack.Stdin = bytes.NewReader(e.builds[migd.Image])
	run(t, unpack)
	assert.NoFileExists(t, context+"/deploy/compose/.env")
	i := newImage(t)
	i.build(t, context, "docker build --tag migd .")
	i.open(t, "localhost/migd")

	require.Empty(t, migd.HostConfig.Binds, "for these, an engine would make a folder in the place of a missing file")
	var flags []string
	if migd.User != "" {
		flags = append(flags, "--user", migd.User)
	}
	for _, mount := range migd.HostConfig.Mounts {
		assert.True(t, mount.ReadOnly, mount.Target)
		flags = append(flags, "--volume", mount.Source+":"+mount.Target+":ro")
	}
	env["MIGD_DATABASE_URL"] = postgresOnLoopback(t)
	maps.Copy(env, extraEnv)
	i.start(t, env, flags...)
}

func TestManualsComposeCommandsForTheDemo(t *testing.T) {
	script := manualtest.Read(t, "docs/deploying.md").ScriptOf(t.Name())
	startAsAsked(t, composeUp(t, t.TempDir(), script), nil)
	requireOnlyTheTokenMakesAGroup(t)
}

// writeCredentials puts a key where gcloud keeps the default credentials, readable only by its owner.
func writeCredentials(t *testing.T, home, tokenURL string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	credentials, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "migd@example.com", "token_uri": tokenURL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(home+"/.config/gcloud", 0o700))
	require.NoError(t, os.WriteFile(home+"/.config/gcloud/application_default_credentials.json", credentials, 0o600))
}

func TestManualsComposeCommandsForGoogle(t *testing.T) {
	var called atomic.Bool
	sim, mux := seededSimulator(t), http.NewServeMux()
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "granted", "expires_in": 3600}`)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer granted", r.Header.Get("Authorization"))
		called.Store(true)
		sim.ServeHTTP(w, r)
	})
	google := httptest.NewServer(mux)
	t.Cleanup(google.Close)
	home := t.TempDir()
	writeCredentials(t, home, google.URL+"/token")

	// The reader still has the .env that the demo's first line wrote.
	page := manualtest.Read(t, "docs/deploying.md")
	writeEnv, _, _ := strings.Cut(page.ScriptOf("TestManualsComposeCommandsForTheDemo"), "\n")
	e := composeUp(t, home, writeEnv+"\n"+page.ScriptOf(t.Name()))
	startAsAsked(t, e, map[string]string{"MIGD_COMPUTE_ENDPOINT": google.URL})
	requireOnlyTheTokenMakesAGroup(t)
	assert.True(t, called.Load(), "migd did not call the Compute that it was given")
}
