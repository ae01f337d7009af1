// Package awsapi is how liftoff reaches IMDS and AWS: one transport, one retry
// policy and one trace for every call.
//
// Only IMDS and CloudFormation use a generated SDK client. Each further client
// adds its whole service model to start-up time and binary size, so the few
// other calls are signed with the SDK's signer and sent from here.
package awsapi

import (
	"cmp"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// Config overrides what a Client would otherwise learn from the environment
// and from IMDS. The zero value suits an EC2 instance.
type Config struct {
	Region string
	// Endpoint replaces the URL of every service.
	Endpoint         string
	MetadataEndpoint string
	// Credentials sign requests. The default is the instance's role.
	Credentials aws.CredentialsProvider
	// RoleWait is how long a role that IMDS does not serve is waited for. The default is a minute.
	RoleWait time.Duration
	// Identity spares the calls to IMDS for it.
	Identity Identity
	// HTTPClient carries everything but the calls to IMDS.
	HTTPClient *http.Client
	Logger     *slog.Logger
}

// Client makes calls to AWS. It is safe for concurrent use.
type Client struct {
	config   Config
	metadata *imds.Client
	identity *identityCache
	// keysGiven is false if the credentials are only the default ones.
	keysGiven bool
	// bucketRegions has the region of each bucket that was found elsewhere.
	bucketRegions *sync.Map
}

type identityCache struct {
	sync.Mutex
	Identity
}

// New returns a client. It touches no network.
func New(config Config) *Client {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.HTTPClient == nil {
		config.HTTPClient = &http.Client{Transport: Transport{Proxy: http.ProxyFromEnvironment}}
	}
	c := &Client{config: config, identity: &identityCache{Identity: config.Identity}, keysGiven: config.Credentials != nil, bucketRegions: &sync.Map{}}
	c.metadata = newMetadataClient(config.MetadataEndpoint, config.Logger)
	if config.Credentials == nil {
		c.config.Credentials = c.RoleCredentials("")
	}
	return c
}

// DefaultingTo returns a client for region, unless one was configured.
func (c *Client) DefaultingTo(region string) *Client {
	other := *c
	other.config.Region = cmp.Or(c.config.Region, region)
	return &other
}

// In returns a client for region, whatever was configured. "" changes nothing.
func (c *Client) In(region string) *Client {
	other := *c
	other.config.Region = cmp.Or(region, c.config.Region)
	return &other
}

// Logger is never nil.
func (c *Client) Logger() *slog.Logger { return c.config.Logger }

// Credentials returns what signs this client's requests.
func (c *Client) Credentials() aws.CredentialsProvider { return c.config.Credentials }

// Do sends one request and traces it. Its errors never quote the URL's query,
// which may be a presigned credential.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	return tracedClient{c.config.HTTPClient, c.config.Logger}.Do(request)
}
