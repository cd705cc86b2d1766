package spec

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Compute's collections, and its one scope that has no name.
const (
	Managers     = "instanceGroupManagers"
	Autoscalers  = "autoscalers"
	HealthChecks = "healthChecks"
	Templates    = "instanceTemplates"
	TargetPools  = "targetPools"
	Disks        = "disks"
	Addresses    = "addresses"

	Global = "global"
)

const namePattern = `[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?`

var (
	nameSyntax = regexp.MustCompile(`^` + namePattern + `$`)
	urlPrefix  = regexp.MustCompile(`^(?:https://(?:www|compute)\.googleapis\.com/compute/(?:v1|beta)/|//compute\.googleapis\.com/|/)`)
	refSyntax  = regexp.MustCompile(`^(?:projects/([-a-z0-9.:]+)/)?(global|(?:regions|zones)/[-a-z0-9]+)/([a-zA-Z]+)/([^/]+)$`)
)

// Ref names a Compute resource. Scope is "global", "regions/R" or "zones/Z".
type Ref struct {
	Project, Scope, Collection, Name string
}

// String is the one form in which references are compared and sent.
func (r Ref) String() string {
	return "projects/" + r.Project + "/" + r.Scope + "/" + r.Collection + "/" + r.Name
}

// MarshalText lets a reference be stored as its path.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a path that starts at "projects/".
func (r *Ref) UnmarshalText(path []byte) error {
	m := refSyntax.FindStringSubmatch(string(path))
	if m == nil || m[1] == "" {
		return fmt.Errorf("%q is not the path of a Compute resource", path)
	}
	*r = Ref{m[1], m[2], m[3], m[4]}
	return nil
}

// Location is the name of the zone or region; it is empty for a global resource.
func (r Ref) Location() string {
	_, location, _ := strings.Cut(r.Scope, "/")
	return location
}

// Regional reports whether the resource lives in a region.
func (r Ref) Regional() bool { return strings.HasPrefix(r.Scope, "regions/") }

// refKind says what one field of the spec may refer to.
type refKind struct {
	noun       string
	collection string
	// scopes are where the resource may be. A bare name means the first, unless it is ambiguous.
	scopes []string
	// anyZoneOf allows every zone of this region too, and makes a bare name ambiguous.
	anyZoneOf string
}

func templateKind(k Key) refKind {
	return refKind{noun: "an instance template", collection: Templates, scopes: []string{Global, "regions/" + k.Region()}}
}

func healthCheckKind(k Key) refKind {
	return refKind{noun: "a health check", collection: HealthChecks, scopes: []string{Global, "regions/" + k.Region()}}
}

func targetPoolKind(k Key) refKind {
	return refKind{noun: "a target pool", collection: TargetPools, scopes: []string{"regions/" + k.Region()}}
}

func addressKind(k Key) refKind {
	return refKind{noun: "an address", collection: Addresses, scopes: []string{"regions/" + k.Region()}}
}

func diskKind(k Key) refKind {
	if k.Regional() {
		return refKind{noun: "a disk", collection: Disks, scopes: []string{"zones/ZONE", k.Scope()}, anyZoneOf: k.Location}
	}
	return refKind{noun: "a disk", collection: Disks, scopes: []string{k.Scope(), "regions/" + k.Region()}}
}

// parse reads a reference in any form that Compute takes. Its errors say how to write it.
func (kind refKind) parse(project, text string) (Ref, error) {
	form := Ref{project, kind.scopes[0], kind.collection, "NAME"}
	text = strings.TrimSpace(text)
	if nameSyntax.MatchString(text) {
		if kind.anyZoneOf != "" {
			return Ref{}, fmt.Errorf("a bare name is ambiguous in a regional group; write %s", form)
		}
		return Ref{project, kind.scopes[0], kind.collection, text}, nil
	}
	m := refSyntax.FindStringSubmatch(urlPrefix.ReplaceAllString(text, ""))
	if m == nil {
		return Ref{}, fmt.Errorf("%.120q is not a reference to %s; write its name in lower case, or %s", text, kind.noun, form)
	}
	ref := Ref{m[1], m[2], m[3], m[4]}
	if ref.Project == "" {
		ref.Project = project
	}
	inZone := strings.HasPrefix(ref.Scope, "zones/") && isZoneOf(ref.Location(), kind.anyZoneOf)
	switch {
	case ref.Collection == "instances":
		return Ref{}, fmt.Errorf("this is an instance, and %s is needed; write %s", kind.noun, form)
	case ref.Collection != kind.collection:
		return Ref{}, fmt.Errorf("this points into %.60s, and %s is needed; write %s", ref.Collection, kind.noun, form)
	// Compute answers with ids and names, so a reference by number would never compare equal.
	case strings.Trim(ref.Project, "0123456789") == "":
		return Ref{}, errors.New("give the project's id, not its number")
	case !nameSyntax.MatchString(ref.Name):
		return Ref{}, fmt.Errorf("%.70q is not the name of %s; use the name in lower case, not the numeric id", ref.Name, kind.noun)
	case !inZone && !slices.Contains(kind.scopes, ref.Scope):
		return Ref{}, fmt.Errorf("this group cannot use %s in %.60s; it must be in %s", kind.noun, ref.Scope, strings.Join(kind.scopes, " or "))
	}
	return ref, nil
}

// visitRefs replaces every reference in s with what visit returns for it.
func (s *Spec) visitRefs(k Key, visit func(pointer string, kind refKind, text string) string) {
	s.InstanceTemplate = visit("/instance_template", templateKind(k), s.InstanceTemplate)
	for name, v := range s.Versions {
		v.InstanceTemplate = visit(Pointer("versions", name, "instance_template"), templateKind(k), v.InstanceTemplate)
		s.Versions[name] = v
	}
	for i, pool := range s.TargetPools {
		s.TargetPools[i] = visit(fmt.Sprintf("/target_pools/%d", i), targetPoolKind(k), pool)
	}
	if check := Value(s.AutoHealingPolicies).HealthCheck; check != nil {
		*check = visit("/auto_healing_policies/health_check", healthCheckKind(k), *check)
	}
	for vm, config := range s.StatefulConfig {
		state := Value(config.PreservedState)
		for device, disk := range state.Disks {
			disk.Source = visit(Pointer("stateful_config", vm, "preserved_state", "disks", device, "source"), diskKind(k), disk.Source)
			state.Disks[device] = disk
		}
		for field, ips := range state.ipsByField() {
			for nic, ip := range ips {
				if ip.Address != nil {
					*ip.Address = visit(Pointer("stateful_config", vm, "preserved_state", field, nic, "address"), addressKind(k), *ip.Address)
				}
			}
		}
	}
}

func (p PreservedState) ipsByField() map[string]map[string]PreservedIP {
	return map[string]map[string]PreservedIP{"internal_ips": p.InternalIPs, "external_ips": p.ExternalIPs}
}

// LastSegment is the name at the end of a path or URL.
func LastSegment(path string) string { return path[strings.LastIndex(path, "/")+1:] }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer joins names into a JSON pointer.
func Pointer(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		b.WriteString("/" + pointerEscapes.Replace(name))
	}
	return b.String()
}
