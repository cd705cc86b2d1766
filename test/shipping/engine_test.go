//go:build shipping

package shipping

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// engine stands in for the Docker Engine API. It records what Compose asks for, and builds and runs nothing itself.
type engine struct {
	address string

	mu         sync.Mutex
	builds     map[string][]byte           // each image's context, as a tar archive
	containers map[string]*engineContainer // by service, which is also the id
	started    []string
}

type engineContainer struct {
	Image, User string
	Env         []string
	Labels      map[string]string
	HostConfig  struct {
		Binds  []string
		Mounts []struct {
			Source, Target string
			ReadOnly       bool
		}
		PortBindings map[string][]struct{ HostIP, HostPort string }
	}
}

func startEngine(t *testing.T) *engine {
	t.Helper()
	type object = map[string]any
	const api = "1.47"
	e := &engine{builds: map[string][]byte{}, containers: map[string]*engineContainer{}}
	mux := http.NewServeMux()
	handle := func(method, path string, answer func(*http.Request) any) {
		mux.HandleFunc(method+" /v"+api+path, func(w http.ResponseWriter, r *http.Request) {
			e.mu.Lock()
			defer e.mu.Unlock()
			assert.NoError(t, json.NewEncoder(w).Encode(answer(r)))
		})
	}
	always := func(answer any) func(*http.Request) any { return func(*http.Request) any { return answer } }

	mux.HandleFunc("/_ping", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", api) })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the stand-in for the engine has no %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusNotImplemented)
	})
	handle("GET", "/version", always(object{"ApiVersion": api}))
	// Every image is there from an earlier day, so only --build makes a new one.
	handle("GET", "/images/", always(object{"Id": "sha256:old"}))
	handle("GET", "/networks", always([]any{}))
	handle("POST", "/networks/create", always(object{"Id": "network"}))
	handle("GET", "/volumes", always(object{}))
	handle("POST", "/volumes/create", always(object{}))
	mux.Handle("GET /v"+api+"/networks/", http.NotFoundHandler())
	mux.Handle("GET /v"+api+"/volumes/", http.NotFoundHandler())
	handle("POST", "/build", func(r *http.Request) any {
		context, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		e.builds[r.URL.Query().Get("t")] = context
		return object{"aux": object{"ID": "sha256:new"}}
	})
	handle("POST", "/containers/create", func(r *http.Request) any {
		var c engineContainer
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&c))
		id := c.Labels["com.docker.compose.service"]
		e.containers[id] = &c
		return object{"Id": id}
	})
	handle("GET", "/containers/json", func(*http.Request) any {
		list := []object{}
		for id, c := range e.containers {
			list = append(list, object{"Id": id, "Names": []string{"/" + id}, "Labels": c.Labels, "State": "created"})
		}
		return list
	})
	handle("GET", "/containers/{id}/json", func(r *http.Request) any {
		id := r.PathValue("id")
		state := object{"Status": "running", "Health": object{"Status": "healthy"}}
		return object{"Id": id, "Name": "/" + id, "Config": e.containers[id], "State": state, "NetworkSettings": object{}}
	})
	handle("POST", "/containers/{id}/start", func(r *http.Request) any {
		e.started = append(e.started, r.PathValue("id"))
		return nil
	})

	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	e.address = "tcp://" + server.Listener.Addr().String()
	return e
}
