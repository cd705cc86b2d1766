//go:build chaos

package chaos

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kills = flag.Int("kills", 20, "how many times to kill -9 a replica that holds leases")

const (
	killInterval = 700 * time.Millisecond
	takeOverTime = 10 * time.Second
)

func TestReplicasAreKilledUnderLoad(t *testing.T) {
	c := newCluster(t, slowCompute)
	replicas := []*replica{c.start(loadFlags...), c.start(loadFlags...), c.start(loadFlags...)}
	c.recordHolds()
	l := c.startLoad()

	deaths := map[string]time.Time{}
	for hits, pace := 0, time.Tick(killInterval); hits < *kills && !t.Failed(); <-pace {
		var i int
		c.Eventually("a replica that holds a lease", func() bool {
			i = rand.N(len(replicas))
			return c.holding(replicas[i]) > 0
		})
		victim := replicas[i]
		deaths[victim.name] = time.Now()
		victim.Kill()
		c.withdraw(victim)
		replicas[i] = c.start(loadFlags...)
		// It may have given its last lease back just before it died.
		if c.holding(victim) > 0 {
			hits++
		}
	}
	l.finish()

	var waits []time.Duration
	hits := 0
	for name, death := range deaths {
		c.Eventually("the take-over from "+name, func() bool {
			return len(column[int](c, t, "SELECT epoch FROM holds WHERE holder = $1 AND taken_over IS NULL", name)) == 0
		})
		times := column[time.Time](c, t, "SELECT taken_over FROM holds WHERE holder = $1 AND taken_over > $2", name, death)
		for _, taken := range times {
			waits = append(waits, taken.Sub(death).Round(10*time.Millisecond))
		}
		hits += min(len(times), 1)
	}
	require.NotEmpty(t, waits)
	slices.Sort(waits)
	at := func(percent int) time.Duration { return waits[(len(waits)-1)*percent/100] }
	t.Logf("%d kills, of which %d hit a replica that held leases", len(deaths), hits)
	t.Logf("%d take-overs: least %s, median %s, 99th percentile %s, most %s", len(waits), at(0), at(50), at(99), at(100))
	assert.Less(t, at(100), takeOverTime)
}
