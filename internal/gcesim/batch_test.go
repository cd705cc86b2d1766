package gcesim_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/gcesim"
)

func TestBatchAnswersEachCallUnderItsContentID(t *testing.T) {
	h := newHarness(t, gcesim.Config{})
	h.group(web, 1)
	part := func(id, method, path, body string) string {
		return "--cut\nContent-Type: application/http\nContent-ID: <" + id + ">\n\n" +
			method + " /compute/v1/projects/p/" + path + "?alt=json HTTP/1.1\nHost: localhost\n\n" + body + "\n"
	}
	request := httptest.NewRequestWithContext(t.Context(), "POST", "/batch/compute/v1",
		strings.NewReader(part("a+0", "PATCH", web, `{"targetSize":4}`)+part("a+1", "GET", wide, "")+"--cut--\n"))
	request.Header.Set("Content-Type", `multipart/mixed; boundary="cut"`)
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, request)

	assert.Regexp(t, `(?s)<response-a\+0>\s+HTTP/1.1 200 OK.*compute#operation.*<response-a\+1>\s+HTTP/1.1 404 Not Found`, recorder.Body.String())
	h.has(h.get(web), "targetSize", "4")
	h.refuses(400, "multipart/mixed", "POST", "/batch/compute/v1", `{}`)
}
