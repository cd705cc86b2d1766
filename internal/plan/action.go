package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/migd/migd/internal/spec"
)

// Verb is the name of a Compute method.
type Verb string

// The writes that migd makes.
const (
	Create           Verb = "insert"
	Patch            Verb = "patch"
	Update           Verb = "update"
	Delete           Verb = "delete"
	Resize           Verb = "resize"
	SetNamedPorts    Verb = "setNamedPorts"
	CreateInstances  Verb = "createInstances"
	DeleteInstances  Verb = "deleteInstances"
	AbandonInstances Verb = "abandonInstances"
	UpdateConfigs    Verb = "updatePerInstanceConfigs"
	DeleteConfigs    Verb = "deletePerInstanceConfigs"
	ApplyUpdates     Verb = "applyUpdatesToInstances"
)

// Action is one write to Compute, with everything about it decided.
type Action struct {
	Verb   Verb
	Target spec.Ref
	// TargetID is the id that the target must still have. It is empty for a resource that this plan creates.
	TargetID string
	// To has the fields to write. A Patch sends only those that differ in From.
	From, To spec.Spec
	// Properties are those of a template to create.
	Properties spec.InstanceProperties
	// Instances are the VMs that DeleteInstances, AbandonInstances, DeleteConfigs and ApplyUpdates act on.
	Instances []Member
	// Limits bounds ApplyUpdates.
	Limits spec.InstanceConfig
	// Rolls marks a batch of a roll, which must not be sent twice.
	Rolls bool
	// Chosen marks a removal of the very VMs that a caller has named.
	Chosen bool

	Reason string
	// Changes go from what is live to what is wanted.
	Changes []spec.Change
	Impact  Impact
	// Replaces is how many of the VMs in a removal's Impact do not go, but are replaced after it.
	Replaces int
	// Provokes is what Compute may do to VMs afterwards, by itself.
	Provokes Disruption
	// Detaches says that it takes VMs that may have traffic out of a backend service or a target pool.
	Detaches bool
	// Removes is how many running VMs go. Interrupts is how many may be out of service at once while they are updated.
	Removes, Interrupts int
	// Budget is how many may be down then in all. It is above Interrupts where few VMs need the update.
	Budget int
}

// impacts tells the VMs that a removal takes from those that are replaced after it.
func (a Action) impacts() []Impact {
	own := Impact{a.Impact.Disruption, a.Impact.VMs - a.Replaces}
	return []Impact{own, impact(Replaced, a.Replaces)}
}

func (a *Action) alsoReplace(vms int) {
	a.Impact.VMs += vms
	a.Replaces += vms
}

// Member names a VM of the group.
type Member struct {
	Zone, Name string
}

// Call is the id of the Compute method, such as "regionInstanceGroupManagers.patch".
func (a Action) Call() string {
	collection := a.Target.Collection
	if a.Verb == SetNamedPorts {
		collection = "instanceGroups"
	}
	if a.Target.Regional() {
		collection = "region" + strings.ToUpper(collection[:1]) + collection[1:]
	}
	return collection + "." + string(a.Verb)
}

// Names gives the names of the VMs that the action is about.
func (a Action) Names() (names []string) {
	for _, member := range a.Instances {
		names = append(names, member.Name)
	}
	return names
}

// Cleanup reports whether the action only clears a template away, which nothing depends on.
func (a Action) Cleanup() bool { return a.Verb == Delete && a.Target.Collection == spec.Templates }

// Digest is equal for two actions that ask the same of Compute.
func (a Action) Digest() string {
	hash := sha256.New()
	// These came from JSON and a hash takes any bytes, so encoding cannot fail.
	_ = json.NewEncoder(hash).Encode([]any{a.Verb, a.Target, a.TargetID, a.To, a.Instances, a.Limits})
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// differs words a reason from the fields that an action changes.
func differs(changes []spec.Change) string { return "differs from the spec in " + fieldsOf(changes) }

func fieldsOf(changes []spec.Change) string {
	const most = 4
	var fields []string
	for _, change := range changes[:min(len(changes), most)] {
		fields = append(fields, strings.TrimPrefix(change.Field, "spec."))
	}
	if len(changes) > most {
		fields = append(fields, fmt.Sprintf("%d more", len(changes)-most))
	}
	return strings.Join(fields, ", ")
}
