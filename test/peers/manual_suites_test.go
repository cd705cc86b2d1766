//go:build peers

package peers

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/peertest"
)

// The rest of the live suite runs against the simulator in test/live.
func TestLiveCommandGetsAsFarAsItsCredentials(t *testing.T) {
	t.Parallel()
	script := manualtest.Read(t, "docs/testing.md").ScriptOf(t.Name())
	script = strings.NewReplacer("PROJECT", "my-project", "REGION", "europe-west1").Replace(script)
	home := peertest.NewHome(t, "", project)
	// A file that is named and missing ends the search for credentials, so nothing is called.
	home.Setenv("GOOGLE_APPLICATION_CREDENTIALS=" + filepath.Join(home.Dir, "absent.json"))

	output, err := inTheClone(t, home, script).CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `(?s)absent\.json.*find Google credentials`, string(output))
	assert.Equal(t, 1, strings.Count(string(output), "--- FAIL"), "%s", output)
}

func TestBenchCommandsWorkAtSmallSizes(t *testing.T) {
	t.Parallel()
	// By the line of the block: what makes it short, and what it must print.
	cases := []struct{ before, after, prints string }{
		// The whole run takes no arguments, so it can only be made to list its benchmarks.
		{before: "GOFLAGS=-list=^Benchmark ", prints: `(?m)^BenchmarkCreate$`},
		{after: " -args -shrink 100", prints: `(?s)Check 1000 unchanged: migd.*Check 10000 unchanged: migd`},
		{after: " -shrink 10000", prints: `BenchmarkShip/10000`},
		{prints: `(?s)Restart 10 VMs.*Restart 100 VMs`},
	}
	script := manualtest.Read(t, "docs/performance.md").ScriptOf(t.Name())
	lines := strings.Split(strings.TrimSpace(regexp.MustCompile(` +#.*`).ReplaceAllString(script, "")), "\n")
	require.Len(t, lines, len(cases))

	// They mostly wait, and t.Parallel would allow only as many at once as there are cores.
	var running sync.WaitGroup
	defer running.Wait()
	home := peertest.NewHome(t, "", project)
	for i, c := range cases {
		cmd := inTheClone(t, home, c.before+lines[i]+c.after)
		running.Go(func() {
			output, err := cmd.CombinedOutput()
			assert.NoError(t, err, "%s\n%s", lines[i], output)
			assert.Regexp(t, c.prints, string(output), lines[i])
		})
	}
}
