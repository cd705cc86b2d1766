//go:build chaos

package chaos

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/testkit/migdtest"
)

func TestSIGTERMAnswersWaitsAndHandsLeasesBack(t *testing.T) {
	c := newCluster(t, slowCompute)
	leaving := c.start(loadFlags...)
	c.recordHolds()
	l := c.startLoad()
	g := c.Group(migdtest.Zone, "web")
	c.Sim.Inject(gcesim.Fault{Kind: gcesim.HoldOperation, Method: "instanceGroupManagers.insert", Name: g.Name})
	waited := make(chan answer, 1)
	go func() {
		// A request that fails leaves an answer without a status.
		a, _ := request(t.Context(), http.MethodPut, leaving.URL+routeOf(g)+"?wait=1h", `{"spec": `+threeResources+`}`)
		waited <- a
	}()
	c.Eventually("the insert", func() bool { return g.Manager() != nil })
	c.start(loadFlags...)
	require.Positive(t, c.holding(leaving))

	began := time.Now()
	leaving.Signal(syscall.SIGTERM)
	assert.Zero(t, leaving.Wait().ExitCode())
	t.Logf("the replica exited after %s", time.Since(began).Round(time.Millisecond))
	c.withdraw(leaving)
	assert.Zero(t, c.holding(leaving), "leases that were not handed back")

	a := <-waited
	require.Equal(t, http.StatusAccepted, a.status, "%s", a.body)
	var create resource.Operation
	require.NoError(t, json.Unmarshal(a.body, &create))
	c.Sim.ClearFaults()
	for _, step := range c.Succeeds(create).Steps {
		assert.Equal(t, 1, step.Attempts, step.Call)
	}
	l.finish()
}

func TestSIGTERMDoesNotWaitForEachPassWhilePostgresIsSilent(t *testing.T) {
	// A timeout for each of these, a few at a time, would take longer than Wait allows.
	const passes = 300
	c := newCluster(t, slowCompute)
	leaving := c.start(loadFlags...)
	c.Sim.Inject(gcesim.Fault{Kind: gcesim.HoldOperation})
	var creates []resource.Operation
	for i := range passes {
		creates = append(creates, c.Group(migdtest.Zone, "web-"+strconv.Itoa(i)).Put(`{"instance_template": "web-v1", "target_size": 1}`))
	}
	c.Eventually("every insert", func() bool { return c.Sim.Calls()["instanceGroupManagers.insert"] == passes })

	restore := freezePostgres(c)
	began := time.Now()
	leaving.Signal(syscall.SIGTERM)
	assert.Zero(t, leaving.Wait().ExitCode())
	t.Logf("the replica exited after %s", time.Since(began).Round(time.Millisecond))
	restore()

	c.withdraw(leaving)
	c.Sim.ClearFaults()
	c.start(loadFlags...)
	for _, create := range creates {
		c.Succeeds(create)
	}
	assert.Equal(t, passes, c.Sim.Calls()["instanceGroupManagers.insert"])
}

func TestSIGTERMLetsAWriteGetItsAnswer(t *testing.T) {
	c := newCluster(t, slowCompute)
	leaving := c.start(loadFlags...)
	g := c.Group(migdtest.Zone, "web")
	var create resource.Operation
	land := c.holdCalls([]*heldCall{{method: http.MethodPost, suffix: "/instanceGroupManagers"}}, func() { create = g.Put(threeResources) })

	leaving.Signal(syscall.SIGTERM)
	c.Eventually("the shutdown to begin", func() bool {
		a, err := request(t.Context(), http.MethodGet, leaving.URL+"/readyz", "")
		return err != nil || a.status == http.StatusServiceUnavailable
	})
	land()
	assert.Zero(t, leaving.Wait().ExitCode())

	// The search for another database's writes goes by a prefix, with "eq".
	var searches atomic.Int32
	c.intercept(func(r *http.Request, deliver func()) {
		if strings.HasPrefix(r.URL.Query().Get("filter"), "clientOperationId = ") {
			searches.Add(1)
		}
		deliver()
	})
	c.start(loadFlags...)
	requireMadeOnce(c, g, create)
	assert.Zero(t, searches.Load(), "the next replica had to look for the GCE operation")
}
