package document

import (
	"strconv"
	"strings"
)

// Prune removes the values at fault, so that the rest unmarshals into typed structs and the rules between fields can
// be reported in the same answer. A faulty list item takes its whole list along, since removing it alone would shift
// the pointers of the others.
func Prune(value map[string]any, faults []Fault) {
	for _, fault := range faults {
		prune(value, strings.Split(fault.Pointer, "/")[1:])
	}
}

// prune reports whether the value itself has to go.
func prune(value any, path []string) bool {
	if len(path) == 0 {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		key := unescapeToken.Replace(path[0])
		if prune(value[key], path[1:]) {
			delete(value, key)
		}
	case []any:
		index, err := strconv.Atoi(path[0])
		return err == nil && index >= 0 && index < len(value) && prune(value[index], path[1:])
	}
	return false
}
