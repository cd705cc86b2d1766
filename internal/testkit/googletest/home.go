package googletest

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/peertest"
)

// runHost is reached with the stand-in as a proxy. gcloud puts the region before the host, which an IP address cannot take.
const runHost = "run.invalid"

// Home is where a reader works: beside a copy of deploy/, with a gcloud that has signed in as User.
// gcloud's default project does not exist, so a command that forgets to name its project is refused.
func (g *Google) Home() *peertest.Home {
	g.t.Helper()
	home := peertest.NewHome(g.t, g.URL, "some-other-project")
	require.NoError(g.t, os.CopyFS(filepath.Join(home.Dir, "deploy"), os.DirFS(manualtest.Root+"/deploy")))
	// gcloud waits for the browser to start before it listens for its answer.
	browser := home.Write("browser", "#!/bin/sh\ncurl -q --silent --location \"$1\" >/dev/null 2>&1 &\n")
	require.NoError(g.t, os.Chmod(browser, 0o700))
	home.Unsetenv("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS")
	home.Setenv(
		"BROWSER="+browser, "DISPLAY=none", "OAUTHLIB_INSECURE_TRANSPORT=1", "HTTP_PROXY="+g.URL, "http_proxy="+g.URL,
		"CLOUDSDK_AUTH_AUTH_HOST="+g.URL+"/oauth/consent",
		"CLOUDSDK_AUTH_TOKEN_HOST="+g.URL+"/oauth/token",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER="+g.URL+"/cloudresourcemanager/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_IAM="+g.URL+"/iam/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS="+g.URL+"/iamcredentials/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_RUN=http://"+runHost+"/run/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER="+g.URL+"/secretmanager/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_SERVICEUSAGE="+g.URL+"/serviceusage/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_SQL="+g.URL+"/sql/",
	)
	home.Run("gcloud", "auth", "login")
	return home
}
