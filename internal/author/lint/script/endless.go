package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// endlessness is how sure it is that a command runs until it is stopped.
type endlessness int

const (
	ends endlessness = iota
	likelyEndless
	endless
)

func endlessIf(holds bool, how endlessness) endlessness {
	if holds {
		return how
	}
	return ends
}

func (c *checker) checkEndless(run *commandRun) {
	const hint = "run it as a systemd unit, or start it with systemd-run"
	outcome := "so what runs this script waits for ever"
	if c.underCloudInit() {
		outcome = "so cloud-init never finishes"
	}
	for i, call := range run.calls {
		how := endlessnessOf(call.command)
		if i > 0 && call.is("sleep") && takesMachineDown(run.calls[i-1].command) {
			continue // It keeps the rest from running while the machine goes down.
		}
		if how == ends || call.unawaited {
			continue
		}
		// As the last command it does serve, and may be all that its author wants. A step has a timeout.
		r, blocks := rule.NeverEnds, i < len(run.calls)-1 || c.Planned
		if how != endless || call.guarded || call.tolerated || !blocks || !c.underCloudInit() || c.mentions("kill") {
			r = r.AsWarning()
		}
		if how == endless {
			c.report(r, call.at, hint, "%s runs until it is stopped, %s", call.shown(), outcome)
		} else {
			c.report(r, call.at, hint, "%s seems to start a server in the foreground, %s", call.shown(), outcome)
		}
	}
	for _, loop := range run.loops {
		if hasNoWayOut(loop, run) {
			c.report(rule.NeverEnds.AsWarning(), loop.Pos(), hint, "this loop has no end, %s", outcome)
		}
	}
}

// hasNoWayOut reports a while true that holds nothing that may leave it.
func hasNoWayOut(loop *syntax.WhileClause, run *commandRun) bool {
	if loop.Until || len(loop.Cond) != 1 || loop.Cond[0].Negated || !commandOf(loop.Cond[0].Cmd).is("true", ":") {
		return false
	}
	wayOut := false
	syntax.Walk(loop, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.WhileClause: // Reading inner loops for each outer one would take quadratic time.
			wayOut = wayOut || node != loop
		case *syntax.CallExpr:
			cmd := commandOf(node)
			wayOut = wayOut || len(node.Args) > 0 && (cmd.name == "" || ref.In(cmd.name)) || run.functions[cmd.name] != nil ||
				cmd.is("break", "exit", "return", "exec", "eval", "source", ".", "kill", "reboot", "shutdown", "poweroff", "halt")
		}
		return !wayOut
	})
	return !wayOut
}

func endlessnessOf(cmd command) endlessness {
	if cmd.has("--help", "--version", "--daemon", "--daemonize", "--detach") {
		return ends
	}
	operands := append(cmd.operands(), "", "")
	first, second := operands[0], operands[1]
	switch name := strings.TrimRight(cmd.name, "0123456789."); name {
	case "python":
		return endlessnessOfPython(cmd)
	case "sleep":
		return endlessIf(cmd.has("infinity", "inf"), endless)
	case "tail":
		return endlessIf((cmd.hasLetter("fF") || cmd.hasPrefix("--follow")) && first != "" && !cmd.hasPrefix("--pid"), endless)
	case "journalctl":
		return endlessIf(cmd.has("-f", "-fu", "-ef", "-xef", "--follow"), endless)
	case "nginx":
		return endlessIf(cmd.hasPrefix("daemon off") && !cmd.hasLetter("tTs"), endless)
	case "httpd", "apache", "apachectl", "apache2ctl":
		return endlessIf(cmd.has("-DFOREGROUND", "FOREGROUND") && !cmd.has("-t", "-S", "-M", "configtest"), endless)
	case "php":
		return endlessIf(cmd.has("-S") || first == "artisan" && second == "serve", endless)
	case "uvicorn", "hypercorn", "daphne", "waitress-serve":
		return endlessIf(first != "", endless)
	case "gunicorn": // Its configuration file may make it a daemon.
		return endlessIf(first != "" && !cmd.hasLetter("Dc") && !cmd.hasPrefix("--config", "--check-config", "--print-config"), likelyEndless)
	case "flask", "streamlit", "caddy":
		return endlessIf(first == "run", endless)
	case "jupyter":
		return endlessIf(slices.Contains([]string{"lab", "notebook", "server"}, first) && !cmd.hasPrefix("--generate") &&
			(second == "" || cmd.hasPrefix("--ip", "--port")), likelyEndless)
	case "ollama", "mkdocs":
		return endlessIf(first == "serve", likelyEndless)
	case "dockerd", "pm2-runtime", "http-server", "nodemon":
		return endlessIf(!cmd.has("-v", "-h", "--validate"), likelyEndless)
	case "npm", "yarn", "pnpm":
		return endlessIf(first == "start" || first == "run" && slices.Contains([]string{"start", "dev", "serve"}, second), likelyEndless)
	case "node":
		return endlessIf(!cmd.has("-c", "--check") && slices.Contains([]string{"server.js", "app.js"}, path.Base(first)), likelyEndless)
	case "java":
		return endlessIf(cmd.hasPrefix("--server.port", "-Dserver.port", "--httpPort"), likelyEndless)
	case "docker", "podman", "docker-compose":
		return endlessnessOfContainer(cmd)
	}
	return ends
}

func endlessnessOfPython(cmd command) endlessness {
	i := slices.IndexFunc(cmd.args, func(arg string) bool { return arg != "-u" && arg != "-B" && arg != "-m" })
	switch {
	case i < 0:
		return ends
	case i > 0 && cmd.args[i-1] == "-m" && !strings.HasPrefix(cmd.args[i], "python"):
		module := command{name: cmd.args[i], args: cmd.args[i+1:]}
		return max(endlessIf(module.is("http.server", "SimpleHTTPServer") && !module.has("-h"), endless), endlessnessOf(module))
	}
	return endlessIf(path.Base(cmd.args[i]) == "manage.py" && cmd.has("runserver"), endless)
}

// endlessnessOfContainer takes a container for a server only if it has a port or a restart policy.
func endlessnessOfContainer(cmd command) endlessness {
	hidden := slices.ContainsFunc(cmd.args, func(arg string) bool { return ref.Starts(arg) && !strings.ContainsAny(arg, ":/") })
	if hidden || cmd.hasPrefix("--detach") || slices.ContainsFunc(cmd.args, func(arg string) bool { return shell.HasLetter(arg, "d") }) {
		return ends
	}
	if cmd.is("docker-compose") || cmd.has("compose") {
		return endlessIf(cmd.has("up") && !cmd.hasPrefix("--wait", "--no-start", "--abort-on", "--exit-code-from", "--dry-run"), likelyEndless)
	}
	published := slices.Index(cmd.args, "-p")
	hasPort := published >= 0 && published+1 < len(cmd.args) && strings.Contains(cmd.args[published+1], ":") || cmd.hasPrefix("--publish")
	return endlessIf(cmd.has("run") && (hasPort || cmd.has("--restart=always", "--restart=unless-stopped", "unless-stopped")), likelyEndless)
}
