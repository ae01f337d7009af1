package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// BootstrapPath is the script that joins an Amazon Linux 2 node.
const BootstrapPath = "/etc/eks/bootstrap.sh"

// nodeWalk goes through a script in order, leaving out what runs in the background.
type nodeWalk struct {
	*checker
	detached       map[string]bool
	startedKubelet bool
	// ownNames are the variables that hold the name of this instance.
	ownNames map[string]bool
}

// surroundings is what encloses a command.
type surroundings struct {
	conditional, looped bool
	poll                poll
}

func (c *checker) checkNode(file *syntax.File) {
	if c.BeforeJoin || strings.Contains(c.text, BootstrapPath) || strings.Contains(c.text, "nodeadm") {
		(&nodeWalk{checker: c, detached: detachedIn(file), ownNames: map[string]bool{"HOSTNAME": true}}).walk(file, surroundings{})
	}
}

func (w *nodeWalk) walk(root syntax.Node, around surroundings) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == root {
			return true
		}
		inner := around
		switch node := node.(type) {
		case *syntax.Stmt:
			return !node.Background
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				w.ownNames[node.Name.Value] = w.namesThisNode(node.Value)
			}
			return true
		case *syntax.CallExpr:
			w.checkCall(node, around)
			return true
		case *syntax.FuncDecl:
			if node.Name != nil && w.detached[node.Name.Value] {
				return false
			}
			inner.conditional = true
		case *syntax.IfClause, *syntax.CaseClause:
			inner.conditional = true
		case *syntax.BinaryCmd:
			inner.conditional = around.conditional || node.Op == syntax.AndStmt || node.Op == syntax.OrStmt
		case *syntax.WhileClause, *syntax.ForClause:
			if endsOnFailure(node) {
				return true
			}
			inner.looped, inner.poll = true, pollOf(node)
		default:
			return true
		}
		w.walk(node, inner)
		return false
	})
}

// endsOnFailure is true of a loop that goes on only while a probe finds kubelet.
func endsOnFailure(node syntax.Node) bool {
	loop, isWhile := node.(*syntax.WhileClause)
	return isWhile && len(loop.Cond) == 1 && loop.Until == loop.Cond[0].Negated && probesKubelet(commandOf(loop.Cond[0].Cmd))
}

func probesKubelet(cmd command) bool {
	namesPort := slices.ContainsFunc(cmd.args, func(arg string) bool {
		return strings.Contains(arg, "localhost:10248") || strings.Contains(arg, "127.0.0.1:10248")
	})
	return cmd.is("systemctl") && cmd.has("is-active", "status") && cmd.has("kubelet", "kubelet.service") ||
		cmd.is("pgrep", "pidof") && cmd.has("kubelet") || cmd.is("curl", "wget") && namesPort
}

func asksAboutNodes(cmd command) bool {
	return cmd.is("kubectl") && cmd.has("get", "wait") && slices.ContainsFunc(cmd.args, func(arg string) bool {
		kind, _, _ := strings.Cut(arg, "/")
		return kind == "node" || kind == "nodes"
	})
}

// needsOwnNode reports a kubectl that fails unless this instance has joined.
func (w *nodeWalk) needsOwnNode(cmd command, call *syntax.CallExpr) bool {
	if !cmd.is("kubectl") || cmd.hasPrefix("--ignore-not-found") || !slices.ContainsFunc(call.Args, w.namesThisNode) {
		return false
	}
	aboutNode := cmd.has("node", "nodes", "no") || cmd.hasPrefix("node/", "nodes/")
	return cmd.has("cordon", "uncordon", "drain") || aboutNode && cmd.has("label", "annotate", "taint", "patch", "describe", "get", "wait")
}

// namesThisNode reports a word that is made from the instance's host name or id.
func (w *nodeWalk) namesThisNode(word *syntax.Word) bool {
	if text := shell.Text(word); strings.Contains(text, "=") && !strings.Contains(text, "hostname=") {
		return false // It is the value of a label.
	}
	for _, part := range shell.Pieces(word) {
		switch part := part.(type) {
		case *syntax.ParamExp:
			if w.ownNames[shell.PlainName(part)] {
				return true
			}
		case *syntax.CmdSubst:
			if len(part.Stmts) == 1 && printsOwnName(part.Stmts[0]) {
				return true
			}
		}
	}
	return false
}

func printsOwnName(statement *syntax.Stmt) bool {
	if pipeline, is := statement.Cmd.(*syntax.BinaryCmd); is {
		statement = pipeline.X
	}
	cmd := commandOf(statement.Cmd)
	return cmd.is("hostname") || cmd.is("uname") && cmd.has("-n") || cmd.is("ec2-metadata") && cmd.has("-h", "-i") ||
		slices.ContainsFunc(cmd.args, func(arg string) bool {
			return strings.HasSuffix(arg, "hostname") || strings.HasSuffix(arg, "instance-id")
		})
}

func (w *nodeWalk) checkCall(call *syntax.CallExpr, around surroundings) {
	const afterJoin = "move it to eks.after_join in a spec, or to a systemd unit of its own, started with --no-block; or use the check node_ready"
	cmd := commandOf(call)
	sent, signals := selfsignal.Read(cmd.words(), w.mentions(`UniqueId"`, `UniqueId\"`))
	switch {
	case cmd.is("bootstrap.sh", "bash", "sh", "source", ".") && slices.Contains(wordsIn(call), BootstrapPath):
		w.startedKubelet = true
		w.checkBootstrap(cmd, around)
	case cmd.is("nodeadm") && cmd.has("init"):
		w.startedKubelet = true
		w.report(rule.NodeadmInScript, cmd.at, "write a drop-in to /etc/eks/nodeadm.d/ instead", "an EKS image runs nodeadm init by itself, before and after the scripts")
	case cmd.is("systemctl") && cmd.has("start", "restart", "--now") && cmd.has("kubelet", "kubelet.service"):
		w.startedKubelet = true
	case !w.BeforeJoin || w.startedKubelet || cmd.detached || w.commands.surest[cmd.at].inBackground:
	case w.needsOwnNode(cmd, call):
		r := rule.WaitsForKubelet
		if around.conditional || w.commands.surest[cmd.at].guarded && !around.looped || around.looped && !around.poll.deciding[call] {
			r = r.AsWarning()
		}
		hint := afterJoin
		if cmd.has("label", "taint") {
			hint = "give it to kubelet as --node-labels or --register-with-taints, or in a spec under eks"
		}
		w.report(r, cmd.at, hint, "this node does not exist until kubelet starts, which is only after this script has ended")
	case probesKubelet(cmd) && around.poll.deciding[call]:
		w.report(rule.WaitsForKubelet, cmd.at, afterJoin, "this waits for kubelet, which starts only after this script has ended")
	case around.looped && (probesKubelet(cmd) || asksAboutNodes(cmd)), asksAboutNodes(cmd) && cmd.has("wait"):
		w.report(rule.WaitsForKubelet.AsWarning(), cmd.at, afterJoin, "this node's kubelet starts only after this script has ended, so waiting for it is in vain")
	case signals && sent.Outcome != selfsignal.Failure:
		w.report(rule.SignalBeforeJoin, cmd.at, "let the agent signal, with the check node_ready", "this signals before kubelet starts, whether or not the node goes on to join")
	}
}

func (w *nodeWalk) checkBootstrap(cmd command, around surroundings) {
	if w.BeforeJoin && !around.conditional {
		w.report(rule.AL2Bootstrap, cmd.at, "remove the call, and move its settings to the NodeConfig", "bootstrap.sh only fails on Amazon Linux 2023, where nodeadm joins the node")
	} else if image := w.Machine.Distribution; image != machine.AmazonLinux2 && image != machine.Ubuntu {
		w.report(rule.AL2Bootstrap.AsWarning(), cmd.at, "on Amazon Linux 2023, give a NodeConfig instead", "bootstrap.sh works only on Amazon Linux 2")
	}
	if i := slices.Index(cmd.args, "--kubelet-extra-args"); i >= 0 && i+1 < len(cmd.args) {
		w.findings = append(w.findings, nodeconfig.CheckFlags(cmd.args[i+1], w.locate(cmd.at))...)
	}
}
