package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// secrets knows which variables hold one, and which functions print one.
type secrets struct {
	variables, functions map[string]bool
	// reported has the variables whose value has been seen to be printed.
	reported map[string]bool
}

func newSecrets() secrets {
	return secrets{variables: map[string]bool{}, functions: map[string]bool{}, reported: map[string]bool{}}
}

// publicField matches a query or a filter that picks something other than the secret.
var publicField = lazyregexp.New(`(?i)(?:^|\.)(?:ARN|Name|Version\w*|Type|\w+Date|Expiration|proxyEndpoint|username|host|port|dbname|engine)$`)

// fetches reports a command that prints a secret.
func (s secrets) fetches(cmd command) bool {
	switch {
	case cmd.is("aws"):
		if i := slices.Index(cmd.args, "--query"); i >= 0 && i+1 < len(cmd.args) && publicField().MatchString(cmd.args[i+1]) {
			return false
		}
		return cmd.has("ssm") && cmd.has("--with-decryption") || cmd.has("kms") && cmd.has("decrypt") || cmd.has("sts") && cmd.has("assume-role", "get-session-token") ||
			cmd.has("get-secret-value", "batch-get-secret-value", "get-random-password", "get-login-password", "get-login", "get-authorization-token", "generate-db-auth-token")
	case cmd.is("vault"):
		return cmd.has("kv") && cmd.has("get") || cmd.has("read")
	}
	return s.functions[cmd.name]
}

// prints reports a statement whose output holds a secret.
func (s secrets) prints(statement *syntax.Stmt) bool {
	if slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool { return r.N == nil && (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) }) {
		return false
	}
	switch node := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if node.Op != syntax.Pipe {
			return s.prints(node.X) || s.prints(node.Y)
		}
		filter := commandOf(node.Y.Cmd)
		passes := filter.is("jq", "base64", "cut", "tr", "sed", "awk", "head", "tail", "xargs", "python", "python3") && !slices.ContainsFunc(filter.args, publicField().MatchString)
		return passes && len(node.Y.Redirs) == 0 && s.prints(node.X)
	case *syntax.Block:
		return slices.ContainsFunc(node.Stmts, s.prints)
	case *syntax.CallExpr:
		cmd := commandOf(node)
		if cmd.is("echo", "printf") {
			found, _ := s.in(node)
			return found != nil
		}
		return s.fetches(cmd)
	}
	return false
}

func (s secrets) noteFunction(function *syntax.FuncDecl) {
	s.functions[function.Name.Value] = s.prints(function.Body)
}

// in finds the first expansion in root that gives a secret, and its variable if it has one.
func (s secrets) in(root syntax.Node) (found syntax.Node, variable string) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if found != nil {
			return false
		}
		switch node := node.(type) {
		case *syntax.CmdSubst:
			if slices.ContainsFunc(node.Stmts, s.prints) {
				found = node
			}
			return false
		case *syntax.ParamExp:
			hides := node.Length || node.Exp != nil && strings.Contains(node.Exp.Op.String(), "+")
			if node.Param != nil && s.variables[node.Param.Value] && !hides {
				found, variable = node, node.Param.Value
			}
		}
		return true
	})
	return found, variable
}

// maxSubstitutions is how many $(…) inside one another are followed.
const maxSubstitutions = 4

// checkTrace takes a simple command, whose words xtrace prints once they are expanded.
// It prints no redirection, so a here-document is safe.
func (w *optionWalk) checkTrace(simple syntax.Node, m mode) {
	found, variable := w.secrets.in(simple)
	traced := found != nil && m.xtrace && !m.muted
	if traced && !w.secrets.reported[variable] {
		where := "cloud-init's log and the console"
		if !w.underCloudInit() || w.underCFNInit() {
			where = "the log"
		}
		w.report(rule.TracedSecret, found.Pos(), "put set +x before this line, and set -x after the secret's last use", "tracing (-x) is on, so this prints the secret to %s", where)
	}
	if traced && variable != "" {
		w.secrets.reported[variable] = true
	}
	syntax.Walk(simple, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && !node.Naked {
				held, _ := w.secrets.in(node)
				w.secrets.variables[node.Name.Value], w.secrets.reported[node.Name.Value] = held != nil, traced
			}
		case *syntax.CmdSubst:
			if !traced && w.substitutions < maxSubstitutions {
				w.substitutions++
				w.list(node.Stmts, mode{xtrace: m.xtrace, muted: m.muted, tested: true})
				w.substitutions--
			}
			return false
		}
		return true
	})
}
