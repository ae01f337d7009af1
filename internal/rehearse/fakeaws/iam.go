package fakeaws

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"strings"
)

// The Authorization schemes, as Call.Auth and Signal.Auth name them.
const (
	AuthCFNV1 = "CFN_V1"
	AuthSigV4 = "AWS4-HMAC-SHA256"
)

// Permission allows an action on a resource. Both take IAM's wildcards.
type Permission struct {
	Action   string // such as "cloudformation:SignalResource"
	Resource string // an ARN; empty means "*"
}

// Role is an instance's IAM role, whose credentials IMDS serves.
type Role struct {
	Name  string
	Allow []Permission
}

// Credentials are keys that the account accepts.
type Credentials struct {
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string // empty for a user
}

type principal struct {
	Credentials

	arn   string
	allow []Permission
}

// CreateUser adds an IAM user and returns its static keys.
func (c *Cloud) CreateUser(name string, allow ...Permission) Credentials {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.issueCredentials(c.arn("iam", "", "user/"+name), allow, false)
}

func (c *Cloud) issueCredentials(arn string, allow []Permission, temporary bool) Credentials {
	credentials := Credentials{AccessKeyID: "FAKE" + rand.Text()[:16], SecretAccessKey: rand.Text()}
	if temporary {
		credentials.SessionToken = rand.Text()
	}
	c.principals[credentials.AccessKeyID] = &principal{Credentials: credentials, arn: arn, allow: allow}
	return credentials
}

func (r *request) authorization() (scheme, value string) {
	scheme, value, _ = strings.Cut(r.Header.Get("Authorization"), " ")
	return scheme, value
}

// authorize checks a request's SigV4 signature, and that the signer may act on resource.
func (c *Cloud) authorize(r *request, service Service, action, resource string) *apiError {
	caller, refused := c.verifySigV4(r, service)
	if refused != nil {
		return refused
	}
	return caller.may(string(service)+":"+action, resource)
}

func (p *principal) may(action, resource string) *apiError {
	for _, allowed := range p.allow {
		if matchWildcards(strings.ToLower(allowed.Action), strings.ToLower(action)) &&
			(allowed.Resource == "" || matchWildcards(allowed.Resource, resource)) {
			return nil
		}
	}
	return refusal(http.StatusForbidden, "AccessDenied",
		"User: %s is not authorized to perform: %s on resource: %s", p.arn, action, resource)
}

func matchWildcards(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matched, err := regexp.MatchString("^"+expression+"$", text)
	return err == nil && matched
}
