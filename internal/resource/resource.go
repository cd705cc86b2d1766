// Package resource holds what the API shows: groups, their status and their operations. The reconciler writes these
// types, the store keeps them and the API serves them, so there is one copy of each, generated from openapi.yaml.
package resource

import "github.com/migd/migd/internal/spec"

//go:generate go tool -modfile=../../tools/oapi-codegen/go.mod oapi-codegen -config codegen.yaml ../../openapi.yaml

// Key names the group.
func (g *Group) Key() spec.Key {
	return spec.Key{Project: g.ProjectID, Location: g.Location, Name: g.Name}
}

// Ended reports whether the operation has reached its last state.
func (o *Operation) Ended() bool {
	return o.State != OperationStatePending && o.State != OperationStateRunning
}

// LastStep is the newest step, or nil.
func (o *Operation) LastStep() *Step {
	if len(o.Steps) == 0 {
		return nil
	}
	return &o.Steps[len(o.Steps)-1]
}
