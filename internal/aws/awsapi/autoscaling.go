package awsapi

import (
	"context"
	"net/url"
)

// Membership is an instance's place in an Auto Scaling group. It is empty for an
// instance that is in none.
type Membership struct {
	Group string `xml:"DescribeAutoScalingInstancesResult>AutoScalingInstances>member>AutoScalingGroupName"`
	State string `xml:"DescribeAutoScalingInstancesResult>AutoScalingInstances>member>LifecycleState"`
}

// Membership makes one call to DescribeAutoScalingInstances.
func (c *Client) Membership(ctx context.Context, instanceID string) (member Membership, err error) {
	err = c.Query(ctx, AutoScaling, "DescribeAutoScalingInstances", url.Values{"InstanceIds.member.1": {instanceID}}, &member)
	return member, err
}
