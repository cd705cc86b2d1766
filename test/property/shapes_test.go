package property

import (
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// shape draws a JSON value. Where a shape is expected, any other value stands for itself.
type shape func(*rapid.T) any

func draw(t *rapid.T, from any) any {
	if random, ok := from.(shape); ok {
		return random(t)
	}
	return from
}

// pick is even-handed, where rapid's own choices favour the first few.
func pick[T any](t *rapid.T, choices ...T) T {
	n := 0
	for range 8 {
		if n *= 2; rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return choices[n*len(choices)/256]
}

func oneIn(t *rapid.T, n int) bool {
	return pick(t, append(make([]bool, n-1), true)...)
}

func oneOf(choices ...any) shape {
	return func(t *rapid.T) any { return draw(t, pick(t, choices...)) }
}

var boolean = oneOf(false, true)

// fields draws an object. A name that ends in "?" is left out half of the time.
func fields(members object) shape {
	return func(t *rapid.T) any {
		drawn := object{}
		for _, key := range keys(members) {
			if name, optional := strings.CutSuffix(key, "?"); !optional || oneIn(t, 2) {
				drawn[name] = draw(t, members[key])
			}
		}
		return drawn
	}
}

func mapOf(value any, names ...string) shape {
	members := object{}
	for _, name := range names {
		members[name+"?"] = value
	}
	return fields(members)
}

// someOf draws a list of any of the items, in either order.
func someOf(items ...any) shape {
	return func(t *rapid.T) any {
		list := []any{}
		for _, item := range items {
			if oneIn(t, 2) {
				list = append(list, draw(t, item))
			}
		}
		if oneIn(t, 2) {
			slices.Reverse(list)
		}
		return list
	}
}
