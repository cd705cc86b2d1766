//go:build shipping

package shipping

import (
	"archive/zip"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/server/demo"
	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/pgtest"
)

// served is where the image listens by default.
const served = "http://127.0.0.1:8080"

// image is built or pulled into a store of its own.
type image struct {
	storage, container string
	Entrypoint, Env    []string
}

func newImage(t *testing.T) *image {
	t.Helper()
	dir := t.TempDir()
	config := fmt.Sprintf("[storage]\ndriver = 'vfs'\ngraphroot = %q\nrunroot = %q\n", dir+"/root", dir+"/run")
	return &image{storage: write(t, dir, "storage.conf", config)}
}

func (i *image) inStore(cmd *exec.Cmd) *exec.Cmd {
	return withEnv(cmd, "CONTAINERS_STORAGE_CONF="+i.storage, "STORAGE_DRIVER=vfs", "BUILDAH_ISOLATION=chroot")
}

func (i *image) buildah(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return i.inStore(command(t, "", "buildah", args...))
}

// build runs a script in which buildah does the work of 'docker build'.
func (i *image) build(t *testing.T, dir, script string) {
	t.Helper()
	standIn, err := filepath.Abs("testdata/docker-by-buildah")
	require.NoError(t, err)
	shell := command(t, dir, "sh", "-ec", script)
	run(t, withEnv(i.inStore(shell), "PATH="+standIn+":"+os.Getenv("PATH")))
}

// open makes the container that start runs. It pulls an image that the store does not have.
func (i *image) open(t *testing.T, name string) {
	t.Helper()
	i.container = run(t, i.buildah(t, "from", "--quiet", "--tls-verify=false", name))
	var inspected struct{ OCIv1 struct{ Config *image } }
	inspected.OCIv1.Config = i
	require.NoError(t, json.Unmarshal([]byte(run(t, i.buildah(t, "inspect", "--type", "image", name))), &inspected))
}

// start runs the image until the test ends, with flags of 'buildah run'.
func (i *image) start(t *testing.T, env map[string]string, flags ...string) {
	t.Helper()
	args := append([]string{"run", "--network", "host"}, flags...)
	for name, value := range env {
		args = append(args, "--env", name+"="+value)
	}
	serve(t, i.buildah(t, slices.Concat(args, []string{i.container, "--"}, i.Entrypoint)...), "serving")
}

func seededSimulator(t *testing.T) http.Handler {
	t.Helper()
	sim := gcesim.New(gcesim.Config{})
	t.Cleanup(sim.Close)
	require.NoError(t, demo.Seed(sim, demo.Project))
	return sim
}

// postgresOnLoopback gives a URL that works in a container, whose user could not open the test database's socket.
func postgresOnLoopback(t *testing.T) string {
	t.Helper()
	config, err := pgconn.ParseConfig(pgtest.NewServer(t).URL())
	require.NoError(t, err)
	network, socket := pgconn.NetworkAddress(config.Host, config.Port)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either end sees a failure as a closed connection
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := new(net.Dialer).DialContext(t.Context(), network, socket); err == nil {
				go pipe(client, server)
				go pipe(server, client)
			}
		}
	}()
	return "postgres://" + config.User + "@" + listener.Addr().String() + "/" + config.Database + "?sslmode=disable"
}

func requireOnlyTheTokenMakesAGroup(t *testing.T) {
	t.Helper()
	const group = served + "/v1/projects/" + demo.Project + "/locations/europe-west1-b/groups/web?wait=1m"
	const body = `{"spec": {"instance_template": "web-v1", "target_size": 1}}`
	call(t, http.MethodPut, group, "", body, http.StatusUnauthorized)
	assert.Contains(t, call(t, http.MethodPut, group, token, body, http.StatusOK), `"state":"succeeded"`)
}

func TestImage(t *testing.T) {
	const registry = "127.0.0.1:5000"
	serve(t, command(t, "", "crane", "registry", "serve", "--address", registry), "serving on port")
	script := manualtest.Read(t, "docs/deploying.md").ScriptOf(t.Name())
	newImage(t).build(t, checkout, strings.ReplaceAll(script, "IMAGE", registry+"/migd"))
	// Another store can have only what was pushed.
	i := newImage(t)
	i.open(t, registry+"/migd")

	t.Run("has its version, certificates and time zones", func(t *testing.T) {
		assert.Equal(t, "migd v1.2.3", run(t, i.buildah(t, "run", "--network", "host", i.container, "--", "migd", "--version")))
		files := run(t, i.buildah(t, "mount", i.container))
		assert.True(t, x509.NewCertPool().AppendCertsFromPEM([]byte(read(t, files+"/etc/ssl/certs/ca-certificates.crt"))))
		at := slices.IndexFunc(i.Env, func(variable string) bool { return strings.HasPrefix(variable, "ZONEINFO=") })
		require.NotEqual(t, -1, at)
		zones, err := zip.OpenReader(files + strings.TrimPrefix(i.Env[at], "ZONEINFO="))
		require.NoError(t, err)
		defer zones.Close()
		assert.True(t, slices.ContainsFunc(zones.File, func(zone *zip.File) bool { return zone.Name == "Europe/Paris" }))
	})

	t.Run("serves as the chart's pod and not as root", func(t *testing.T) {
		compute := httptest.NewServer(seededSimulator(t))
		t.Cleanup(compute.Close)
		pod, secrets := renderPod(t)
		env := map[string]string{}
		for _, variable := range pod.Env {
			env[variable.Name] = variable.Value
		}
		require.Contains(t, env, "MIGD_DATABASE_URL")
		env["MIGD_DATABASE_URL"], env["MIGD_COMPUTE_ENDPOINT"], env["MIGD_COMPUTE_NO_AUTH"] = postgresOnLoopback(t), compute.URL, "true"
		i.start(t, env, "--volume", secrets+":"+pod.VolumeMounts[0].MountPath+":ro")

		listener := run(t, command(t, "", "ss", "--tcp", "--listening", "--extended", "sport", "=", ":"+strconv.Itoa(pod.Ports[0].ContainerPort)))
		assert.Contains(t, listener, " uid:65532 ")
		for _, probe := range []probe{pod.StartupProbe, pod.LivenessProbe, pod.ReadinessProbe} {
			assert.Contains(t, call(t, http.MethodGet, served+probe.HTTPGet.Path, "", "", http.StatusOK), `"status":"ok"`)
		}
		requireOnlyTheTokenMakesAGroup(t)
	})
}
