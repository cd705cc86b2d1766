package document

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// searchDepth is how many levels down a misplaced field is looked for. It also ends the search of a recursive schema.
const searchDepth = 4

// unknownField words the fault for a key that the object refuses, with the best guess at what was meant.
func unknownField(object *place, key string) Fault {
	advice, meant := suggest(object, squash(key))
	fault := Fault{Pointer: object.member(key).pointer(), Detail: "unknown field " + quote(key) + "; " + advice}
	if meant != nil {
		fault.Meant = meant.pointer()
	}
	return fault
}

func suggest(object *place, name string) (advice string, meant *place) {
	fields := object.fields()
	for _, field := range fields {
		if squash(field) == name {
			return "did you mean " + field + "?", object.member(field)
		}
	}
	levels := levelsBelow(object)
	for _, field := range slices.Concat(levels...) {
		if path := relativePath(object, field); squash(path) == name {
			return "write it nested, as " + path, field
		}
	}
	// A right name one level away is likelier than a typo, and a typo likelier than a right name further off.
	if homes := slices.Concat(named(name, levels[0]), named(name, fieldsAbove(object))); len(homes) > 0 {
		return belongsAt(homes), homes[0]
	}
	if field := nearest(name, fields); field != "" {
		return "did you mean " + field + "?", object.member(field)
	}
	for _, level := range levels[1:] {
		if homes := named(name, level); len(homes) > 0 {
			return belongsAt(homes), homes[0]
		}
	}
	if len(fields) == 0 {
		return "this object takes no fields", nil
	}
	return "the fields here are " + strings.Join(fields, ", "), nil
}

// squash makes snake_case, camelCase, kebab-case and dotted spellings equal.
func squash(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return unicode.ToLower(char)
		}
		return -1
	}, name)
}

func members(object *place) []*place {
	var places []*place
	for _, field := range object.fields() {
		places = append(places, object.member(field))
	}
	return places
}

// levelsBelow lists the fields of the object's fields, then theirs, and so on.
func levelsBelow(object *place) [][]*place {
	levels := make([][]*place, searchDepth)
	above := members(object)
	for depth := range levels {
		for _, field := range above {
			levels[depth] = append(levels[depth], members(field)...)
		}
		above = levels[depth]
	}
	return levels
}

// fieldsAbove lists the fields of the closest enclosing object, passing over lists and maps.
func fieldsAbove(object *place) []*place {
	for above := object.parent; above != nil; above = above.parent {
		if fields := members(above); len(fields) > 0 {
			return fields
		}
	}
	return nil
}

func named(name string, fields []*place) []*place {
	return slices.DeleteFunc(slices.Clone(fields), func(field *place) bool { return squash(field.key) != name })
}

func relativePath(object, field *place) string {
	if field.parent == object {
		return field.key
	}
	return relativePath(object, field.parent) + "." + field.key
}

func belongsAt(homes []*place) string {
	paths := make([]string, len(homes))
	for index, home := range homes {
		paths[index] = "in " + home.parent.dotted()
		if home.parent.parent == nil {
			paths[index] = "at the top level"
		}
	}
	return homes[0].key + " belongs " + strings.Join(paths, " or ")
}

// nearest returns the field within a few edits of the name, else the only one that contains it or that it contains.
func nearest(name string, fields []string) string {
	best, bestDistance := "", max(2, len(name)/4)+1
	var overlapping []string
	for _, field := range fields {
		squashed := squash(field)
		// Two edits turn any short name into any other, so at least half of it has to be left.
		if distance := levenshtein.Distance(name, squashed, nil); distance < bestDistance && 2*distance <= len(squashed) {
			best, bestDistance = field, distance
		}
		if min(len(name), len(squashed)) >= 4 && (strings.Contains(squashed, name) || strings.Contains(name, squashed)) {
			overlapping = append(overlapping, field)
		}
	}
	if best == "" && len(overlapping) == 1 {
		return overlapping[0]
	}
	return best
}
