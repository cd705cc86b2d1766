package spec

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	zonal    = Key{"kiln", "europe-west1-b", "web"}
	regional = Key{"kiln", "europe-west1", "web"}
)

// with gives a spec that has a template and these fields.
func with(t *testing.T, fields string) Spec {
	t.Helper()
	s, err := Parse([]byte("{" + fields + "}"))
	require.NoError(t, err)
	if s.InstanceTemplate == "" {
		s.InstanceTemplate = "web-v1"
	}
	return s
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}
