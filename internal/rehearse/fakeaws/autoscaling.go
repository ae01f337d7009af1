package fakeaws

import (
	"cmp"
	"encoding/xml"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const autoScalingVersion = "2011-01-01"

// Group is an Auto Scaling group.
type Group struct {
	Name string
	// Hook names its launch hook, if it has one.
	Hook string
	// HookLate holds the hook's action back until Instance.BeginLifecycleAction.
	HookLate bool
	// WarmState, such as "Warmed:Stopped", launches instances into a warm pool.
	WarmState string
	// Desired is the desired capacity; default: as many as have been launched.
	Desired int
}

// Lifecycle is where an instance stands with its group.
type Lifecycle struct {
	// Target is the state that it is heading for.
	Target string
	// Waiting is whether the launch hook waits for it.
	Waiting bool
	// Results has CONTINUE or ABANDON for each action that was completed.
	Results    []string
	Heartbeats int
	Unhealthy  bool
}

func (g *Group) firstLifecycle() Lifecycle {
	return Lifecycle{Target: cmp.Or(g.WarmState, "InService"), Waiting: g.Hook != "" && !g.HookLate}
}

// Lifecycle returns the instance's present state in its group.
func (i *Instance) Lifecycle() Lifecycle {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	state := i.lifecycle
	state.Results = slices.Clone(state.Results)
	return state
}

// BeginLifecycleAction makes the launch hook wait for the instance on its way into
// service: late, or for the second time as it leaves a warm pool.
func (i *Instance) BeginLifecycleAction() {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	i.lifecycle.Target, i.lifecycle.Waiting = "InService", true
}

// ReturnToPool scales in a group that reuses its instances. state is as Group.WarmState.
func (i *Instance) ReturnToPool(state string) {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	i.lifecycle.Target = state
}

func (c *Cloud) routeAutoScaling(r *request) (operation, bool) {
	action := r.params.Get("Action")
	perform := map[string]func(*request) reply{
		"CompleteLifecycleAction":        c.actOnHook,
		"RecordLifecycleActionHeartbeat": c.actOnHook,
		"SetInstanceHealth":              c.setInstanceHealth,
		"DescribeAutoScalingInstances":   c.describeAutoScalingInstances,
		"DescribeAutoScalingGroups":      c.describeAutoScalingGroups,
	}[action]
	return operation{service: AutoScaling, action: action, refuse: r.queryError, run: func() reply {
		resource := "*"
		if member := c.member(r.params.Get("InstanceId")); member != nil {
			resource = c.arn("autoscaling", c.region, "autoScalingGroup:"+newUUID()+":autoScalingGroupName/"+member.config.Group.Name)
		}
		if refused := c.authorize(r, AutoScaling, action, resource); refused != nil {
			return r.queryError(refused)
		}
		return perform(r)
	}}, perform != nil && r.params.Get("Version") == autoScalingVersion
}

func (c *Cloud) member(id string) *Instance {
	if instance := c.instances[id]; instance != nil && instance.config.Group != nil {
		return instance
	}
	return nil
}

func (c *Cloud) actOnHook(r *request) reply {
	id, result := r.params.Get("InstanceId"), r.params.Get("LifecycleActionResult")
	member := c.member(id)
	switch {
	case member == nil || member.config.Group.Name != r.params.Get("AutoScalingGroupName"):
		return r.queryError(invalid("AutoScalingGroup name not found - %s", r.params.Get("AutoScalingGroupName")))
	case !member.lifecycle.Waiting || member.config.Group.Hook != r.params.Get("LifecycleHookName"):
		return r.queryError(invalid("No active Lifecycle Action found with instance ID %s", id))
	case r.params.Get("Action") == "RecordLifecycleActionHeartbeat":
		member.lifecycle.Heartbeats++
	case result != "CONTINUE" && result != "ABANDON":
		return r.queryError(invalid("The Lifecycle Action Result must be CONTINUE or ABANDON"))
	default:
		member.lifecycle.Waiting, member.lifecycle.Results = false, append(member.lifecycle.Results, result)
	}
	return r.queryDone(autoScalingNamespace)
}

const autoScalingNamespace = "http://autoscaling.amazonaws.com/doc/" + autoScalingVersion + "/"

func (c *Cloud) setInstanceHealth(r *request) reply {
	member := c.member(r.params.Get("InstanceId"))
	if member == nil {
		return r.queryError(invalid("Instance Id not found - No managed instance found for instance ID: %s", r.params.Get("InstanceId")))
	}
	// A new instance is in its grace period, which is respected by default.
	member.lifecycle.Unhealthy = r.params.Get("HealthStatus") == "Unhealthy" && r.params.Get("ShouldRespectGracePeriod") == "false"
	return r.queryDone(autoScalingNamespace)
}

func (c *Cloud) describeAutoScalingInstances(r *request) reply {
	type described struct {
		InstanceID           string `xml:"InstanceId"`
		AutoScalingGroupName string
		LifecycleState       string
	}
	var response struct {
		XMLName   xml.Name    `xml:"DescribeAutoScalingInstancesResponse"`
		Instances []described `xml:"DescribeAutoScalingInstancesResult>AutoScalingInstances>member"`
	}
	if member := c.member(r.params.Get("InstanceIds.member.1")); member != nil {
		response.Instances = []described{{member.ID(), member.config.Group.Name, member.lifecycleState()}}
	}
	return xmlReply(http.StatusOK, "", response)
}

// describeAutoScalingGroups knows a group by its instances, and so knows no empty one.
func (c *Cloud) describeAutoScalingGroups(r *request) reply {
	type template struct {
		ID      string `xml:"LaunchTemplateId"`
		Version string
	}
	type member struct {
		InstanceID                                     string `xml:"InstanceId"`
		InstanceType, AvailabilityZone, LifecycleState string
		LaunchTemplate                                 *template
	}
	type described struct {
		AutoScalingGroupName string
		DesiredCapacity      int
		Instances            []member `xml:"Instances>member"`
	}
	var response struct {
		XMLName xml.Name    `xml:"DescribeAutoScalingGroupsResponse"`
		Groups  []described `xml:"DescribeAutoScalingGroupsResult>AutoScalingGroups>member"`
	}
	group := described{AutoScalingGroupName: r.params.Get("AutoScalingGroupNames.member.1")}
	for _, id := range slices.Sorted(maps.Keys(c.instances)) {
		instance := c.member(id)
		if instance == nil || instance.config.Group.Name != group.AutoScalingGroupName {
			continue
		}
		config := instance.config
		if state := instance.lifecycleState(); !strings.HasPrefix(state, "Warmed:") {
			listed := member{InstanceID: id, InstanceType: config.Type, AvailabilityZone: config.Zone, LifecycleState: state}
			if config.LaunchTemplate != "" {
				listed.LaunchTemplate = &template{config.LaunchTemplate, cmp.Or(config.LaunchTemplateVersion, "1")}
			}
			group.Instances = append(group.Instances, listed)
		}
		group.DesiredCapacity = cmp.Or(config.Group.Desired, len(group.Instances))
		response.Groups = []described{group}
	}
	return xmlReply(http.StatusOK, "", response)
}

func (i *Instance) lifecycleState() string {
	switch {
	case i.lifecycle.Waiting && i.lifecycle.Target != "InService":
		return "Warmed:Pending:Wait"
	case i.lifecycle.Waiting:
		return "Pending:Wait"
	case len(i.lifecycle.Results) == 0 && i.config.Group.Hook != "":
		return "Pending"
	case slices.Contains(i.lifecycle.Results, "ABANDON"):
		return "Terminating"
	}
	return i.lifecycle.Target
}
