//go:build peers

package peers

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
)

type object = map[string]any

// fleet is a project's groups, autoscalers and health checks by their paths in it. A group also holds its
// "perInstanceConfigs".
type fleet map[string]object

func (f fleet) paths() []string { return slices.Sorted(maps.Keys(f)) }

func readFleet(t *testing.T, sim *gcesim.Sim) fleet {
	t.Helper()
	found := fleet{}
	for _, collection := range []string{"instanceGroupManagers", "autoscalers", "healthChecks"} {
		for scope, list := range read(t, sim, http.MethodGet, "aggregated/"+collection)["items"].(object) {
			resources, _ := list.(object)[collection].([]any)
			for _, item := range resources {
				resource := item.(object)
				path := scope + "/" + collection + "/" + resource["name"].(string)
				if collection == "instanceGroupManagers" {
					resource["perInstanceConfigs"] = read(t, sim, http.MethodPost, path+"/listPerInstanceConfigs")["items"]
				}
				found[path] = resource
			}
		}
	}
	return found
}

// read uses beta, which shows every field that either side may have written.
func read(t *testing.T, sim *gcesim.Sim, method, path string) (body object) {
	t.Helper()
	answer := httptest.NewRecorder()
	sim.ServeHTTP(answer, httptest.NewRequest(method, "/compute/beta/projects/"+project+"/"+path, nil))
	require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
	short := strings.ReplaceAll(answer.Body.String(), "https://www.googleapis.com/compute/beta/projects/"+project+"/", "")
	require.NoError(t, json.Unmarshal([]byte(short), &body))
	return body
}
