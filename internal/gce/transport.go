package gce

import (
	"bytes"
	"context"
	"io"
	"net/http"
)

// bodySwapper sends a body from the request's context in place of the client's own. Google's client cannot say null
// or [], and a merge patch needs both to remove anything.
type bodySwapper struct {
	next http.RoundTripper
}

type bodyKey struct{}

func withBody(ctx context.Context, body []byte) context.Context {
	return context.WithValue(ctx, bodyKey{}, body)
}

func (s bodySwapper) RoundTrip(request *http.Request) (*http.Response, error) {
	body, swap := request.Context().Value(bodyKey{}).([]byte)
	if !swap {
		return s.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return s.next.RoundTrip(request)
}

// CloseIdleConnections is what http.Client looks for on its transport.
func (s bodySwapper) CloseIdleConnections() {
	(&http.Client{Transport: s.next}).CloseIdleConnections()
}
