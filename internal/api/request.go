package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"

	"github.com/migd/migd/internal/document"
	"github.com/migd/migd/internal/spec"
	"github.com/migd/migd/internal/store"
)

const longestWait = time.Hour

// request is an HTTP request whose parameters have passed the document's schemas.
type request struct {
	*http.Request
	values map[string]any
	wait   time.Duration
}

// parameters judges an operation's path, query and header parameters as the members of one object, so that they get
// the same leniency and the same messages as a body. An unknown one is refused: a misspelt `wait` must not go unseen.
type parameters struct {
	declared openapi3.Parameters
	schema   *openapi3.Schema
}

func newParameters(declared openapi3.Parameters) parameters {
	schema := openapi3.NewObjectSchema().WithoutAdditionalProperties()
	for _, parameter := range declared {
		schema.Properties[parameter.Value.Name] = parameter.Value.Schema
	}
	return parameters{declared, schema}
}

func (p parameters) read(r *http.Request) (*request, error) {
	given, err := p.gather(r)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	values, faults, err := document.Decode(text, p.schema)
	if err != nil {
		return nil, err
	}
	var findings []spec.Finding
	for _, fault := range document.Merge(faults, document.Check(values, p.schema)) {
		findings = append(findings, spec.Finding{Detail: strings.TrimPrefix(fault.Pointer, "/") + ": " + fault.Detail})
	}
	if len(findings) > 0 {
		return nil, badParameter("%s", findings[0].Detail).with(findings)
	}
	parsed := &request{Request: r, values: values}
	if wait := parsed.text("wait"); wait != "" {
		if parsed.wait, err = time.ParseDuration(wait); err != nil || parsed.wait > longestWait {
			return nil, badParameter("wait: the longest wait is 1h; to wait longer, ask for the operation again")
		}
	}
	return parsed, nil
}

// gather takes an empty value for none, as scripts send it when a variable is not set.
func (p parameters) gather(r *http.Request) (map[string]string, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, badParameter("the query cannot be read (%v); percent-encode its values", err)
	}
	given := map[string]string{}
	for name, values := range query {
		if len(values) > 1 {
			return nil, badParameter("%.60s: give it once", name)
		}
		if p.declared.GetByInAndName("path", name) != nil || p.declared.GetByInAndName("header", name) != nil {
			return nil, badParameter("%s: this does not belong in the query", name)
		}
		if values[0] != "" || p.schema.Properties[name] == nil {
			given[name] = values[0]
		}
	}
	for _, parameter := range p.declared {
		switch name := parameter.Value.Name; parameter.Value.In {
		case "path":
			if given[name], err = url.PathUnescape(chi.URLParam(r, name)); err != nil {
				return nil, badParameter("%s: %v", name, err)
			}
		case "header":
			if values := r.Header.Values(name); len(values) > 0 {
				given[name] = strings.Join(values, ",")
			}
		}
	}
	return given, nil
}

func badParameter(format string, args ...any) *problem {
	return refuse(http.StatusBadRequest, "invalid_parameter", format, args...)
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
		return time.Time{}, badParameter("%s: write a time such as 2026-01-31T09:00:00Z", name)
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
