package api

import (
	"fmt"
	"net/http"
	"time"

	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

// request is an HTTP request whose parameters have passed the document's schemas.
type request struct {
	*http.Request
	values map[string]any
	wait   time.Duration
}

// text gives a parameter, or "" if it is absent.
func (r *request) text(name string) string {
	if value, given := r.values[name]; given {
		return fmt.Sprint(value)
	}
	return ""
}

func (r *request) time(name string) (time.Time, error) {
	if r.text(name) == "" {
		return time.Time{}, nil
	}
	parsed, err := time.Parse(time.RFC3339, r.text(name))
	if err != nil {
		return time.Time{}, badParameter("%s: write a time with its zone, such as 2026-01-31T09:00:00Z", name)
	}
	return parsed, nil
}

func (r *request) key() spec.Key {
	return spec.Key{Project: r.text("project"), Location: r.text("location"), Name: r.text("name")}
}

// caller marks a name from the From header as unverified, since anyone may write anything there.
func (r *request) caller() store.Caller {
	caller := store.Caller{Actor: "anonymous", Reason: r.text("reason")}
	if from := r.text("From"); from != "" {
		caller.Actor = "unverified:" + from
	}
	return caller
}
