package script

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// setting is what surrounds a command.
type setting struct {
	units    map[string]string
	detached map[string]bool
	waited   bool
	loops    int
	poll     poll
	// untilSuccess says that the poll goes on while its condition fails.
	untilSuccess bool
}

// visit looks at each command, knowing whether the script waits for it.
func (c *checker) visit(root syntax.Node, s setting) {
	syntax.Walk(root, func(node syntax.Node) bool {
		statement, isStatement := node.(*syntax.Stmt)
		function, isFunction := node.(*syntax.FuncDecl)
		inner := s
		switch {
		case node == root:
		case isStatement && statement.Background, isFunction && function.Name != nil && s.detached[function.Name.Value]:
			inner.waited = false
			c.visit(node, inner)
			return false
		case isLoop(node):
			if inner.loops++; inner.loops <= maxPolls {
				if found := pollOf(node); found.deciding != nil {
					inner.poll, inner.untilSuccess = found, awaitsSuccess(node)
				}
			}
			c.visit(node, inner)
			return false
		}
		cmd := commandOf(node)
		if test, isTest := node.(*syntax.TestClause); isTest {
			cmd = command{name: "test", args: wordsIn(test), at: test.Pos()}
		}
		if s.waited && !cmd.detached && c.underCloudInit() {
			if !c.checkWaitForECS(cmd, s.units, s.untilSuccess && s.poll.deciding[node]) {
				c.checkWait(cmd, s.units, s.poll, node)
			}
		}
		if !cmd.detached { // It may be set for later.
			c.checkReboot(cmd)
		}
		c.checkPackages(cmd, s.loops > 0)
		c.checkInline(cmd, s)
		return true
	})
}

func awaitsSuccess(node syntax.Node) bool {
	loop, isWhile := node.(*syntax.WhileClause)
	return isWhile && len(loop.Cond) == 1 && loop.Until != loop.Cond[0].Negated
}

// unitsIn adds the units that here-documents write to those known.
func (c *checker) unitsIn(file *syntax.File) map[string]string {
	units := map[string]string{}
	maps.Copy(units, c.Units)
	for node := range syntax.Preorder(file) {
		statement, isStatement := node.(*syntax.Stmt)
		if !isStatement || len(statement.Redirs) == 0 {
			continue
		}
		cmd, document := commandOf(statement.Cmd), ""
		for _, redirect := range statement.Redirs {
			if cmd.args = append(cmd.args, shell.Text(redirect.Word)); redirect.Hdoc != nil {
				document = shell.Text(redirect.Hdoc)
			}
		}
		for _, target := range cmd.args {
			if strings.Contains(target, "/systemd/system/") {
				units[path.Base(target)] += document
			}
		}
	}
	return units
}

func (c *checker) checkWait(cmd command, units map[string]string, loop poll, node syntax.Node) {
	const asStep = "move it to a step, which runs after cloud-init"
	mentionsEnd := slices.ContainsFunc(cmd.args, func(arg string) bool {
		return strings.HasSuffix(arg, "/boot-finished") || strings.Contains(arg, "cloud") && strings.HasSuffix(arg, "/result.json")
	})
	switch {
	case cmd.is("cloud-init", "liftoff") && cmd.has("status") && cmd.has("--wait", "-w") && !cmd.has("--from"),
		cmd.is("systemctl") && cmd.has("is-system-running") && cmd.has("--wait"),
		cmd.is("cloud-init") && cmd.has("status") && loop.awaitsDone && loop.deciding[node],
		cmd.is("[", "test") && mentionsEnd && loop.deciding[node]:
		c.report(rule.WaitsForCloudInit, cmd.at, asStep, "this waits for cloud-init, which is waiting for this script")
	case startsUnits(cmd):
		for _, name := range cmd.args {
			if strings.HasPrefix(name, "-") || slices.Contains([]string{"start", "restart", "reload-or-restart", "enable"}, name) {
				continue
			}
			if !strings.Contains(name, ".") {
				name += ".service"
			}
			if followsCloudInit(name, units, map[string]bool{}) {
				c.report(rule.WaitsForCloudInit, cmd.at, "add --no-block, or "+asStep, "%s starts only after cloud-init, which is waiting for this script", strings.ReplaceAll(name, ref.Unknown, "$"))
			} else if early := c.Kind == Boothook || c.Kind == Bootcmd; early && !strings.HasPrefix(name, "systemd-") && !strings.Contains(units[name], "DefaultDependencies=no") {
				c.report(rule.EarlyUnitStart, cmd.at, "add --no-block, or start it from a script", "%s may be unable to start this early, and then this hangs", strings.ReplaceAll(name, ref.Unknown, "$"))
			}
		}
	}
}

// startsUnits reports a command that waits until the units that it names have started.
func startsUnits(cmd command) bool {
	return cmd.is("systemctl") && !cmd.has("--no-block") && cmd.has("start", "restart", "reload-or-restart", "--now") && !cmd.has("disable", "mask")
}

func followsCloudInit(unit string, units map[string]string, seen map[string]bool) bool {
	if unit == "cloud-final.service" || unit == "cloud-init.target" || unit == "nodeadm-run.service" {
		return true
	}
	if seen[unit] {
		return false
	}
	seen[unit] = true
	for line := range strings.Lines(units[unit]) {
		after, orders := strings.CutPrefix(strings.TrimSpace(line), "After=")
		if orders && slices.ContainsFunc(strings.Fields(after), func(earlier string) bool { return followsCloudInit(earlier, units, seen) }) {
			return true
		}
	}
	return false
}

func takesMachineDown(cmd command) bool {
	delayed := slices.ContainsFunc(cmd.args, func(arg string) bool { return arg != "+0" && (strings.ContainsAny(arg, "+:123456789") || ref.In(arg)) })
	return cmd.is("reboot", "poweroff", "halt") || cmd.is("systemctl") && cmd.has("reboot", "poweroff", "halt", "kexec") ||
		cmd.is("shutdown") && cmd.has("now", "+0", "0") && (!delayed || cmd.has("now")) || cmd.is("init", "telinit") && cmd.has("0", "6")
}

func (c *checker) checkReboot(cmd command) {
	if takesMachineDown(cmd) {
		c.report(rule.RebootInScript, cmd.at, "use power_state in cloud-config, or a step with reboot: true", "this takes the machine down in mid-boot, and the boot does not resume")
	}
}
