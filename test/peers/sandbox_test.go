//go:build peers

package peers

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/discovery"
	"github.com/migd/migd/internal/gcesim"
)

const project = "peers"

// sandbox is a simulator, and a home in which Terraform and gcloud can find nothing but that simulator.
type sandbox struct {
	t     *testing.T
	sim   *gcesim.Sim
	url   string
	tools string
	home  string
	env   []string

	mu        sync.Mutex
	templates []string
}

func newSandbox(t *testing.T) *sandbox {
	t.Helper()
	requireOnlyLoopback(t)
	s := &sandbox{t: t, tools: os.Getenv("MIGD_PEERS_DIR"), home: t.TempDir()}
	require.NotEmpty(t, s.tools, "MIGD_PEERS_DIR must name the tools' folder; scripts/test-peers sets it")
	s.sim = gcesim.New(gcesim.Config{Observe: s.observe})
	server := httptest.NewServer(s.sim)
	t.Cleanup(server.Close)
	t.Cleanup(s.sim.Close)
	s.url = server.URL
	s.confine()
	return s
}

func requireOnlyLoopback(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, nic := range interfaces {
		reachesOut := nic.Flags&net.FlagUp != 0 && nic.Flags&net.FlagLoopback == 0
		require.False(t, reachesOut, "interface %s is up; use scripts/test-peers, which takes the network away", nic.Name)
	}
}

func (s *sandbox) observe(e gcesim.Exchange) {
	assert.NoError(s.t, discovery.CheckResponse(e.HTTPMethod, e.URL, e.Status, e.ResponseBody))
	// A tool may swallow a refusal and still succeed. A 404 is how both ask whether something exists.
	assert.Contains(s.t, []int{http.StatusOK, http.StatusNotFound}, e.Status, "%s %s\n%s\n%s", e.HTTPMethod, e.URL, e.RequestBody, e.ResponseBody)
	if e.Method == "instanceTemplates.insert" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.templates = append(s.templates, string(e.RequestBody))
	}
}

// sentTemplates gives the bodies with which a tool made its templates.
func (s *sandbox) sentTemplates() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.templates)
}

// trap returns the address of a server that nothing may call.
func (s *sandbox) trap(role string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("a tool called the %s: %s %s", role, r.Method, r.RequestURI)
		w.WriteHeader(http.StatusForbidden)
	}))
	s.t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// confine builds the tools' whole environment; nothing is inherited.
func (s *sandbox) confine() {
	proxy, metadata := "http://"+s.trap("proxy"), s.trap("metadata server")
	// Without a credentials file the provider asks the metadata server for a project, although it has a token.
	credentials := s.write("adc.json", `{"type": "authorized_user", "client_id": "none", "client_secret": "none",
		"refresh_token": "none", "token_uri": "http://`+metadata+`/token"}`)
	// Without this cached answer gcloud asks the metadata server whether it runs on Compute, although told not to.
	gcloudConfig := filepath.Dir(s.write("gcloud/gce", "False"))
	terraformConfig := s.write("terraformrc", `disable_checkpoint = true
		provider_installation {
		  filesystem_mirror { path = "`+filepath.Join(s.tools, pluginFolder)+`" }
		}`)
	for name, value := range map[string]string{
		"HOME": s.home, "PATH": filepath.Join(s.tools, "bin") + ":/usr/bin:/bin",

		"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1,localhost",
		"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost",
		"GCE_METADATA_HOST": metadata, "GCE_METADATA_IP": metadata, "GCE_METADATA_ROOT": metadata,

		"CHECKPOINT_DISABLE":             "1",
		"GOOGLE_APPLICATION_CREDENTIALS": credentials,
		"TF_CLI_CONFIG_FILE":             terraformConfig,
		"TF_CLI_ARGS":                    "-no-color",
		"TF_INPUT":                       "0",
		"TF_VAR_endpoint":                s.url + "/compute/v1/",

		"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE":         s.url + "/compute/v1/",
		"CLOUDSDK_AUTH_ACCESS_TOKEN_FILE":                 s.write("token", "none"),
		"CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
		"CLOUDSDK_CONFIG":                                 gcloudConfig,
		"CLOUDSDK_CORE_CHECK_GCE_METADATA":                "false",
		"CLOUDSDK_CORE_DISABLE_PROMPTS":                   "1",
		"CLOUDSDK_CORE_DISABLE_USAGE_REPORTING":           "true",
		"CLOUDSDK_CORE_PROJECT":                           project,
		"CLOUDSDK_PYTHON":                                 filepath.Join(s.tools, "bin", "python"),
		"CLOUDSDK_SURVEY_DISABLE_PROMPTS":                 "true",
	} {
		s.env = append(s.env, name+"="+value)
	}
}

func (s *sandbox) write(name, content string) (path string) {
	s.t.Helper()
	path = filepath.Join(s.home, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// run needs the tool to succeed, and returns its standard output.
func (s *sandbox) run(tool string, args ...string) string {
	s.t.Helper()
	command := exec.CommandContext(s.t.Context(), filepath.Join(s.tools, "bin", tool), args...)
	var stderr strings.Builder
	command.Dir, command.Env, command.Stderr = s.home, s.env, &stderr
	stdout, err := command.Output()
	require.NoError(s.t, err, "%s %s\n%s\n%s", tool, strings.Join(args, " "), stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}
