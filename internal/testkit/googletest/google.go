// Package googletest stands in for the Google APIs that the manual's gcloud commands call, with the simulator as Compute.
//
// It remembers what was made. A request that it does not know, or one that names something that was not made, fails the test.
// So it shows what gcloud sends and whether the commands fit each other, and not what Google accepts.
package googletest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/gcesim"
	"github.com/migd/migd/internal/testkit/oidctest"
)

// Google serves on loopback until the test ends.
type Google struct {
	URL string
	Sim *gcesim.Sim
	// Issuer signs the ID tokens of those who sign in.
	Issuer *oidctest.Issuer

	t  testing.TB
	mu sync.Mutex
	// made holds each resource by its name, such as projects/P/roles/R.
	made map[string]object
	// callers holds, for each API, whose tokens it has seen.
	callers map[string][]string
}

type object = map[string]any

// call is a request, with the groups of its route's pattern.
type call struct {
	*http.Request
	parts []string
	body  object
}

// refusal is raised by a route, as a panic, so that the routes read as a table.
type refusal string

// status is an answer that is an error, but no fault of the caller's.
type status int

// New starts with the given resources, and nothing else.
func New(t testing.TB, existing ...string) *Google {
	g := &Google{t: t, Sim: gcesim.New(gcesim.Config{}), Issuer: oidctest.New(t, jose.RS256)}
	g.made, g.callers = map[string]object{}, map[string][]string{}
	for _, name := range existing {
		g.made[name] = object{}
	}
	server := httptest.NewServer(http.HandlerFunc(g.serve))
	t.Cleanup(server.Close)
	t.Cleanup(g.Sim.Close)
	g.URL = server.URL
	return g
}

func (g *Google) serve(w http.ResponseWriter, r *http.Request) {
	api, _, _ := strings.Cut(r.URL.Path[1:], "/")
	g.noteCaller(api, r)
	for _, route := range routes {
		if parts := regexp.MustCompile("^" + route.pattern + "$").FindStringSubmatch(r.Method + " " + r.URL.Path); parts != nil {
			g.answer(w, call{Request: r, parts: parts[1:]}, route.answer)
			return
		}
	}
	switch {
	case r.URL.Path == "/oauth/consent":
		consent(w, r)
	case api == "compute" || api == "batch" || strings.HasSuffix(r.URL.Path, ":testIamPermissions"):
		g.Sim.ServeHTTP(w, r)
	default:
		g.refuse(w, r, "the stand-in does not know this request")
	}
}

func (g *Google) answer(w http.ResponseWriter, c call, route func(*Google, call) any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer func() {
		if reason := recover(); reason != nil {
			g.refuse(w, c.Request, reason)
		}
	}()
	if strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") {
		if err := json.NewDecoder(c.Body).Decode(&c.body); !errors.Is(err, io.EOF) {
			assert.NoError(g.t, err)
		}
	}
	answer := route(g, c)
	w.Header().Set("Content-Type", "application/json")
	if code, failed := answer.(status); failed {
		w.WriteHeader(int(code))
		answer = object{"error": object{"code": code, "message": http.StatusText(int(code))}}
	}
	assert.NoError(g.t, json.NewEncoder(w).Encode(answer))
}

func (g *Google) refuse(w http.ResponseWriter, r *http.Request, reason any) {
	g.t.Errorf("%s %s: %v", r.Method, r.URL, reason)
	http.Error(w, fmt.Sprint(reason), http.StatusBadRequest)
}

func (g *Google) noteCaller(api string, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	caller := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "+tokenOf(""))
	if !slices.Contains(g.callers[api], caller) {
		g.callers[api] = append(g.callers[api], caller)
	}
}

func (g *Google) need(name string) object {
	if g.made[name] == nil {
		panic(refusal(name + " does not exist"))
	}
	return g.made[name]
}

func (g *Google) create(parent, collection string, id any, resource object) object {
	g.need(parent)
	name := fmt.Sprint(parent, "/", collection, "/", id)
	if g.made[name] != nil {
		panic(refusal(name + " exists already"))
	}
	g.made[name] = object{"name": name}
	maps.Copy(g.made[name], resource)
	return g.made[name]
}

// Read decodes a resource, which must exist.
func (g *Google) Read(name string, into any) {
	g.t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	require.Contains(g.t, slices.Collect(maps.Keys(g.made)), name)
	require.NoError(g.t, convert(g.made[name], into))
}

// TakeCallers gives the accounts that have called an API since it was last asked.
func (g *Google) TakeCallers(api string) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer delete(g.callers, api)
	return g.callers[api]
}

func convert(from, into any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
