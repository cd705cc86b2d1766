//go:build peers

package peers

import (
	"fmt"
	"maps"
	"path"
	"slices"
)

// difference is a field that Terraform and migd leave unequal. An absent value is "".
type difference struct {
	stage, resource, field string
	terraform, migd        string
}

// deliberate lists every difference in each scenario. One that is missing fails the test, and so does one that is gone.
// The configurations give descriptions and the names of health checks outright, since the two have other defaults.
var deliberate = map[string][]difference{
	// When Terraform updates a health check it spells out that logging is off. migd leaves that to Compute's default.
	"zonal":    {{"2-change", "healthChecks/batch", "logConfig.enable", "false", ""}},
	"regional": {{"2-change", "healthChecks/api", "logConfig.enable", "false", ""}},
}

var (
	// Two simulators never agree on these.
	incidental = []string{"id", "creationTimestamp", "fingerprint", "lastStartTime", "nextStartTime"}
	// Compute gives the order of these lists no meaning.
	unordered = []string{"namedPorts", "targetPools", "machineTypes"}
)

func differences(stage string, terraform, migd fleet) (found []difference) {
	for _, resource := range terraform.paths() {
		theirs, ours := leaves("", terraform[resource]), leaves("", migd[resource])
		both := maps.Clone(theirs)
		maps.Copy(both, ours)
		for _, field := range slices.Sorted(maps.Keys(both)) {
			if theirs[field] != ours[field] {
				short := path.Base(path.Dir(resource)) + "/" + path.Base(resource)
				found = append(found, difference{stage, short, field[1:], theirs[field], ours[field]})
			}
		}
	}
	return found
}

// leaves flattens a value into its paths, each of which starts with a dot.
func leaves(at string, value any) map[string]string {
	flat := map[string]string{}
	switch value := value.(type) {
	case nil:
	case object:
		if len(value) == 0 {
			flat[at] = "{}"
		}
		for name, member := range value {
			switch {
			case slices.Contains(incidental, name):
			case slices.Contains(unordered, name):
				var items []string
				for _, item := range member.([]any) {
					items = append(items, fmt.Sprint(item))
				}
				slices.Sort(items)
				flat[at+"."+name] = fmt.Sprint(items)
			default:
				maps.Copy(flat, leaves(at+"."+name, member))
			}
		}
	case []any:
		for i, item := range value {
			maps.Copy(flat, leaves(fmt.Sprintf("%s[%d]", at, i), item))
		}
	default:
		flat[at] = fmt.Sprint(value)
	}
	return flat
}
