package diff

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var typeNames = map[string]string{
	cfntemplate.Instance: "instance", cfntemplate.LaunchTemplate: "launch template", cfntemplate.LaunchConfiguration: "launch configuration",
	cfntemplate.Group: "group", cfntemplate.NodeGroup: "node group", cfntemplate.Fleet: "fleet", cfntemplate.SpotFleet: "Spot fleet",
	cfntemplate.BatchEnvironment: "compute environment", cfntemplate.PCSNodeGroup: "compute node group", cfntemplate.WaitCondition: "wait condition",
}

func effectOn(r *cfntemplate.Resource, update Update, summary, detail string) Effect {
	return Effect{printable.Line(r.ID), r.Type, typeNames[r.Type], update, summary, detail}
}

func ownEffect(owner *cfntemplate.Resource) Effect {
	switch {
	case owner.Type == cfntemplate.Instance:
		return effectOn(owner, Restart, "is stopped and started, and does not run its scripts again",
			"Boothooks, bootcmd and per-boot scripts do run. One whose root is an instance store is replaced.")
	case owner.Type == cfntemplate.LaunchTemplate:
		return effectOn(owner, NewVersion, "gets a new version", "")
	case len(cfntemplate.Find(owner.Node, "Properties", "LaunchConfigurationName")) > 0:
		return effectOn(owner, Replace, "is replaced", "That fails unless its LaunchConfigurationName changes too.")
	}
	return effectOn(owner, Replace, "is replaced", "")
}

// launcherEffects is about the running resources that launch with changed user data.
func (t *templates) launcherEffects(u *cfntemplate.UserData) (effects []Effect) {
	for _, launcher := range u.Launchers {
		if old := t.before.Resource(launcher.ID); old != nil && launcher != u.Owner {
			effect := launcherEffect(old, launcher, u.Owner.ID, !t.before.holds(u) || u.Owner.Type != cfntemplate.LaunchTemplate)
			if pool := t.after.WarmPool(launcher); pool != nil && effect.Update == Rolling {
				effect.Summary = "has its instances in service replaced in batches"
				effect.Detail += " The warm pool " + printable.Line(pool.ID) + " keeps the old user data, and serves it at the next scale-out."
			}
			if swapped, found := swapEffect(old, launcher); found {
				effect = swapped
			}
			effects = append(effects, effect)
		}
	}
	return effects
}

// launcherEffect takes replaced to mean that what it launches from is another resource, not another version.
func launcherEffect(old, r *cfntemplate.Resource, source string, replaced bool) Effect {
	version := r.Version(source)
	switch {
	case r.Opaque:
		return effectOn(r, Unknown, "may be updated", "A macro gives its settings.")
	case len(r.Sources) == 1 && r.Sources[0].Is(cfntemplate.Instance):
		return effectOn(r, Unknown, "is updated only if the instance that it copies is replaced", "")
	case replaced || isLatest(version) || !version.Equal(old.Version(source)):
	case cfntemplate.IsPinned(version):
		return effectOn(r, None, "stays on the version that it has", "To follow the launch template, give Version as its LatestVersionNumber.")
	default:
		return effectOn(r, Unknown, "is updated only if its Version changes", "That is decided at deploy time.")
	}
	switch r.Type {
	case cfntemplate.Instance:
		return effectOn(r, Replace, "is replaced", "The new instance runs the new user data.")
	case cfntemplate.NodeGroup:
		return effectOn(r, Rolling, "has its nodes drained and replaced by EKS", "")
	case cfntemplate.Fleet, cfntemplate.SpotFleet:
		return effectOn(r, Replace, "is replaced, and its instances with it", "A fleet does not wait for signals, so a broken boot is not rolled back.")
	case cfntemplate.BatchEnvironment:
		return effectOn(r, Replace, "has its instances replaced", "The environment itself is replaced too, unless ReplaceComputeEnvironment is false.")
	case cfntemplate.PCSNodeGroup:
		return effectOn(r, Rolling, "has its nodes drained and replaced by PCS", "")
	}
	return groupEffect(r)
}

func isLatest(version *yamlx.Node) bool {
	return version != nil && strings.Contains(string(version.JSON()), "LatestVersionNumber")
}

func groupEffect(r *cfntemplate.Resource) Effect {
	policy := r.Get("UpdatePolicy")
	replacing := policy.Get("AutoScalingReplacingUpdate")
	willReplace, rolling, refresh := replacing.Get("WillReplace"), policy.Get("AutoScalingRollingUpdate"), policy.Get("AutoScalingInstanceRefresh")
	waits := func(kind cfntemplate.WaitKind) string {
		switch i := slices.IndexFunc(r.Waits(), func(w cfntemplate.Wait) bool { return w.Kind == kind }); {
		case i < 0:
			return "It does not wait for signals, so a broken boot is not rolled back."
		case r.Waits()[i].Optional:
			return "Whether it waits for signals is decided at deploy time."
		}
		return "It waits for signals, and rolls back on a failure."
	}
	switch {
	case slices.ContainsFunc([]*yamlx.Node{policy, replacing, willReplace}, cfntemplate.IsFunction), !cfntemplate.IsTrue(willReplace) && (cfntemplate.IsFunction(rolling) || cfntemplate.IsFunction(refresh)):
		return effectOn(r, Unknown, "may have its instances replaced", "Its UpdatePolicy is decided at deploy time.")
	case cfntemplate.IsTrue(willReplace):
		return effectOn(r, Replace, "is replaced by a new group", waits(cfntemplate.OnCreation))
	case rolling != nil:
		return effectOn(r, Rolling, "has its instances replaced in batches", waits(cfntemplate.OnRollingUpdate))
	case refresh != nil:
		return effectOn(r, Refresh, "has its instances replaced by a refresh", "A refresh waits for a launch hook, and not for signals.")
	}
	return effectOn(r, None, "keeps its running instances", "No UpdatePolicy replaces them, so only later launches get the new user data.")
}
