package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/migd/migd/internal/document"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

// mostFaults is how many faults one answer lists.
const mostFaults = 200

// review turns a body into an edit, or into a problem that lists every fault. current may be nil. management holds the
// values for the fields of that name that the body leaves out.
func (a *api) review(b body, key spec.Key, current *store.Group, management resource.Management) (store.Edit, error) {
	document.DropNulls(b.value, a.bodySchema)
	schemaFaults := document.Merge(b.faults, document.Check(b.value, a.bodySchema))
	document.Prune(b.value, schemaFaults)

	edit := store.Edit{Written: store.Written{Labels: resource.Labels{}, Spec: json.RawMessage("{}")}}
	data, err := json.Marshal(b.value)
	if err == nil {
		err = json.Unmarshal(data, &edit.Written)
	}
	if err != nil {
		return edit, fmt.Errorf("read a body that passed the schema: %w", err)
	}
	edit.Management.Drift = cmp.Or(edit.Management.Drift, management.Drift, new("repair"))
	edit.Management.DeletionProtection = cmp.Or(edit.Management.DeletionProtection, management.DeletionProtection, new(false))
	parsed, err := spec.Parse(edit.Spec)
	if err != nil {
		return edit, err
	}
	var fixed spec.Fixed
	if current != nil && current.Status.GroupManager != nil {
		fixed = spec.Fixed{BaseInstanceName: current.Status.GroupManager.BaseInstanceName, Zones: current.Status.GroupManager.Zones}
	}
	review := parsed.Review(key, fixed)
	edit.Warnings = review.Warnings

	faults := slices.Concat(review.Faults, identityFaults(b.value, key), labelFaults(edit.Labels))
	// With more faults than an answer lists, comparing each pair would cost seconds and help nobody.
	faults = slices.DeleteFunc(faults, func(f spec.Finding) bool { return len(schemaFaults) > mostFaults || followsFrom(f, schemaFaults) })
	for _, fault := range schemaFaults {
		faults = append(faults, spec.Finding{Pointer: fault.Pointer, Detail: fault.Detail})
	}
	if len(faults) == 0 {
		return edit, nil
	}
	slices.SortStableFunc(faults, func(a, b spec.Finding) int { return cmp.Compare(a.Pointer, b.Pointer) })
	return edit, invalid(faults)
}

func invalid(faults []spec.Finding) *problem {
	detail := strings.TrimPrefix(faults[0].Pointer+": "+faults[0].Detail, ": ")
	if len(faults) > mostFaults {
		detail = fmt.Sprintf("the body has %d faults; errors lists the first %d", len(faults), mostFaults)
	} else if len(faults) > 1 {
		detail = fmt.Sprintf("the body has %d faults, listed in errors", len(faults))
	}
	return refuse(http.StatusUnprocessableEntity, "invalid_spec", "%s", detail).with(faults[:min(len(faults), mostFaults)])
}

var fieldNames = regexp.MustCompile(`[a-z0-9]+(?:[_.][a-z0-9]+)+`)

// followsFrom reports whether a rule may have failed only because a field that the schema refused was taken out, or
// one that was meant is not there.
func followsFrom(rule spec.Finding, schemaFaults []document.Fault) bool {
	named := fieldNames.FindAllString(rule.Detail, -1)
	// A rule is about the field that it points at, that field's members, and the fields that its message names.
	isAbout := func(pointer string) bool {
		name := spec.LastSegment(pointer)
		member := rule.Pointer+"/"+name == pointer
		sibling := strings.HasPrefix(rule.Pointer, strings.TrimSuffix(pointer, name))
		path := strings.ReplaceAll(strings.TrimPrefix(pointer, "/spec/"), "/", ".")
		return member || strings.HasPrefix(rule.Pointer+"/", pointer+"/") || sibling && slices.Contains(named, name) || slices.Contains(named, path)
	}
	return slices.ContainsFunc(schemaFaults, func(fault document.Fault) bool {
		return isAbout(fault.Pointer) || fault.Meant != "" && isAbout(fault.Meant)
	})
}

func identityFaults(value map[string]any, key spec.Key) []spec.Finding {
	inSpec, _ := value["spec"].(map[string]any)
	var faults []spec.Finding
	for at, object := range map[string]map[string]any{"/": value, "/spec/": inSpec} {
		for field, inPath := range map[string]string{"project_id": key.Project, "location": key.Location, "name": key.Name} {
			if given, found := object[field]; found && given != inPath {
				faults = append(faults, spec.Finding{Pointer: at + field, Detail: fmt.Sprintf("this is %q, and the path says %q; make them match, or leave this out", given, inPath)})
			}
		}
	}
	return faults
}
