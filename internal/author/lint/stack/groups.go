package stack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const launching = "autoscaling:EC2_INSTANCE_LAUNCHING"

// hook is a lifecycle hook, in a group's own list or in a resource of its own.
type hook struct {
	owner    *cfntemplate.Resource
	settings *yamlx.Node
	// name is empty if CloudFormation makes one up.
	name string
}

// hooksOf gives a group's hooks. complete is false if the template may have more, or other names.
func (c *checker) hooksOf(group *cfntemplate.Resource) (hooks []hook, complete bool) {
	complete = len(c.template.Gaps) == 0
	add := func(owner *cfntemplate.Resource, settings *yamlx.Node) {
		h := hook{owner: owner, settings: settings}
		if name := settings.Get("LifecycleHookName"); name != nil {
			values := c.evaluator.Text(owner, name)
			h.name, complete = string(values[0].Data), complete && len(values) == 1 && values[0].Gap == nil && !values[0].IsOpen()
		}
		hooks, complete = append(hooks, h), complete && !cfntemplate.IsFunction(settings)
	}
	for _, settings := range cfntemplate.Find(group.Node, "Properties", "LifecycleHookSpecificationList", "*") {
		add(group, settings)
	}
	for _, r := range c.byType["AWS::AutoScaling::LifecycleHook"] {
		// One that names its group in some other way may be this group's.
		if named := c.template.Resource(cfntemplate.Referent(r.Get("Properties", "AutoScalingGroupName"))); named == group || !named.Is(cfntemplate.Group) {
			add(r, r.Get("Properties"))
		}
	}
	return hooks, complete
}

func (c *checker) checkHook(d deployment, launcher *cfntemplate.Resource) {
	name, at := d.plan.Signal.LifecycleHook.Text, d.keyAt("signal.lifecycle_hook")
	if name != "" && launcher.Is(cfntemplate.Instance) && len(launcher.Users) == 0 {
		c.report(rule.UnknownHook, at, "remove lifecycle_hook", "%s is in no Auto Scaling group, so it has no hook %q", launcher.ID, name)
	}
	if name == "" || !launcher.Is(cfntemplate.Group) {
		return
	}
	hooks, complete := c.hooksOf(launcher)
	if i := slices.IndexFunc(hooks, func(h hook) bool { return h.name == name }); i >= 0 {
		c.checkNamedHook(d, launcher, hooks[i])
		return
	}
	if !complete || ref.In(name) && len(hooks) > 0 {
		return
	}
	hint := "add it to the group's LifecycleHookSpecificationList, with LifecycleTransition: " + launching
	var names []string
	for _, h := range hooks {
		names = append(names, h.name)
	}
	if meant := wording.Closest(name, names); meant != "" {
		hint = fmt.Sprintf("did you mean %q?", meant)
	}
	c.report(rule.UnknownHook, at, hint, "the template gives %s no lifecycle hook named %q", launcher.ID, name)
}

func (c *checker) checkNamedHook(d deployment, group *cfntemplate.Resource, h hook) {
	if transition := h.settings.Get("LifecycleTransition"); strings.HasSuffix(cfntemplate.Literal(transition), "TERMINATING") {
		c.report(rule.UnknownHook, transition.At, "name a hook whose LifecycleTransition is "+launching, "%q holds instances that terminate, and the agent completes a launch hook", h.name)
		return
	}
	if h.owner != group {
		c.report(rule.CreatedAfterBoot, h.owner.At, "move it into the LifecycleHookSpecificationList of "+group.ID,
			"%s is created after %s, so the group's first instances have no hook", h.owner.ID, group.ID)
	}
	timeout := h.settings.Get("HeartbeatTimeout")
	if timeout == nil {
		return
	}
	const mostHeartbeats = 100
	text, _ := c.defaults.Known(h.owner, timeout)
	heartbeat, _ := cfntemplate.ParseTimeout(text)
	if deadline := cmp.Or(time.Duration(d.plan.Signal.Timeout), plan.DefaultTimeout); heartbeat > 0 && heartbeat <= deadline/mostHeartbeats {
		c.report(rule.DeadlineOutlastsWait, timeout.At, fmt.Sprintf("set HeartbeatTimeout: %d or more, or lower signal.timeout in the spec", int((deadline+cfntemplate.Headroom).Seconds())/mostHeartbeats+1),
			"heartbeats hold the hook %q for at most %s, which is %d times its timeout, and the agent's deadline is %s", h.name, plan.Duration(mostHeartbeats*heartbeat), mostHeartbeats, plan.Duration(deadline))
	}
}

func (c *checker) checkWarmPool(group *cfntemplate.Resource) {
	rolling := cfntemplate.Find(group.Node, "UpdatePolicy", "AutoScalingRollingUpdate")
	replacing := cfntemplate.Find(group.Node, "UpdatePolicy", "AutoScalingReplacingUpdate", "WillReplace")
	if len(rolling) == 0 || slices.ContainsFunc(replacing, func(n *yamlx.Node) bool { return cfntemplate.IsTrue(n) || cfntemplate.IsFunction(n) }) {
		return
	}
	if pool := c.template.WarmPool(group); pool != nil {
		c.report(rule.WarmPoolNotUpdated, pool.At, "give "+group.ID+" the UpdatePolicy AutoScalingReplacingUpdate: {WillReplace: true}",
			"a rolling update of %s leaves the instances of %s on the old user data, and may wait in vain for a signal from one", group.ID, pool.ID)
	}
}

// checkMetadataTags knows that EC2 launches no instance with a tag that the metadata service cannot serve.
func (c *checker) checkMetadataTags(launcher *cfntemplate.Resource) {
	options, _ := launcher.Setting("MetadataOptions", "InstanceMetadataTags")
	i := slices.IndexFunc(options, func(n *yamlx.Node) bool { return cfntemplate.Literal(n) == "enabled" })
	if i < 0 {
		return
	}
	const hint = "disable InstanceMetadataTags, and give the role ec2:DescribeTags if the instance reads its tags"
	if launcher.Is(cfntemplate.NodeGroup) {
		c.report(rule.TagNotInMetadata, options[i].At, hint, "EKS gives the nodes of %s the tag kubernetes.io/cluster/NAME, and with InstanceMetadataTags EC2 refuses a key with a slash", launcher.ID)
		return
	}
	for _, key := range instanceTagKeys(launcher) {
		if text := c.evaluator.Text(launcher, key)[0].Data; strings.ContainsAny(string(text), "/ ") {
			c.report(rule.TagNotInMetadata, key.At, hint, "%s has InstanceMetadataTags enabled, and EC2 then refuses to launch an instance with the tag %q", launcher.ID, text)
		}
	}
}

func instanceTagKeys(launcher *cfntemplate.Resource) (keys []*yamlx.Node) {
	for _, tag := range cfntemplate.Find(launcher.Node, "Properties", "Tags", "*") {
		if launcher.Is(cfntemplate.Instance) || cfntemplate.IsTrue(tag.Get("PropagateAtLaunch")) {
			keys = append(keys, cfntemplate.Find(tag, "Key")...)
		}
	}
	for _, source := range launcher.Sources {
		for _, tags := range cfntemplate.Find(source.Node, "Properties", "LaunchTemplateData", "TagSpecifications", "*") {
			if cfntemplate.Literal(tags.Get("ResourceType")) == "instance" {
				keys = append(keys, cfntemplate.Find(tags, "Tags", "*", "Key")...)
			}
		}
	}
	return keys
}
