package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/migd/migd/internal/document"
	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

const largestBody = 2 << 20

// body is a decoded request body, with the faults that only its text could show.
type body struct {
	value  map[string]any
	faults []document.Fault
}

func readBytes(w http.ResponseWriter, r *request) ([]byte, error) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		return nil, refuse(http.StatusBadRequest, "malformed_body", "the body did not arrive whole: %v", err)
	}
	return data, err
}

func (a *api) decode(data []byte) (b body, err error) {
	b.value, b.faults, err = document.Decode(data, a.bodySchema)
	return b, err
}

func (a *api) readBody(w http.ResponseWriter, r *request) (body, error) {
	data, err := readBytes(w, r)
	if err != nil {
		return body{}, err
	}
	return a.decode(data)
}

// mergedInto applies the body, as a merge patch, to what is stored.
func (b body) mergedInto(stored *store.Written) (body, error) {
	original, err := json.Marshal(stored)
	if err != nil {
		return body{}, err
	}
	patch, err := json.Marshal(b.value)
	if err != nil {
		return body{}, err
	}
	merged, err := jsonpatch.MergePatch(original, patch)
	if err != nil {
		return body{}, fmt.Errorf("merge the patch: %w", err)
	}
	patched := body{faults: b.faults}
	return patched, json.Unmarshal(merged, &patched.value)
}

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
	faults = slices.DeleteFunc(faults, func(f spec.Finding) bool { return followsFrom(f, schemaFaults) })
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
	const mostListed = 200
	detail := faults[0].Pointer + ": " + faults[0].Detail
	if len(faults) > 1 {
		detail = fmt.Sprintf("the body has %d faults, listed in errors", len(faults))
	}
	return refuse(http.StatusUnprocessableEntity, "invalid_spec", "%s", detail).with(faults[:min(len(faults), mostListed)])
}

var fieldNames = regexp.MustCompile(`[a-z0-9]+(?:_[a-z0-9]+)+`)

// followsFrom reports whether a rule may have failed only because a field that the schema refused was taken out. A
// rule is about the field that it points at, that field's members, and the fields that its message names.
func followsFrom(rule spec.Finding, schemaFaults []document.Fault) bool {
	named := fieldNames.FindAllString(rule.Detail, -1)
	return slices.ContainsFunc(schemaFaults, func(fault document.Fault) bool {
		name := spec.LastSegment(fault.Pointer)
		member := rule.Pointer+"/"+name == fault.Pointer
		sibling := strings.HasPrefix(rule.Pointer, strings.TrimSuffix(fault.Pointer, name))
		return member || strings.HasPrefix(rule.Pointer+"/", fault.Pointer+"/") || sibling && slices.Contains(named, name)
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

// labelFaults holds labels to what a selector can name.
func labelFaults(labels resource.Labels) []spec.Finding {
	const syntax = "up to 63 letters, digits, dots, hyphens and underscores, starting and ending with a letter or digit"
	var faults []spec.Finding
	for key, value := range labels {
		if len(validation.IsQualifiedName(key)) > 0 {
			faults = append(faults, spec.Finding{Pointer: spec.Pointer("labels", key), Detail: "a label's key is " + syntax + ", optionally after a domain and a slash"})
		} else if len(validation.IsValidLabelValue(value)) > 0 {
			faults = append(faults, spec.Finding{Pointer: spec.Pointer("labels", key), Detail: "a label's value is " + syntax})
		}
	}
	return faults
}
