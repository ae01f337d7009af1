package awsapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// StackResource is what CloudFormation says of one resource.
type StackResource struct {
	StackID    string `json:"StackId"`
	StackName  string `json:"StackName"`
	LogicalID  string `json:"LogicalResourceId"`
	PhysicalID string `json:"PhysicalResourceId"`
	Type       string `json:"ResourceType"`
	Status     string `json:"ResourceStatus"`
	// LastUpdated is in seconds since 1970, with a fraction.
	LastUpdated float64 `json:"LastUpdatedTimestamp"`
	// Metadata is JSON text, or empty if the resource has none. It may hold secrets.
	Metadata string `json:"Metadata"`
}

// InProgress reports whether CloudFormation is still at work on the resource.
func (r StackResource) InProgress() bool { return strings.HasSuffix(r.Status, "_IN_PROGRESS") }

// DescribeStackResource asks about a resource as AWS's helpers do. It signs with
// Config.Credentials if there are any, and otherwise with the instance's identity, which
// takes no role and reaches only the instance's own stack. It retries by HelperTries,
// so only ctx ends a wait for an overloaded service. A refusal is an *APIError.
func (c *Client) DescribeStackResource(ctx context.Context, stack, logicalID string) (StackResource, error) {
	if parsed, err := arn.Parse(stack); err == nil {
		c = c.DefaultingTo(parsed.Region)
	}
	call := c.CallAsInstance
	if c.keysGiven {
		call = c.callWithKeys
	}
	// The wait for IMDS has a limit, and the retries have none.
	if !c.keysGiven || c.config.Region == "" {
		limited, cancel := context.WithTimeout(ctx, HelperMetadataWait)
		defer cancel()
		if _, err := c.Identity(limited); err != nil {
			return StackResource{}, err
		}
	}
	if _, err := c.Endpoint(ctx, CloudFormation); err != nil {
		return StackResource{}, err
	}
	var resource StackResource
	var tries HelperTries
	var lastCause string
	err := Retry(ctx, HelperBackoff, func() error {
		body, err := call(ctx, "DescribeStackResource", url.Values{"StackName": {stack}, "LogicalResourceId": {logicalID}})
		if err == nil {
			resource, err = parseStackResource(body)
		}
		if err = tries.Judge(err); Transient(err) && ctx.Err() == nil && err.Error() != lastCause {
			lastCause = err.Error()
			c.Logger().Info("trying again", "call", "DescribeStackResource", "cause", lastCause)
		}
		return err
	})
	return resource, err
}

func parseStackResource(body []byte) (StackResource, error) {
	var answer struct {
		DescribeStackResourceResponse struct {
			DescribeStackResourceResult struct{ StackResourceDetail StackResource }
		}
	}
	err := json.Unmarshal(body, &answer)
	resource := answer.DescribeStackResourceResponse.DescribeStackResourceResult.StackResourceDetail
	if err != nil || resource.LogicalID == "" {
		// The decoder's own error quotes the answer, which may hold a secret.
		return StackResource{}, errors.New("the answer to cloudformation:DescribeStackResource is not the JSON expected")
	}
	return resource, nil
}
