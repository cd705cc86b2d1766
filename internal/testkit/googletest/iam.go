package googletest

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/migd/migd/internal/testkit/oidctest"
)

// User is the one person who can sign in.
const User = "ada@example.com"

func tokenOf(account string) string { return "token-of-" + account }

// UserCredentials is a credentials file of User's. It is of a federated person's type, since Google's Go library takes
// the type authorized_user to Google's own token endpoint, whichever the file names.
func (g *Google) UserCredentials() string {
	return `{"type": "external_account_authorized_user", "client_id": "none", "client_secret": "none", "refresh_token": "refresh",
		"token_url": "` + g.URL + `/oauth/token"}`
}

// consent agrees at once. The code carries the scopes, which gcloud wants back with its token.
func consent(w http.ResponseWriter, r *http.Request) {
	answer := url.Values{"state": {r.FormValue("state")}, "code": {r.FormValue("scope")}, "scope": {r.FormValue("scope")}}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (g *Google) signIn(c call) any {
	client, _, inHeader := c.BasicAuth()
	if !inHeader {
		client = c.FormValue("client_id")
	}
	return object{
		"access_token": tokenOf(User), "refresh_token": "refresh", "token_type": "Bearer", "expires_in": 3600,
		"id_token": g.Issuer.Token(oidctest.Claims{"aud": client, "sub": "1", "email": User, "email_verified": true, "hd": "example.com"}),
	}
}

func (g *Google) impersonate(c call) any {
	mayAct := slices.Contains(g.grants(c.parts[0]), "roles/iam.serviceAccountTokenCreator user:"+User)
	if !mayAct || c.Header.Get("Authorization") != "Bearer "+tokenOf(User) {
		panic(refusal("the caller may not act as this account"))
	}
	return object{"accessToken": tokenOf(path.Base(c.parts[0])), "expireTime": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)}
}

// holder is the resource that a policy is on. A service account's address names its project, so the path need not.
func (g *Google) holder(name string) object {
	if email, found := strings.CutPrefix(name, "projects/-/serviceAccounts/"); found {
		_, domain, _ := strings.Cut(email, "@")
		name = "projects/" + strings.TrimSuffix(domain, ".iam.gserviceaccount.com") + "/serviceAccounts/" + email
	}
	return g.need(name)
}

func (g *Google) getPolicy(c call) any {
	if policy := g.holder(c.parts[0])["policy"]; policy != nil {
		return policy
	}
	return object{}
}

func (g *Google) setPolicy(c call) any {
	g.holder(c.parts[0])["policy"] = c.body["policy"]
	for _, grant := range g.grants(c.parts[0]) {
		role, member, _ := strings.Cut(grant, " ")
		if !strings.HasPrefix(role, "roles/") {
			g.need(role)
		}
		kind, account, _ := strings.Cut(member, ":")
		pool, _, inPool := strings.Cut(account, ".svc.id.goog[")
		switch {
		case kind == "serviceAccount" && inPool:
			g.need("projects/" + pool)
		case kind == "serviceAccount":
			g.holder("projects/-/serviceAccounts/" + account)
		case member != "user:"+User:
			panic(refusal("there is no member " + member))
		}
	}
	return c.body["policy"]
}

func (g *Google) grants(name string) (grants []string) {
	var policy struct {
		Bindings []struct {
			Role    string
			Members []string
		}
	}
	if err := convert(g.holder(name)["policy"], &policy); err != nil {
		panic(refusal(err.Error()))
	}
	for _, binding := range policy.Bindings {
		for _, member := range binding.Members {
			grants = append(grants, binding.Role+" "+member)
		}
	}
	return grants
}

// Grants gives the policy of a resource, as "ROLE MEMBER" for each pair.
func (g *Google) Grants(name string) []string {
	g.t.Helper()
	g.Read(name, new(object))
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.grants(name)
}
