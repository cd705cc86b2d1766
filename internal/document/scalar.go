package document

import (
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"
)

const nulProblem = "contains a NUL character, which cannot be stored; remove it"

var (
	booleanWords = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
	// YAML 1.1 converters turn an unquoted ON or YES into true before we see it.
	enumForBoolean = map[string][]string{"true": {"ON", "YES"}, "false": {"OFF", "NO"}}
)

// readScalar reads the source text as the type that the schema wants, not as the type that it looks like. What does
// not fit is returned as it looks, for Check to refuse.
func readScalar(node *yaml.Node, at *place) (value any, problem string) {
	text := node.Value
	word := strings.ToLower(strings.TrimSpace(text))
	isText := node.ShortTag() == tagString
	switch {
	case node.ShortTag() == tagNull:
		return nil, ""
	case strings.ContainsRune(text, 0):
		return text, nulProblem
	case at.wants(openapi3.TypeString):
		return enumSpelling(text, word, at.schema.Enum), ""
	case at.wants(openapi3.TypeBoolean):
		if truth, ok := booleanWords[word]; ok {
			return truth, ""
		}
	case (at.wants(openapi3.TypeInteger) || at.wants(openapi3.TypeNumber)) && node.ShortTag() != tagBool:
		return readNumber(text, isText, at)
	}
	if node.ShortTag() == tagBool && (word == "true" || word == "false") {
		return word == "true", ""
	}
	if number, ok := parseNumber(word); ok && !isText {
		return number, ""
	}
	return text, ""
}

// enumSpelling returns the enum's spelling of the lower-case word, or the text if it has none.
func enumSpelling(text, word string, enum []any) string {
	for _, candidate := range append([]string{word}, enumForBoolean[word]...) {
		for _, value := range enum {
			if spelling, ok := value.(string); ok && strings.EqualFold(spelling, candidate) {
				return spelling
			}
		}
	}
	return text
}
