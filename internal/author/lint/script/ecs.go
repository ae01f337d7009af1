package script

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/rule"
)

// ecsUnit runs the ECS agent. AWS's package orders it after cloud-final.service.
const ecsUnit = "ecs.service"

// ecsFollowsCloudInit is false where the user data replaces the unit, or edits that order out of it.
func (c *checker) ecsFollowsCloudInit(units map[string]string) bool {
	return !strings.Contains(units[ecsUnit], "ExecStart=") && !c.mentionedAnywhere("cloud-final", "system/"+ecsUnit+"\n", "system/"+ecsUnit+" ")
}

// checkWaitForECS reports whether a command waits for the ECS agent. polled says that it is repeated until it succeeds.
func (c *checker) checkWaitForECS(cmd command, units map[string]string, polled bool) bool {
	names := cmd.has("ecs", ecsUnit)
	starts := names && (startsUnits(cmd) || cmd.is("service") && cmd.has("start", "restart"))
	probes := names && cmd.is("systemctl") && cmd.has("is-active") || cmd.is("curl", "wget") && slices.ContainsFunc(cmd.args, func(arg string) bool {
		return strings.Contains(arg, "localhost:51678") || strings.Contains(arg, "127.0.0.1:51678")
	})
	around := c.commands.surest[cmd.at]
	if starts && (around.inBackground || cmd.has("--job-mode=ignore-dependencies", "ignore-dependencies")) {
		return true
	}
	if !starts && (!probes || !polled) || !c.ecsFollowsCloudInit(units) {
		return false
	}
	r, hint := rule.WaitsForCloudInit, "add --no-block to systemctl, or leave it out: an ECS-optimized image starts the agent by itself"
	if probes {
		hint = "move it to a step, which runs after cloud-init"
	}
	// The start may have a limit, or be only for an agent that is running. A probe may be of one that Docker runs.
	if around.guarded || starts && c.mentions("timeout ", "is-active") || probes && c.mentionedAnywhere("amazon-ecs-agent") {
		r = r.AsWarning()
	}
	c.report(r, cmd.at, hint, "%s starts only after cloud-init, which is waiting for this script", ecsUnit)
	return true
}
