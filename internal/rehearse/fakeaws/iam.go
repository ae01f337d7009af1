package fakeaws

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"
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
	// Deny outranks Allow.
	Deny []Permission
}

// Allows reports whether the role, which may be nil, has a right.
func (r *Role) Allows(action, resource string) bool {
	covers := func(p Permission) bool {
		return matchWildcards(strings.ToLower(p.Action), strings.ToLower(action)) && (p.Resource == "" || matchWildcards(p.Resource, resource))
	}
	return r != nil && slices.ContainsFunc(r.Allow, covers) && !slices.ContainsFunc(r.Deny, covers)
}

// JudgeAs has policies see a resource under another ARN.
func (c *Cloud) JudgeAs(arn, other string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.judgedAs[arn] = other
}

// Denials lists each right that a caller has lacked.
func (c *Cloud) Denials() []Permission {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.denials)
}

// Credentials are keys that the account accepts.
type Credentials struct {
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string // empty for a user
}

type principal struct {
	Credentials

	cloud  *Cloud
	arn    string
	rights Role
}

// CreateUser adds an IAM user and returns its static keys.
func (c *Cloud) CreateUser(name string, allow ...Permission) Credentials {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.issueCredentials(c.arn("iam", "", "user/"+name), Role{Allow: allow}, false)
}

func (c *Cloud) issueCredentials(arn string, rights Role, temporary bool) Credentials {
	credentials := Credentials{AccessKeyID: "FAKE" + rand.Text()[:16], SecretAccessKey: rand.Text()}
	if temporary {
		credentials.SessionToken = rand.Text()
	}
	c.principals[credentials.AccessKeyID] = &principal{Credentials: credentials, cloud: c, arn: arn, rights: rights}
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
	if resource = cmp.Or(p.cloud.judgedAs[resource], resource); p.rights.Allows(action, resource) {
		return nil
	}
	p.cloud.denials = append(p.cloud.denials, Permission{action, resource})
	return refusal(http.StatusForbidden, "AccessDenied",
		"User: %s is not authorized to perform: %s on resource: %s", p.arn, action, resource)
}

func matchWildcards(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matched, err := regexp.MatchString("^"+expression+"$", text)
	return err == nil && matched
}
