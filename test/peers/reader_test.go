//go:build peers

package peers

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/peertest"
	"github.com/migd/migd/internal/testkit/proctest"
)

var servedAddress = regexp.MustCompile(`"msg":"serving".*"address":"([^"]+)"`)

// install puts one of the commands in cmd/ on the home's PATH.
func install(t *testing.T, home *peertest.Home, command, name string) {
	t.Helper()
	path, err := proctest.Build(command)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(home.Dir, "bin"), 0o700))
	require.NoError(t, os.Symlink(path, filepath.Join(home.Dir, "bin", name)))
}

// inTheClone is a script that runs in the repository, with the home's settings but with the caches and flags of the test's own Go.
func inTheClone(t *testing.T, home *peertest.Home, script string) *exec.Cmd {
	t.Helper()
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV", "GOFLAGS", "CGO_ENABLED"}
	values, err := exec.CommandContext(t.Context(), "go", append([]string{"env"}, names...)...).Output()
	require.NoError(t, err)
	cmd := home.Shell(script)
	cmd.Dir = manualtest.Root
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		cmd.Env = append(cmd.Env, names[i]+"="+value)
	}
	cmd.Env = append(cmd.Env, "GOPROXY=off", "MIGD_PEERS_DIR="+os.Getenv("MIGD_PEERS_DIR"))
	return cmd
}

// startMigd runs a shell that starts the server, and gives the server's URL once it is ready. The end of the test stops it.
func startMigd(t *testing.T, shell *exec.Cmd) (url string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	printed := func() string {
		text, _ := os.ReadFile(log.Name()) // a missing file shows as a missing address
		return string(text)
	}
	// Through a pipe, so that Wait lasts until the server has gone too. 'go run' passes no signal on, so the group gets it.
	output := struct{ io.Writer }{log}
	shell.Stdout, shell.Stderr = output, output
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel, shell.WaitDelay = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGTERM) }, time.Minute
	require.NoError(t, shell.Start())
	exited := make(chan struct{})
	go func() {
		_ = shell.Wait() // an early exit shows below, and a later one as a failed request
		_ = log.Close()
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		assert.NotContains(t, printed(), `"level":"error"`)
	})

	// With a cold cache, 'go run' compiles for minutes.
	for deadline := time.After(5 * time.Minute); !servedAddress.MatchString(printed()); {
		select {
		case <-exited:
			t.Fatalf("migd ended: %s", printed())
		case <-deadline:
			t.Fatalf("migd did not start: %s", printed())
		case <-time.After(50 * time.Millisecond):
		}
	}
	url = "http://" + servedAddress.FindStringSubmatch(printed())[1]
	response, err := http.Get(url + "/readyz")
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	return url
}
