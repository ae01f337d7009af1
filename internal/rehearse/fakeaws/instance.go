package fakeaws

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// InstanceConfig describes an instance. The zero value belongs to no stack and
// has no user data, tags or role.
type InstanceConfig struct {
	ID       string // default: a new one
	UserData []byte
	// PublicKey is the launch key pair's, as a line of authorized_keys.
	PublicKey string

	// Stack owns the instance, which may therefore signal it by CFN_V1. The
	// instance gets the aws:cloudformation tags.
	Stack *Stack
	// Resource is the logical id in those tags; default: the stack's first resource.
	Resource string

	// Image, Type and Zone each have a default.
	Image, Type, Zone string
	// LaunchTemplate is an id. It and the version become the aws:ec2launchtemplate tags.
	LaunchTemplate, LaunchTemplateVersion string

	Tags           map[string]string
	TagsInMetadata bool // off by default, as on EC2
	Role           *Role
	// Group makes the instance a member of an Auto Scaling group.
	Group *Group
}

// Instance is a launched instance. As an http.Handler it serves its own metadata
// and the account's APIs.
type Instance struct {
	cloud       *Cloud
	config      InstanceConfig
	document    string
	signature   string // base64, on one line
	credentials Credentials
	tokens      map[string]time.Time // expiry by token
	lifecycle   Lifecycle
}

// Launch adds an instance.
func (c *Cloud) Launch(config InstanceConfig) *Instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	config.ID = cmp.Or(config.ID, fmt.Sprintf("i-0%016x", 0x123456789abcdef0+uint64(len(c.instances))))
	config.Image = cmp.Or(config.Image, "ami-0123456789abcdef0")
	config.Type = cmp.Or(config.Type, "t3.micro")
	config.Zone = cmp.Or(config.Zone, c.region+"a")
	config.UserData = slices.Clone(config.UserData)
	config.Tags = launchTags(config)

	instance := &Instance{cloud: c, config: config, tokens: map[string]time.Time{}}
	instance.document = c.identityDocument(config)
	instance.signature = c.signDocument(instance.document)
	if role := config.Role; role != nil {
		instance.credentials = c.issueCredentials(c.arn("sts", "", "assumed-role/"+role.Name+"/"+config.ID), *role, true)
	}
	if config.Group != nil {
		instance.lifecycle = config.Group.firstLifecycle()
	}
	c.instances[config.ID] = instance
	if c.first == nil {
		c.first = instance
	}
	return instance
}

func launchTags(config InstanceConfig) map[string]string {
	tags := map[string]string{}
	if stack := config.Stack; stack != nil {
		tags["aws:cloudformation:stack-name"] = stack.name
		tags["aws:cloudformation:stack-id"] = stack.id
		if len(stack.resources) > 0 {
			tags["aws:cloudformation:logical-id"] = cmp.Or(config.Resource, stack.resources[0].LogicalID)
		}
	}
	if config.Group != nil {
		tags["aws:autoscaling:groupName"] = config.Group.Name
	}
	if config.LaunchTemplate != "" {
		tags["aws:ec2launchtemplate:id"] = config.LaunchTemplate
		tags["aws:ec2launchtemplate:version"] = cmp.Or(config.LaunchTemplateVersion, "1")
	}
	maps.Copy(tags, config.Tags)
	return tags
}

// ID returns the instance id.
func (i *Instance) ID() string { return i.config.ID }

// Hostname is every instance's private DNS name.
const Hostname = "ip-10-0-0-10.ec2.internal"

// PublicKey returns the launch key pair's, if there is one.
func (i *Instance) PublicKey() string { return i.config.PublicKey }

// UserData returns what IMDS serves as user data.
func (i *Instance) UserData() []byte {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	return slices.Clone(i.config.UserData)
}

// SetUserData replaces the user data, as can be done to a stopped instance.
func (i *Instance) SetUserData(data []byte) {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	i.config.UserData = slices.Clone(data)
}

func (i *Instance) ServeHTTP(w http.ResponseWriter, r *http.Request) { i.cloud.serve(w, r, i) }

// identityDocument is spaced as EC2 spaces it, so that a client that decodes and
// encodes it again no longer matches the signature.
func (c *Cloud) identityDocument(config InstanceConfig) string {
	return fmt.Sprintf(`{
  "accountId" : %q,
  "architecture" : "x86_64",
  "availabilityZone" : %q,
  "billingProducts" : null,
  "devpayProductCodes" : null,
  "marketplaceProductCodes" : null,
  "imageId" : %q,
  "instanceId" : %q,
  "instanceType" : %q,
  "kernelId" : null,
  "pendingTime" : %q,
  "privateIp" : "10.0.0.10",
  "ramdiskId" : null,
  "region" : %q,
  "version" : "2017-09-30"
}`, c.account, config.Zone, config.Image, config.ID, config.Type, time.Now().UTC().Format(time.RFC3339), c.region)
}

// signDocument returns a MAC that is as long as EC2's RSA signature.
func (c *Cloud) signDocument(document string) string {
	mac := hmac.New(sha512.New, []byte(c.secret))
	mac.Write([]byte(document))
	return base64.StdEncoding.EncodeToString(slices.Repeat(mac.Sum(nil), 2))
}
