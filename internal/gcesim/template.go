package gcesim

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

type template struct {
	header
	Properties instanceProperties `json:"properties"`
}

type instanceProperties struct {
	Description       string             `json:"description,omitempty"`
	MachineType       string             `json:"machineType,omitempty"`
	MinCPUPlatform    string             `json:"minCpuPlatform,omitempty"`
	CanIPForward      *bool              `json:"canIpForward,omitempty"`
	Disks             []attachedDisk     `json:"disks,omitempty"`
	NetworkInterfaces []networkInterface `json:"networkInterfaces,omitempty"`
	Labels            map[string]string  `json:"labels,omitempty"`
	Metadata          struct {
		Kind        string     `json:"kind,omitempty" api:"output"`
		Fingerprint string     `json:"fingerprint,omitempty" api:"output"`
		Items       []keyValue `json:"items,omitempty"`
	} `json:"metadata"`
	Tags struct {
		Fingerprint string   `json:"fingerprint,omitempty" api:"output"`
		Items       []string `json:"items,omitempty"`
	} `json:"tags,omitzero"`
	Scheduling struct {
		AutomaticRestart          *bool  `json:"automaticRestart,omitempty"`
		Preemptible               bool   `json:"preemptible"`
		OnHostMaintenance         string `json:"onHostMaintenance,omitempty" enum:"MIGRATE TERMINATE"`
		ProvisioningModel         string `json:"provisioningModel,omitempty" enum:"SPOT STANDARD"`
		InstanceTerminationAction string `json:"instanceTerminationAction,omitempty" enum:"DELETE STOP"`
	} `json:"scheduling"`
	ServiceAccounts []struct {
		Email  string   `json:"email,omitempty"`
		Scopes []string `json:"scopes,omitempty"`
	} `json:"serviceAccounts,omitempty"`
	ShieldedInstanceConfig *struct {
		EnableSecureBoot          *bool `json:"enableSecureBoot,omitempty"`
		EnableVtpm                *bool `json:"enableVtpm,omitempty"`
		EnableIntegrityMonitoring *bool `json:"enableIntegrityMonitoring,omitempty"`
	} `json:"shieldedInstanceConfig,omitempty"`
}

type attachedDisk struct {
	Kind             string `json:"kind,omitempty" api:"output"`
	Index            int    `json:"index" api:"output"`
	DeviceName       string `json:"deviceName,omitempty"`
	Boot             bool   `json:"boot"`
	AutoDelete       bool   `json:"autoDelete"`
	Type             string `json:"type,omitempty" enum:"PERSISTENT SCRATCH"`
	Mode             string `json:"mode,omitempty" enum:"READ_ONLY READ_WRITE"`
	Interface        string `json:"interface,omitempty" enum:"NVME SCSI"`
	Source           string `json:"source,omitempty"`
	DiskSizeGb       int64  `json:"diskSizeGb,string,omitempty"`
	InitializeParams *struct {
		DiskName    string            `json:"diskName,omitempty"`
		DiskSizeGb  int64             `json:"diskSizeGb,string,omitempty"`
		DiskType    string            `json:"diskType,omitempty"`
		SourceImage string            `json:"sourceImage,omitempty"`
		Labels      map[string]string `json:"labels,omitempty"`
	} `json:"initializeParams,omitempty"`
}

type networkInterface struct {
	Kind          string `json:"kind,omitempty" api:"output"`
	Name          string `json:"name,omitempty"`
	Network       link   `json:"network,omitempty"`
	Subnetwork    link   `json:"subnetwork,omitempty"`
	StackType     string `json:"stackType,omitempty" enum:"IPV4_IPV6 IPV4_ONLY IPV6_ONLY"`
	AccessConfigs []struct {
		Kind        string `json:"kind,omitempty" api:"output"`
		Name        string `json:"name,omitempty"`
		Type        string `json:"type,omitempty" enum:"ONE_TO_ONE_NAT"`
		NetworkTier string `json:"networkTier,omitempty" enum:"PREMIUM STANDARD"`
	} `json:"accessConfigs,omitempty"`
}

func (t *template) render(v apiVersion) []byte { return encode(t, v) }

// template returns a template that is known to exist.
func (p *project) template(path link) *template { return p.find(path).(*template) }

func insertTemplate(c *call) (func(), *refusal) {
	t := fromObject[template](c.body)
	return func() { c.p.store(t) }, cmp.Or(c.stamp(&t.header), c.completeProperties(&t.Properties))
}

func (c *call) completeProperties(p *instanceProperties) *refusal {
	const field = "resource.properties"
	switch {
	case p.MachineType == "":
		return required(field + ".machineType")
	case len(p.Disks) == 0:
		return required(field + ".disks")
	case len(p.NetworkInterfaces) == 0:
		return required(field + ".networkInterfaces")
	}
	p.Metadata.Kind, p.Metadata.Fingerprint = "compute#metadata", c.p.newFingerprint()
	setDefault(&p.Scheduling.AutomaticRestart, new(!p.Scheduling.Preemptible))
	setDefault(&p.Scheduling.OnHostMaintenance, "MIGRATE")
	for i := range p.Disks {
		d := &p.Disks[i]
		d.Kind, d.Index = "compute#attachedDisk", i
		setDefault(&d.DeviceName, fmt.Sprintf("persistent-disk-%d", i))
		setDefault(&d.Type, "PERSISTENT")
		setDefault(&d.Mode, "READ_WRITE")
	}
	for i := range p.NetworkInterfaces {
		nic := &p.NetworkInterfaces[i]
		nic.Kind = "compute#networkInterface"
		setDefault(&nic.Name, fmt.Sprintf("nic%d", i))
		for j := range nic.AccessConfigs {
			access := &nic.AccessConfigs[j]
			access.Kind = "compute#accessConfig"
			setDefault(&access.Type, "ONE_TO_ONE_NAT")
			setDefault(&access.NetworkTier, "PREMIUM")
		}
		if nic.Subnetwork == "" {
			setDefault(&nic.Network, "global/networks/default")
		}
		// Networks are not modelled, and may be in a Shared VPC's host project, so only the form is checked.
		for _, ref := range []*link{&nic.Network, &nic.Subnetwork} {
			if *ref == "" {
				continue
			}
			if *ref = c.qualify(*ref); !referencePattern.MatchString(string(*ref)) {
				return invalid(fmt.Sprintf("%s.networkInterfaces[%d]", field, i), *ref, "The URL is malformed.")
			}
		}
	}
	return checkLabels(field+".labels", p.Labels)
}

func (t *template) hasDevice(name string) bool {
	return slices.ContainsFunc(t.Properties.Disks, func(d attachedDisk) bool { return d.DeviceName == name })
}

func (t *template) bootDevice() string {
	all := t.Properties.Disks
	return all[max(slices.IndexFunc(all, func(d attachedDisk) bool { return d.Boot }), 0)].DeviceName
}

func (t *template) checkInterfaces(field string, names []string) *refusal {
	for _, name := range names {
		if !slices.ContainsFunc(t.Properties.NetworkInterfaces, func(nic networkInterface) bool { return nic.Name == name }) {
			return invalid(field, name, "The network interface is not defined in instance template '"+t.Name+"'.")
		}
	}
	return nil
}

func (t *template) sharesNetworksWith(other *template) bool {
	a, b := t.Properties.NetworkInterfaces[0], other.Properties.NetworkInterfaces[0]
	return a.Network == b.Network && a.Subnetwork == b.Subnetwork
}

// actionToBecome is the least that moves a VM from this template to another. Two that read the same are taken to
// differ in their image, as they do when both name an image family.
func (t *template) actionToBecome(next *template) action {
	have, want := t.Properties, next.Properties
	have.Metadata.Fingerprint = want.Metadata.Fingerprint
	if reflect.DeepEqual(have, want) {
		return replace
	}
	have.Labels, have.Metadata, have.Tags = want.Labels, want.Metadata, want.Tags
	if reflect.DeepEqual(have, want) {
		return refresh
	}
	have.MachineType = want.MachineType
	if reflect.DeepEqual(have, want) {
		return restart
	}
	return replace
}
