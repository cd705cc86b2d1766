package group

import (
	"fmt"
	"time"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// Progress is what one pass leaves for the next, which may run in another process. It is stored as JSON.
type Progress struct {
	Memory plan.Memory `json:"memory"`
	// Trials tell a way back that VMs have run from one that only the manager has had.
	Trials plan.Trials `json:"trials,omitempty"`
	// Call is the write to Compute whose outcome must be settled before the next.
	Call *Call `json:"call,omitempty"`
	// Unanswered is the last write that Compute has no trace of. A repeat of it reuses its request id.
	Unanswered *Call `json:"unanswered,omitempty"`
	// Writes counts the calls ever stored, so that one who has read Compute can tell that migd has not changed it since.
	Writes int `json:"writes,omitempty"`
	// OwnSince is when, by Compute's clock, the group became this record's. What other records wrote until then is known.
	OwnSince time.Time `json:"own_since,omitzero"`
	// Restored says that the database is a copy, and that the group has not been found in order since.
	Restored bool `json:"restored,omitempty"`
	// UnknownWrites is the time of the last write that migd's mark is on and that this database never sent. If Restored is
	// set, it is when the group was found to differ.
	UnknownWrites time.Time `json:"unknown_writes,omitzero"`
	// Shrinks counts the calls that have removed VMs since the size was last found right.
	Shrinks int `json:"shrinks,omitempty"`
	// LastUpdateTime is when, by its own clock, Compute took the newest applyUpdatesToInstances that migd knows of.
	LastUpdateTime time.Time `json:"last_update_time,omitzero"`
	// Updated has the VMs that this pass has had take up their configs. It is not left for the next.
	Updated map[string]bool `json:"-"`
	// FailedDigest is the action whose failure is in the history already.
	FailedDigest string `json:"failed_digest,omitempty"`
	// Failures counts the passes in a row that ended in an error.
	Failures int `json:"failures,omitempty"`
	// UnsteadySince is when the VMs were last set moving. WaitingSince is when the open operation began to wait.
	UnsteadySince time.Time `json:"unsteady_since,omitzero"`
	WaitingSince  time.Time `json:"waiting_since,omitzero"`
}

// Call is one write to Compute, stored before it is sent.
type Call struct {
	Verb       plan.Verb `json:"verb"`
	Target     spec.Ref  `json:"target"`
	Digest     string    `json:"digest"`
	Generation int64     `json:"generation"`
	// TargetID is set for a call that takes no request id and must not be sent twice. Its GCE operation is one on that
	// target that Compute took later than After, by its own clock.
	TargetID string    `json:"target_id,omitempty"`
	After    time.Time `json:"after,omitzero"`
	// Batch names the VMs of a roll that the call is for.
	Batch []string `json:"batch,omitempty"`
	// Removes is how many VMs the call removes, which count against the ceiling of the plan with this id.
	Removes int    `json:"removes,omitempty"`
	PlanID  string `json:"plan_id,omitempty"`
	// Repeat says that an earlier request with the same id got no answer, and may yet land.
	Repeat bool          `json:"repeat,omitempty"`
	Step   resource.Step `json:"step"`
}

// OnceOnly reports whether a repeat of the call would disturb VMs again.
func (c *Call) OnceOnly() bool { return c.TargetID != "" }

// Awaited words the wait for the GCE operation, which the call must have.
func (c *Call) Awaited() string {
	return fmt.Sprintf("Waiting for Compute to finish %s (GCE operation %s).", c.Step.Call, *c.Step.GCEOperation)
}

// Brake is where a repair that would remove or restart VMs stands.
type Brake string

// A pass asks, and the project's next sweep holds or clears.
const (
	BrakeOff     Brake = "off"
	BrakeAsked   Brake = "asked"
	BrakeHeld    Brake = "held"
	BrakeCleared Brake = "cleared"
)
