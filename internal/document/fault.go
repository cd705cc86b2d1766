package document

import (
	"slices"
	"strings"
)

var (
	escapeToken   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
)

// Fault is one thing wrong with a document.
type Fault struct {
	Pointer string // RFC 6901, with aliased fields under their own name
	Detail  string // the cause and the fix
	Meant   string // for a misspelt or misplaced field, the pointer of the one that is missing because of it
}

// Merge joins lists of faults into one, sorted by pointer and without repeats. Decode and Check word an unreadable
// number alike, so it is reported once.
func Merge(lists ...[]Fault) []Fault {
	faults := slices.Concat(lists...)
	seen := make(map[Fault]bool, len(faults))
	faults = slices.DeleteFunc(faults, func(fault Fault) bool {
		repeat := seen[fault]
		seen[fault] = true
		return repeat
	})
	slices.SortStableFunc(faults, func(a, b Fault) int { return strings.Compare(a.Pointer, b.Pointer) })
	return faults
}
