package script

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// checkSwitchOfUser passes over a switch to root, which does nothing and needs to do nothing.
func (c *checker) checkSwitchOfUser(call invocation) {
	if call.fed || call.unawaited {
		return
	}
	user := userOfIdleShell(call)
	if user == "" || user == "root" {
		return
	}
	if ref.In(user) {
		user = "USER"
	}
	c.report(rule.SuWithoutCommand, call.at, "give it the commands, as in su - "+user+" -c '...', or in a here-document",
		"this starts a shell that ends at once, so the lines after it do not run as that user")
}

// userOfIdleShell is the user for whom a command starts a shell with nothing to run, or else "".
func userOfIdleShell(call invocation) string {
	switch {
	case call.is("su", "runuser"):
		if call.hasLetter("cu") || call.hasPrefix("--command", "--session-command", "--user") {
			return ""
		}
		var operands []string
		for args := call.args; len(args) > 0; args = args[1:] {
			if slices.Contains([]string{"-s", "--shell", "-g", "--group", "-G", "-w"}, args[0]) && len(args) > 1 {
				args = args[1:]
			} else if !strings.HasPrefix(args[0], "-") {
				operands = append(operands, args[0])
			}
		}
		last, splits := shell.Parameter(call.node.Args[len(call.node.Args)-1])
		if len(operands) == 1 && shell.PlainName(last) != "@" && (!splits || call.has("-", "-l")) {
			return operands[0]
		}
	case call.is("sudo") && (call.hasLetter("is") || call.has("--login", "--shell")):
		return sudoUser(call.args)
	case call.is("bash", "sh", "zsh") && !slices.ContainsFunc(call.args, func(arg string) bool { return arg != "-l" && arg != "--login" && arg != "-i" }):
		if wrappers := call.wrappers(); len(wrappers) > 0 && path.Base(wrappers[0]) == "sudo" {
			return sudoUser(wrappers[1:])
		}
	}
	return ""
}

func sudoUser(args []string) string {
	args = shell.SplitClusters(args, "u")
	for i, arg := range args {
		if user, named := strings.CutPrefix(arg, "--user="); named {
			return user
		} else if (arg == "-u" || arg == "--user") && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}
