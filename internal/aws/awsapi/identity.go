package awsapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// Identity is an instance's identity document and signature, byte for byte as
// IMDS serves them. Together they are a replayable credential: never log them.
type Identity struct{ Document, Signature []byte }

// Instance is what an identity document says.
type Instance struct {
	ID     string `json:"instanceId"`
	Region string `json:"region"`
	Zone   string `json:"availabilityZone"`
	Image  string `json:"imageId"`
	Type   string `json:"instanceType"`
	// Pending stays text, so that an odd time cannot keep an instance from being identified.
	Pending string `json:"pendingTime"`
}

// LaunchedAt is when the instance was launched or last started, and zero if that is not known.
func (i Instance) LaunchedAt() time.Time {
	at, _ := time.Parse(time.RFC3339, i.Pending)
	return at
}

// Instance ids name folders, so they may hold nothing that a path acts on.
var instanceIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// Instance parses the document.
func (i Identity) Instance() (Instance, error) {
	var instance Instance
	if err := json.Unmarshal(i.Document, &instance); err != nil || !instanceIDPattern.MatchString(instance.ID) {
		return Instance{}, errors.New("the instance identity document names no instance")
	}
	return instance, nil
}

// Identity returns the identity documents, asking IMDS only until it has them.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	c.identity.Lock()
	defer c.identity.Unlock()
	for _, item := range []struct {
		path string
		into *[]byte
	}{{"document", &c.identity.Document}, {"signature", &c.identity.Signature}} {
		if len(*item.into) > 0 {
			continue
		}
		body, err := c.readMetadata(ctx, func(ctx context.Context) (io.ReadCloser, error) {
			out, err := c.metadata.GetDynamicData(ctx, &imds.GetDynamicDataInput{Path: "instance-identity/" + item.path})
			return cmp.Or(out, &imds.GetDynamicDataOutput{}).Content, err
		})
		if err != nil {
			return Identity{}, err
		}
		*item.into = body
	}
	return c.identity.Identity, nil
}

// Instance returns this instance's id and region.
func (c *Client) Instance(ctx context.Context) (Instance, error) {
	identity, err := c.Identity(ctx)
	if err != nil {
		return Instance{}, err
	}
	return identity.Instance()
}

// Region returns the configured region, or else the instance's.
func (c *Client) Region(ctx context.Context) (string, error) {
	if c.config.Region != "" {
		return c.config.Region, nil
	}
	instance, err := c.Instance(ctx)
	return instance.Region, err
}

// RunningInstance returns this machine's instance id, or "" if IMDS does not soon
// name one. The wait is short, because image builders that are not on EC2 pay it.
func RunningInstance(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	instance, _ := New(Config{}).Instance(ctx)
	return instance.ID
}
