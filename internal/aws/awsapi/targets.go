package awsapi

import (
	"context"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Target is a place in a target group, as its load balancer sees it.
type Target struct {
	ID   string `xml:"Target>Id"`
	Port int    `xml:"Target>Port"`
	// State is such as initial, healthy or unused. The other two explain any but healthy.
	State       string `xml:"TargetHealth>State"`
	Reason      string `xml:"TargetHealth>Reason"`
	Description string `xml:"TargetHealth>Description"`
}

// Targets makes one call to DescribeTargetHealth. It asks for the whole group, since
// a question about one instance covers only the group's default port.
func (c *Client) Targets(ctx context.Context, groupARN string) ([]Target, error) {
	if parsed, err := arn.Parse(groupARN); err == nil {
		c = c.In(parsed.Region)
	}
	var answer struct {
		Targets []Target `xml:"DescribeTargetHealthResult>TargetHealthDescriptions>member"`
	}
	err := c.Query(ctx, LoadBalancing, "DescribeTargetHealth", url.Values{"TargetGroupArn": {groupARN}}, &answer)
	return answer.Targets, needing("elasticloadbalancing:DescribeTargetHealth", err)
}
