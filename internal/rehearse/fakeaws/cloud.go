// Package fakeaws stands in for the instance metadata service and the AWS APIs
// that a booting instance calls. It speaks their wire protocols, so real clients
// run against it unchanged, and it refuses what AWS is known to refuse.
//
// A service is one file with a route method, listed in Cloud.route.
package fakeaws

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
	"sync"
)

// Config describes the account. The zero value is usable.
type Config struct {
	Region   string // default "eu-west-1", so that a client that assumes us-east-1 is caught
	Account  string // default "123456789012"
	PageSize int    // the most objects or log events in one answer; default 1,000
}

// Cloud is one account in one region. It is safe for concurrent use.
type Cloud struct {
	region   string
	account  string
	secret   string // keys the signatures of identity documents
	pageSize int

	mu         sync.Mutex
	first      *Instance
	instances  map[string]*Instance
	stacks     map[string]*Stack     // by name and by ARN
	principals map[string]*principal // by access key id
	handles    map[string]*Handle    // by path
	buckets    map[string]*Bucket
	secrets    map[string]*storedSecret
	parameters map[string]*parameter
	logGroups  map[string]*LogGroup
	targets    map[string][]Target // by their group's ARN
	faults     []*activeFault
	calls      []Call
	denials    []Permission
	judgedAs   map[string]string
}

// New returns an empty account.
func New(config Config) *Cloud {
	return &Cloud{
		region:     cmp.Or(config.Region, "eu-west-1"),
		account:    cmp.Or(config.Account, "123456789012"),
		secret:     rand.Text(),
		instances:  map[string]*Instance{},
		stacks:     map[string]*Stack{},
		principals: map[string]*principal{},
		handles:    map[string]*Handle{},
		buckets:    map[string]*Bucket{},
		secrets:    map[string]*storedSecret{},
		parameters: map[string]*parameter{},
		logGroups:  map[string]*LogGroup{},
		judgedAs:   map[string]string{},
		pageSize:   cmp.Or(config.PageSize, 1000),
	}
}

// Env returns the two environment variables that send AWS clients to a stand-in
// listening at url.
func Env(url string) []string {
	return []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + url, "AWS_ENDPOINT_URL=" + url}
}

// Region returns the account's region.
func (c *Cloud) Region() string { return c.region }

// ServeHTTP serves the AWS APIs, and the metadata of the first instance launched.
// For any other instance, serve its Instance value.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	first := c.first
	c.mu.Unlock()
	c.serve(w, r, first)
}

func (c *Cloud) route(r *request) operation {
	routes := []func(*request) (operation, bool){
		c.routeIMDS, c.routeCloudFormation, c.routeHandle, c.routeAutoScaling, c.routeEC2, c.routeLoadBalancing,
		c.routeSecretsManager, c.routeSSM, c.routeLogs, c.routeS3,
	}
	for _, route := range routes {
		if op, ok := route(r); ok {
			return op
		}
	}
	return operation{
		action: r.params.Get("Action"),
		refuse: r.queryError,
		run: func() reply {
			return r.queryError(refusal(http.StatusBadRequest, "InvalidAction",
				"Could not find operation %s for version %s", r.params.Get("Action"), r.params.Get("Version")))
		},
	}
}

func (c *Cloud) partition() (name, domain string) {
	for _, p := range []struct{ prefix, name, domain string }{
		{"cn-", "aws-cn", "amazonaws.com.cn"},
		{"us-gov-", "aws-us-gov", "amazonaws.com"},
		{"eusc-", "aws-eusc", "amazonaws.eu"},
		{"us-iso-", "aws-iso", "c2s.ic.gov"},
		{"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
		{"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
		{"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
	} {
		if strings.HasPrefix(c.region, p.prefix) {
			return p.name, p.domain
		}
	}
	return "aws", "amazonaws.com"
}

func (c *Cloud) arn(service, region, resource string) string {
	partition, _ := c.partition()
	return strings.Join([]string{"arn", partition, service, region, c.account, resource}, ":")
}
