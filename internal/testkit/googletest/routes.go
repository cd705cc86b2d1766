package googletest

import (
	"fmt"
	"net/http"
	"path"
	"strings"
)

const project = `(projects/[^/:]+)`

// routes are matched against a request's method and path. The path starts with the name of the API.
var routes = []struct {
	pattern string
	answer  func(*Google, call) any
}{
	{`POST /oauth/token`, (*Google).signIn},
	{`POST /iamcredentials/v1/(.+):generateAccessToken`, (*Google).impersonate},
	{`(?:GET|POST) /\w+/v1/(.+):getIamPolicy`, (*Google).getPolicy},
	{`POST /\w+/v1/(.+):setIamPolicy`, (*Google).setPolicy},

	{`POST /serviceusage/v1/` + project + `/services:batchEnable`, func(g *Google, c call) any {
		for _, service := range c.body["serviceIds"].([]any) {
			g.create(c.parts[0], "services", service, nil)
		}
		return object{"name": "operations/enable", "done": true}
	}},

	{`POST /iam/v1/` + project + `/serviceAccounts`, func(g *Google, c call) any {
		email := fmt.Sprintf("%s@%s.iam.gserviceaccount.com", c.body["accountId"], path.Base(c.parts[0]))
		return g.create(c.parts[0], "serviceAccounts", email, object{"email": email})
	}},
	{`POST /iam/v1/permissions:queryTestablePermissions`, func(*Google, call) any { return object{} }},
	{`POST /iam/v1/` + project + `/roles`, func(g *Google, c call) any {
		return g.create(c.parts[0], "roles", c.body["roleId"], c.body["role"].(object))
	}},

	// The simulator has no firewalls.
	{`POST /compute/v1/` + project + `/global/firewalls`, func(g *Google, c call) any {
		g.need(strings.TrimPrefix(c.body["network"].(string), g.URL+"/compute/v1/"))
		g.create(c.parts[0], "global/firewalls", c.body["name"], c.body)
		global := g.URL + "/compute/v1/" + c.parts[0] + "/global/"
		return object{
			"name": "insert", "operationType": "insert", "status": "DONE",
			"selfLink": global + "operations/insert", "targetLink": fmt.Sprint(global, "firewalls/", c.body["name"]),
		}
	}},
	{`GET /compute/v1/(.+/global/firewalls/.+)`, func(g *Google, c call) any { return g.need(c.parts[0]) }},

	{`POST /secretmanager/v1/` + project + `/secrets`, func(g *Google, c call) any {
		return g.create(c.parts[0], "secrets", c.FormValue("secretId"), c.body)
	}},
	{`POST /secretmanager/v1/(.+):addVersion`, func(g *Google, c call) any {
		version := g.create(c.parts[0], "versions", 1, c.body)
		return object{"name": version["name"], "clientSpecifiedPayloadChecksum": true}
	}},

	{`POST /sql/sql/v1beta4/(.+/instances/[^/]+)/users`, func(g *Google, c call) any {
		g.create(c.parts[0], "users", c.body["name"], c.body)
		return object{"name": "insert", "status": "DONE"}
	}},
	{`GET /sql/sql/v1beta4/` + project + `/operations/insert`, func(*Google, call) any {
		return object{"name": "insert", "status": "DONE"}
	}},

	{`POST /run/apis/serving.knative.dev/v1/namespaces/([^/]+)/services`, func(g *Google, c call) any {
		metadata := c.body["metadata"].(object)
		metadata["generation"] = 1
		c.body["status"] = object{"observedGeneration": 1, "conditions": []object{{"type": "Ready", "status": "True"}}}
		return g.create("projects/"+c.parts[0], runServices(c), metadata["name"], c.body)
	}},
	{`GET /run/apis/serving.knative.dev/v1/namespaces/([^/]+)/services/([^/]+)`, func(g *Google, c call) any {
		if service := g.made[path.Join("projects", c.parts[0], runServices(c), c.parts[1])]; service != nil {
			return service
		}
		return status(http.StatusNotFound)
	}},

	{`POST /monitoring/v1/` + project + `/location/global/prometheus/api/v1/query`, func(g *Google, c call) any {
		g.need(c.parts[0])
		return object{"status": "success", "data": object{"resultType": "vector", "result": []object{{"value": []any{0, "0"}}}}}
	}},
}

// runServices is the collection of the region, which Cloud Run has in the name of its host.
func runServices(c call) string {
	return "locations/" + strings.TrimSuffix(c.Host, "-"+runHost) + "/services"
}
