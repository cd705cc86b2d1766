//go:build shipping

package shipping

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/migd/migd/internal/testkit/googletest"
	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/peertest"
)

const (
	migdAccount = "migd@ops-project.iam.gserviceaccount.com"
	vmAccount   = "web@shop-project.iam.gserviceaccount.com"
	asMigd      = " serviceAccount:" + migdAccount
	pushedImage = "example.com/migd:" + version
)

var placeholders = strings.NewReplacer(
	"PROJECT", "ops-project", "MANAGED", "shop-project", "VM_ACCOUNT", vmAccount, "REGION", "europe-west1",
	"INSTANCE", "main", "IMAGE", pushedImage, "PASSWORD", "s3cret", "HOST", "db.invalid",
)

// reader follows the manual with the real gcloud, kubectl and helm.
type reader struct {
	google *googletest.Google
	home   *peertest.Home
}

// Each block runs in a new shell, so that none depends on a variable of another section.
func TestManualsCommandsDeployToGoogleCloud(t *testing.T) {
	google := googletest.New(t, "projects/ops-project", "projects/ops-project/instances/main",
		"projects/shop-project", "projects/shop-project/serviceAccounts/"+vmAccount)
	r := reader{google, google.Home()}
	r.home.Write("auth.yaml", authConfig)
	// The others need the account that this makes.
	require.True(t, t.Run("role", r.makesTheRole))
	t.Run("kubernetes", r.installsTheChart)
	t.Run("cloud-run", r.deploysToCloudRun)
	t.Run("cloud-sql", r.makesTheDatabaseUser)
}

func (r reader) follow(t *testing.T, page string) {
	t.Helper()
	script := manualtest.Read(t, page).ScriptOf(t.Name())
	require.NotEmpty(t, script)
	run(t, r.home.Shell(placeholders.Replace(script)))
}

// This shows that gcloud reads the file. Only Google can say whether the permissions are right.
func (r reader) makesTheRole(t *testing.T) {
	r.follow(t, "docs/deploying.md")

	var file, sent struct {
		IncludedPermissions []string `yaml:"includedPermissions"`
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, filepath.Join(checkout, "deploy/iam/role.yaml"))), &file))
	r.google.Read("projects/shop-project/roles/migd", &sent)
	require.NotEmpty(t, sent.IncludedPermissions)
	assert.ElementsMatch(t, file.IncludedPermissions, sent.IncludedPermissions)
	assert.Equal(t, []string{"projects/shop-project/roles/migd" + asMigd}, r.google.Grants("projects/shop-project"))
	assert.Equal(t, []string{"roles/iam.serviceAccountUser" + asMigd}, r.google.Grants("projects/shop-project/serviceAccounts/"+vmAccount))
}

func (r reader) installsTheChart(t *testing.T) {
	r.home.Setenv("KUBECONFIG=" + startKubernetes(t))
	r.follow(t, "docs/deploying.md")

	get := func(resource, field string) string {
		return run(t, r.home.Shell("kubectl -n migd get "+resource+" -o 'jsonpath={"+field+"}'"))
	}
	const pod = ".spec.template.spec"
	assert.Equal(t, pushedImage, get("deployment/migd", pod+".containers[0].image"))

	account := get("deployment/migd", pod+".serviceAccountName")
	assert.Equal(t, migdAccount, get("serviceaccount/"+account, `.metadata.annotations.iam\.gke\.io/gcp-service-account`))
	assert.Equal(t, []string{"roles/iam.workloadIdentityUser serviceAccount:ops-project.svc.id.goog[migd/" + account + "]"},
		r.google.Grants("projects/ops-project/serviceAccounts/"+migdAccount))

	const reference = pod + `.containers[0].env[?(@.name=="MIGD_DATABASE_URL")].valueFrom.secretKeyRef`
	url := get("secret/"+get("deployment/migd", reference+".name"), ".data."+get("deployment/migd", reference+".key"))
	assert.Equal(t, base64.StdEncoding.EncodeToString([]byte("postgres://migd:s3cret@db.invalid/migd")), url)
}

func (r reader) deploysToCloudRun(t *testing.T) {
	const file = "deploy/cloud-run/service.yaml"
	r.home.Write(file, placeholders.Replace(read(t, filepath.Join(checkout, file))))
	r.follow(t, "docs/deploying.md")

	var service struct {
		Spec struct {
			Template struct {
				Metadata struct{ Annotations map[string]string }
				Spec     struct {
					ServiceAccountName string
					Volumes            []struct{ Secret struct{ SecretName string } }
					Containers         []struct {
						Image string
						Env   []struct {
							Name      string
							ValueFrom struct{ SecretKeyRef struct{ Name string } }
						}
					}
				}
			}
		}
	}
	r.google.Read("projects/ops-project/locations/europe-west1/services/migd", &service)
	template := service.Spec.Template
	assert.Equal(t, migdAccount, template.Spec.ServiceAccountName)
	assert.Equal(t, pushedImage, template.Spec.Containers[0].Image)
	assert.Equal(t, authConfig, r.secretForMigd(t, template.Spec.Volumes[0].Secret.SecretName))

	secrets := map[string]string{}
	for _, variable := range template.Spec.Containers[0].Env {
		secrets[variable.Name] = variable.ValueFrom.SecretKeyRef.Name
	}
	database, err := pgconn.ParseConfig(r.secretForMigd(t, secrets["MIGD_DATABASE_URL"]))
	require.NoError(t, err)
	assert.Equal(t, "/cloudsql/"+template.Metadata.Annotations["run.googleapis.com/cloudsql-instances"], database.Host)
	assert.Equal(t, "s3cret", database.Password)
}

// secretForMigd gives the value of a secret, which migd's account must be allowed to read.
func (r reader) secretForMigd(t *testing.T, name string) string {
	t.Helper()
	secret := "projects/ops-project/secrets/" + name
	assert.Equal(t, []string{"roles/secretmanager.secretAccessor" + asMigd}, r.google.Grants(secret))
	var version struct{ Payload struct{ Data string } }
	r.google.Read(secret+"/versions/1", &version)
	value, err := base64.URLEncoding.DecodeString(version.Payload.Data)
	require.NoError(t, err)
	return string(value)
}

func (r reader) makesTheDatabaseUser(t *testing.T) {
	r.follow(t, "docs/postgres.md")

	var user struct{ Type string }
	r.google.Read("projects/ops-project/instances/main/users/"+strings.TrimSuffix(migdAccount, ".gserviceaccount.com"), &user)
	assert.Equal(t, "CLOUD_IAM_SERVICE_ACCOUNT", user.Type)
	assert.ElementsMatch(t, []string{"roles/cloudsql.client" + asMigd, "roles/cloudsql.instanceUser" + asMigd},
		r.google.Grants("projects/ops-project"))
}
