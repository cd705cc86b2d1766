package gcesim

import (
	"cmp"
	"fmt"
	"slices"
)

type backendService struct {
	header
	Backends            []backend `json:"backends,omitempty"`
	HealthChecks        []link    `json:"healthChecks,omitempty"`
	LoadBalancingScheme string    `json:"loadBalancingScheme,omitempty" enum:"EXTERNAL EXTERNAL_MANAGED INTERNAL INTERNAL_MANAGED INTERNAL_SELF_MANAGED"`
	Protocol            string    `json:"protocol,omitempty" enum:"GRPC HTTP HTTP2 HTTPS SSL TCP UDP"`
	PortName            string    `json:"portName,omitempty"`
	TimeoutSec          int       `json:"timeoutSec,omitempty"`
	Fingerprint         string    `json:"fingerprint,omitempty"`
}

type backend struct {
	Group                     link     `json:"group,omitempty"`
	Description               string   `json:"description,omitempty"`
	BalancingMode             string   `json:"balancingMode,omitempty" enum:"CONNECTION RATE UTILIZATION"`
	CapacityScaler            *float64 `json:"capacityScaler,omitempty"`
	MaxUtilization            *float64 `json:"maxUtilization,omitempty"`
	MaxRatePerInstance        *float64 `json:"maxRatePerInstance,omitempty"`
	MaxConnectionsPerInstance *int     `json:"maxConnectionsPerInstance,omitempty"`
}

func (b *backendService) render(v apiVersion) []byte { return encode(b, v) }

func insertBackendService(c *call) (func(), *refusal) {
	b := fromObject[backendService](c.body)
	return func() { c.p.store(b) }, cmp.Or(c.stamp(&b.header), c.completeBackendService(b))
}

func patchBackendService(c *call) (func(), *refusal) {
	old, err := target[*backendService](c)
	if err != nil {
		return nil, err
	}
	b := patched(old, c.body)
	return func() { c.p.store(b) },
		cmp.Or(checkFingerprint(b.Fingerprint, old.Fingerprint), b.succeed(&old.header), c.completeBackendService(b))
}

func (c *call) completeBackendService(b *backendService) *refusal {
	setDefault(&b.LoadBalancingScheme, "EXTERNAL")
	setDefault(&b.TimeoutSec, 30)
	b.Fingerprint = c.p.newFingerprint()
	for i := range b.HealthChecks {
		if err := c.resolve(fmt.Sprintf("resource.healthChecks[%d]", i), &b.HealthChecks[i], healthChecks, global, c.scope); err != nil {
			return err
		}
		b.uses = append(b.uses, b.HealthChecks[i])
	}
	for i := range b.Backends {
		be, at := &b.Backends[i], fmt.Sprintf("resource.backends[%d]", i)
		if err := cmp.Or(c.resolve(at+".group", &be.Group, instanceGroups), b.completeBackend(at, be)); err != nil {
			return err
		}
		managed := be.Group.sibling(managers)
		switch {
		case b.Region != "" && regionScope(managed.scope()) != c.scope:
			return invalid(at+".group", be.Group, "The group must be in the backend service's region.")
		case slices.Contains(b.uses, managed):
			return invalid(at+".group", be.Group, "A group can be a backend of a service only once.")
		}
		b.uses = append(b.uses, managed)
	}
	return nil
}

func (b *backendService) completeBackend(field string, be *backend) *refusal {
	if b.LoadBalancingScheme == "INTERNAL" {
		setDefault(&be.BalancingMode, "CONNECTION")
		if *be != (backend{Group: be.Group, Description: be.Description, BalancingMode: "CONNECTION"}) {
			return invalid(field+".balancingMode", be.BalancingMode, "Scheme INTERNAL requires mode CONNECTION and takes no capacity settings.")
		}
		return nil
	}
	setDefault(&be.BalancingMode, "UTILIZATION")
	setDefault(&be.CapacityScaler, new(1.0))
	if scale := *be.CapacityScaler; (scale < 0.1 || scale > 1) && (scale != 0 || len(b.Backends) == 1) {
		return invalid(field+".capacityScaler", scale, "Must be from 0.1 to 1, or 0 if there is another backend.")
	}
	return nil
}
