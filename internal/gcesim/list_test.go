package gcesim_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
)

const allGroups = "aggregated/instanceGroupManagers"

func TestPagesSkipNothingWhenResourcesGoMeanwhile(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	const list = zone + "/instanceGroupManagers"
	h.has(h.get(list), "items", "", "kind", "compute#instanceGroupManagerList")
	for _, name := range []string{"c", "a", "d", "b"} {
		h.group(list+"/"+name, 0)
	}
	first := h.get(list + "?maxResults=2")
	h.write("DELETE", list+"/a", "")
	second := h.get(list + "?maxResults=2&pageToken=" + first.text("nextPageToken"))
	assert.Equal(t, []string{"a", "b", "c", "d"}, slices.Concat(first.each("items", "name"), second.each("items", "name")))
	h.has(second, "nextPageToken", "")
	h.refuses(400, "pageToken", "GET", zone+"/autoscalers?pageToken="+first.text("nextPageToken"), "")
	h.refuses(400, "maxResults", "GET", list+"?maxResults=501", "")
}

func TestAggregatedListPagesAcrossScopes(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.group(web, 0)
	h.group(wide, 0)
	first := h.get(allGroups + "?maxResults=1")
	h.has(first, "items."+region+".instanceGroupManagers.0.name", "wide", "items."+zone+".warning.code", "NO_RESULTS_ON_PAGE", "items.global", "")
	h.has(h.get(allGroups+"?maxResults=1&pageToken="+first.text("nextPageToken")),
		"items."+zone+".instanceGroupManagers.0.name", "web", "items."+region+".instanceGroupManagers", "", "nextPageToken", "")
	h.has(h.get("aggregated/healthChecks"), "items.global.healthChecks.0.name", "check")
}

func TestManagedInstancesArePagedOnlyOnRequest(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	const list = web + "/listManagedInstances?maxResults=2"
	h.group(web, 3)
	assert.Len(t, h.ok("POST", list, "").each("managedInstances", "name"), 3)
	h.write("PATCH", web, `{"listManagedInstancesResults":"PAGINATED"}`)
	token := h.ok("POST", list, "").text("nextPageToken")
	assert.Len(t, h.ok("POST", list+"&pageToken="+token, "").each("managedInstances", "name"), 1)
}

func TestZonesAndRegionsAreReal(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.has(h.get(zone), "region", betaLinks+"regions/europe-west1", "status", "UP")
	assert.Contains(t, h.get(region).text("zones"), "us-central1-f")
	assert.Contains(t, h.get("regions").each("items", "name"), "asia-east1")
	h.refuses(404, "notFound", "GET", "zones/us-east1-a", "")
}

func TestPublicImagesAreFoundByFamilyAndByName(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	const images = "/compute/v1/projects/debian-cloud/global/images/"
	h.has(h.get(images+h.get(images+"family/debian-12").text("name")), "family", "debian-12")
	h.refuses(404, "notFound", "GET", images+"debian-12", "")
	h.refuses(404, "notFound", "GET", images+"family/cos-stable", "")
	h.refuses(400, "does not model", "GET", images+"debian-12/getFromFamily", "")
}

func BenchmarkPageOf500UnchangedGroups(b *testing.B) {
	sim := gcesim.New(gcesim.Config{})
	require.NoError(b, sim.Insert("projects/p/global/instanceTemplates",
		`{"name":"t","properties":{"machineType":"e2-small","disks":[{}],"networkInterfaces":[{}]}}`))
	for i := range 10_000 {
		require.NoError(b, sim.Insert("projects/p/"+zone+"/instanceGroupManagers",
			fmt.Sprintf(`{"name":"g%d","targetSize":2,"instanceTemplate":"global/instanceTemplates/t"}`, i)))
	}
	for b.Loop() {
		recorder := httptest.NewRecorder()
		sim.ServeHTTP(recorder, httptest.NewRequestWithContext(b.Context(), "GET", "/compute/beta/projects/p/"+allGroups, nil))
		require.Equal(b, 200, recorder.Code)
	}
}
