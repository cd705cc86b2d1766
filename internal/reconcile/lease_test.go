package reconcile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyANewOperationTakesASeatAndTheOldestGivesWay(t *testing.T) {
	ls, l := leases{slots: 1, working: map[string]int{"maps": 5}}, &lease{project: "maps"}
	var unseated []string
	sit := func(name string, isNew bool) bool {
		seat, _ := ls.sit(l, isNew, func() { unseated = append(unseated, name) })
		return seat != nil
	}
	assert.True(t, sit("first", true))
	assert.True(t, sit("taken up again", false))
	assert.False(t, sit("also taken up again", false))
	assert.Empty(t, unseated)

	assert.True(t, sit("second", true))
	assert.True(t, sit("third", true))
	assert.Equal(t, []string{"taken up again", "first"}, unseated)
	assert.Equal(t, 1, ls.working["maps"], "only the pass that found no seat has kept its slot")
}
