package document

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

var (
	decimal      = regexp.MustCompile(`^[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$`)
	zeroFraction = regexp.MustCompile(`\.0*$`)
	dotThousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(\.\d{3})+$`)
)

// numberMistakes are the spellings that could mean more than one number, in the order they are tried.
var numberMistakes = []struct {
	form *regexp.Regexp
	fix  string
}{
	{regexp.MustCompile(`^$`), "write one, or leave the field out"},
	{regexp.MustCompile(`(?i)^[+-]?0(x[\da-f]+|o[0-7]+|b[01]+)$`), "write it in decimal"},
	{regexp.MustCompile(`^[+-]?0\d+(\.\d*)?$`), "a leading zero can mean octal, so remove it"},
	{dotThousands, "the dot could separate thousands or decimals, so write digits only"},
	{decimal, "it is out of range"},
	{regexp.MustCompile(`^[+-]?[\d.]+([,_' \x{a0}\x{202f}][\d.]+)+$`), "write it without separators, and with a dot for decimals"},
	{regexp.MustCompile(`^[+-]?[\d.,]+\s*%$`), "write it without %: 20 in a percent field, 0.2 in a field that takes a fraction"},
	{regexp.MustCompile(`^[+-]?([\d.]+\s*\pL+\s*)+$`), "write it without a unit (times are in seconds)"},
}

// readNumber returns the text itself, with the reason, if it is not plainly one number.
func readNumber(text string, quoted bool, at *place) (value any, problem string) {
	trimmed := strings.TrimSpace(text)
	number, ok := parseNumber(trimmed)
	if ok && at.wants(openapi3.TypeInteger) {
		inexact, isFloat := number.(float64)
		overflows := isFloat && inexact == math.Trunc(inexact)
		ambiguous := quoted && dotThousands.MatchString(trimmed)
		ok = !overflows && !ambiguous
	}
	if !ok {
		return text, notANumber(text, at)
	}
	return number, ""
}

// parseNumber gives an int64 for every whole number that fits one, so that 3, 3.0 and 3e0 are the same value.
func parseNumber(text string) (any, bool) {
	if !decimal.MatchString(text) {
		return nil, false
	}
	if whole, err := strconv.ParseInt(zeroFraction.ReplaceAllString(text, ""), 10, 64); err == nil {
		return whole, true
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, false
	}
	if number == math.Trunc(number) && math.Abs(number) < 1<<63 {
		return int64(number), true
	}
	return number, true
}

func notANumber(text string, at *place) string {
	detail := fmt.Sprintf("must be %s, not %s", wanted(at), given(text, at))
	for _, mistake := range numberMistakes {
		if mistake.form.MatchString(strings.TrimSpace(text)) {
			return detail + "; " + mistake.fix
		}
	}
	return detail
}
