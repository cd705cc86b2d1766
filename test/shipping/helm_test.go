//go:build shipping

package shipping

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const chart = "deploy/helm/migd"

type probe struct{ HTTPGet struct{ Path string } }

type container struct {
	Env                                         []struct{ Name, Value string }
	Ports                                       []struct{ ContainerPort int }
	VolumeMounts                                []struct{ MountPath string }
	StartupProbe, LivenessProbe, ReadinessProbe probe
}

func helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	home := t.TempDir()
	return withEnv(command(t, checkout, "helm", args...), "HOME="+home, "KUBECONFIG="+home+"/none")
}

func leastValues(t *testing.T) []string {
	t.Helper()
	auth := write(t, t.TempDir(), "auth.yaml", authConfig)
	return []string{"--set", "image=example.com/migd:" + version, "--set", "database.secret=migd-database", "--set-file", "auth.config=" + auth}
}

// renderPod gives migd's container, and a folder with the files that Kubernetes would mount in it.
func renderPod(t *testing.T) (migd container, secrets string) {
	t.Helper()
	render := func(template string, into any) {
		text := run(t, helm(t, append([]string{"template", "migd", chart, "--show-only", "templates/" + template}, leastValues(t)...)...))
		// By way of JSON, which matches names in any case and decodes base64.
		var tree any
		require.NoError(t, yaml.Unmarshal([]byte(text), &tree))
		encoded, err := json.Marshal(tree)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(encoded, into))
	}
	var deployment struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []container }
			}
		}
	}
	var secret struct{ Data map[string][]byte }
	render("deployment.yaml", &deployment)
	render("auth.yaml", &secret)
	secrets = t.TempDir()
	require.NoError(t, os.Chmod(secrets, 0o755))
	for name, content := range secret.Data {
		write(t, secrets, name, string(content))
	}
	return deployment.Spec.Template.Spec.Containers[0], secrets
}

// startKubernetes runs an API server with no nodes, which warns of any pod below the restricted security standard.
// Its ports are fixed, since the test has a network to itself.
func startKubernetes(t *testing.T) (kubeconfig string) {
	t.Helper()
	dir := t.TempDir()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	keyFile := write(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	admission := write(t, dir, "admission.yaml", read(t, "testdata/admission.yaml"))

	serve(t, command(t, dir, "etcd", "--data-dir=etcd", "--listen-client-urls=http://127.0.0.1:2379",
		"--advertise-client-urls=http://127.0.0.1:2379", "--listen-peer-urls=http://127.0.0.1:2380"), "ready to serve client requests")
	serve(t, command(t, dir, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24", "--admission-control-config-file="+admission,
		"--token-auth-file="+write(t, dir, "tokens.csv", token+",admin,1,system:masters\n"),
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
	), "Serving securely")

	kubeconfig = write(t, dir, "kubeconfig", `
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: apiserver.crt}}]
users: [{name: admin, user: {token: "`+token+`"}}]
`)
	require.NoError(t, os.Chmod(kubeconfig, 0o600)) // or helm warns
	require.Eventually(t, func() bool { return helm(t, "--kubeconfig="+kubeconfig, "list").Run() == nil }, patience, 200*time.Millisecond)
	return kubeconfig
}

func TestKubernetesAcceptsTheChartWithoutAWarning(t *testing.T) {
	cluster := []string{"--kubeconfig=" + startKubernetes(t), "--namespace=migd"}
	for _, values := range [][]string{leastValues(t), {"--values", "test/shipping/testdata/every-value.yaml"}} {
		run(t, helm(t, append([]string{"lint", "--strict", chart}, values...)...))
		install := helm(t, slices.Concat([]string{"upgrade", "--install", "--create-namespace", "--output=json", "migd", chart}, cluster, values)...)
		var warnings strings.Builder
		install.Stderr = &warnings
		output, err := install.Output()
		require.NoError(t, err, warnings.String())
		assert.Empty(t, warnings.String())

		var release struct{ Manifest string }
		require.NoError(t, json.Unmarshal(output, &release))
		for _, kind := range []string{"Deployment", "Service", "ServiceAccount", "PodDisruptionBudget"} {
			assert.Contains(t, release.Manifest, "\nkind: "+kind+"\n")
		}
	}
	assert.Contains(t, run(t, helm(t, append(cluster, "get", "manifest", "migd")...)), `iam.gke.io/gcp-service-account: "migd@`)
}

func TestChartNamesAValueThatIsMissingOrWrong(t *testing.T) {
	for value, says := range map[string]string{
		"image=":                    "set image",
		"database.secret=":          "set database.secret",
		"auth.secret=mine":          "one of auth.config and auth.secret",
		"replicaCount=3":            "replicaCount",
		"cloudSQL.instance=db":      "/cloudSQL/instance",
		"googleServiceAccount=migd": "/googleServiceAccount",
	} {
		output, err := helm(t, slices.Concat([]string{"template", chart}, leastValues(t), []string{"--set", value})...).CombinedOutput()
		require.Error(t, err, value)
		assert.Contains(t, string(output), says)
	}
}
