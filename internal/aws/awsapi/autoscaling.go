package awsapi

import (
	"context"
	"net/url"
	"strings"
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

// Group is an Auto Scaling group, without its warm pool.
type Group struct {
	Desired int `xml:"DesiredCapacity"`
	// DesiredType is what Desired counts. It is empty or "units" for instances and their weights.
	DesiredType string   `xml:"DesiredCapacityType"`
	Members     []Member `xml:"Instances>member"`
}

// Member is an instance of a Group.
type Member struct {
	ID                    string `xml:"InstanceId"`
	State                 string `xml:"LifecycleState"`
	Zone                  string `xml:"AvailabilityZone"`
	Type                  string `xml:"InstanceType"`
	LaunchTemplate        string `xml:"LaunchTemplate>LaunchTemplateId"`
	LaunchTemplateVersion string `xml:"LaunchTemplate>Version"`
	Weight                int    `xml:"WeightedCapacity"`
}

// Leaving reports whether the instance is on its way out of the group.
func (m Member) Leaving() bool {
	return strings.HasPrefix(m.State, "Terminat") || strings.HasPrefix(m.State, "Detach")
}

// Shortfall is how many units the group has yet to launch. It is 0 for one that is sized by CPUs or memory.
func (g Group) Shortfall() int {
	if g.DesiredType != "" && g.DesiredType != "units" {
		return 0
	}
	lacking := g.Desired
	for _, member := range g.Members {
		if !member.Leaving() && !strings.HasSuffix(member.State, "Standby") {
			lacking -= max(member.Weight, 1)
		}
	}
	return max(lacking, 0)
}

// Group makes one call to DescribeAutoScalingGroups.
func (c *Client) Group(ctx context.Context, name string) (group Group, exists bool, err error) {
	var answer struct {
		Groups []Group `xml:"DescribeAutoScalingGroupsResult>AutoScalingGroups>member"`
	}
	err = c.Query(ctx, AutoScaling, "DescribeAutoScalingGroups", url.Values{"AutoScalingGroupNames.member.1": {name}}, &answer)
	if err != nil || len(answer.Groups) == 0 {
		return Group{}, false, needing("autoscaling:DescribeAutoScalingGroups", err)
	}
	return answer.Groups[0], true, nil
}
