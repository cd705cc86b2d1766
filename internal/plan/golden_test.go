package plan

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/spec"
)

var rewrite = flag.Bool("update", false, "rewrite the golden files")

// story is one plan: from a spec that is in force (none if empty) to another (the same if empty).
type story struct {
	name     string
	key      spec.Key
	from, to string
	// meanwhile changes the world before the plan is made.
	meanwhile func(*world)
}

// tell compares the stories' plans with testdata/TOPIC.golden.
func tell(t *testing.T, topic string, stories []story) {
	t.Helper()
	var told strings.Builder
	for _, s := range stories {
		w := &world{Goal: Goal{Key: s.key}}
		if s.from != "" {
			w = settled(t, s.key, parse(t, s.from))
		}
		if s.to != "" {
			next := parse(t, s.to)
			require.Empty(t, next.Review(s.key, spec.Fixed{}).Faults, s.name)
			w.Retired, w.Spec = w.Retired.After(w.Spec, next), next
		}
		if s.meanwhile != nil {
			s.meanwhile(w)
		}
		before := compact(t, w)
		planned := Make(w.Goal, w.Observed)
		assert.Equal(t, before, compact(t, w), "%s: planning changes none of its input", s.name)
		assert.Equal(t, planned, Make(w.Goal, w.Observed), "%s: the same input gives the same plan", s.name)
		fmt.Fprintf(&told, "# %s\n%s\n", s.name, describe(t, planned))
	}
	path := filepath.Join("testdata", topic+".golden")
	if *rewrite {
		require.NoError(t, os.WriteFile(path, []byte(told.String()), 0o644))
	}
	golden, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(golden), told.String(), "if the change is meant, run go test ./internal/plan -update")
}

func describe(t *testing.T, p Plan) string {
	var b strings.Builder
	for i, action := range p.Actions {
		fmt.Fprintf(&b, "%d. %s %s", i+1, action.Call(), action.Target.Name)
		if action.Verb == Create && action.Target.Collection == spec.Managers {
			fmt.Fprintf(&b, " at size %d", *action.To.TargetSize)
		}
		for _, vm := range action.Instances {
			b.WriteString(" " + vm.Name)
		}
		if action.Impact != (Impact{}) {
			fmt.Fprintf(&b, " [%s %d]", action.Impact.Disruption, action.Impact.VMs)
		}
		fmt.Fprintf(&b, "\n   why: %s\n", action.Reason)
		for _, change := range action.Changes {
			fmt.Fprintf(&b, "   %s: %s -> %s\n", change.Field, compact(t, change.From), compact(t, change.To))
		}
	}
	if len(p.Actions) == 0 {
		b.WriteString("no actions\n")
	}
	if p.Blocked != nil {
		fmt.Fprintf(&b, "blocked (%s): %s\n", p.Blocked.Code, p.Blocked.Message)
	}
	if p.Waiting != "" {
		fmt.Fprintf(&b, "waiting: %s\n", p.Waiting)
	}
	for _, change := range p.Tolerated {
		fmt.Fprintf(&b, "tolerated: %s %s\n", change.Field, compact(t, change.From))
	}
	for _, warning := range p.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", warning.Detail)
	}
	return strings.ReplaceAll(b.String(), "projects/kiln/", "")
}

func compact(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}
