package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPlanThatShowedAReplacementAllowsNoRemovalInItsPlace(t *testing.T) {
	shrink := func(removes, replaces int) Plan {
		return Plan{Actions: []Action{{Verb: Resize, Impact: impact(Removed, removes+replaces), Replaces: replaces}}}
	}
	ceiling := CeilingOf("", shrink(2, 1), Observed{})
	assert.Empty(t, ceiling.Excess(shrink(2, 1)))
	assert.Empty(t, ceiling.Excess(shrink(1, 2)))
	assert.Equal(t, "it would now remove 3 of the VMs, where the plan allowed for 2", ceiling.Excess(shrink(3, 0)))
}
