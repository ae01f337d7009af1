package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

var (
	// ambient matches what a shell, systemd, cloud-init or the agent may set, and the filler for a template's value.
	ambient = lazyregexp.New(`^(?:BASH\w*|COMP_\w+|EPOCH\w+|HIST\w+|LC_\w+|LIFTOFF_\w+|OPT(?:ARG|IND|ERR)|PS\d|SUDO_\w+|SYSTEMD_\w+|XDG_\w+|(?i:\w+_proxy)|_|x+|` +
		`COLUMNS|DIRSTACK|E?UID|FUNCNAME|GROUPS|HOSTNAME|(?:HOST|MACH|OS)TYPE|IFS|INSTANCE_ID|INVOCATION_ID|JOURNAL_STREAM|LANG|LINENO|LINES|MAIL|MAPFILE|` +
		`(?:OLD)?PWD|PATH|PIPESTATUS|PPID|S?RANDOM|REPLY|SECONDS|SHELL|SHELLOPTS|SHLVL|TERM|TMPDIR|\w*_PATH|\w+PATH)$`)
	// foreign matches variables of Apache, nginx, dnf and systemd.
	foreign = lazyregexp.New(`^(?:APACHE_(?:LOG_DIR|RUN_\w+)|MAINPID|basearch|releasever|(?:remote|server)_addr|request_uri|document_root|proxy_add_x_forwarded_for|(?:fastcgi|http)_(?:script_name|host|upgrade))$`)
)

func isLogin(name string) bool { return name == "HOME" || name == "USER" || name == "LOGNAME" }

// use is one place that reads a variable.
type use struct {
	*syntax.ParamExp
	// deferred says that it stands in a function or a loop, which may run after any line.
	deferred, inFunction bool
	// passage is the here-document or the argument of echo that it stands in, if that is passed on.
	passage    *syntax.Word
	inDocument bool
}

// checkVariables reports only the kinds of unset variable that it can be sure of. Any other
// may be a template's, or come from an environment that the author knows and lint does not.
func (c *checker) checkVariables(file *syntax.File) {
	if c.run.sourced {
		return
	}
	var uses []use
	c.findUses(file, use{}, &uses)
	expectsMore := slices.ContainsFunc(uses, func(u use) bool {
		return u.passage == nil && syntax.ValidName(u.Param.Value) && !isLogin(u.Param.Value) && c.Provided.planned[u.Param.Value] == notPlanned && !c.mayHave(u.Param.Value)
	})
	reported := map[string]bool{}
	for _, u := range uses {
		if name := u.Param.Value; !reported[name] {
			if hint, why := c.whyUnset(u, expectsMore); why != "" {
				reported[name] = true
				c.report(rule.UnsetVariable, u.Pos(), hint, "$%s has no value here: %s", name, why)
			}
		}
	}
}

func (c *checker) findUses(root syntax.Node, around use, uses *[]use) {
	passed := map[*syntax.Word]bool{}
	syntax.Walk(root, func(node syntax.Node) bool {
		inner := around
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param != nil && !hasDefault(node) && !node.Excl && !ref.In(node.Param.Value) {
				inner.ParamExp = node
				*uses = append(*uses, inner)
			}
			return !hasDefault(node)
		case *syntax.CallExpr:
			c.checkNeedsHome(node, around)
			return true
		case *syntax.Stmt:
			for _, word := range echoedToFile(node) {
				passed[word] = false
			}
			for _, redirect := range node.Redirs {
				passed[redirect.Hdoc] = true
			}
			return true
		case *syntax.Word:
			isDocument, isPassed := passed[node]
			if !isPassed {
				return true
			}
			inner.passage, inner.inDocument = node, isDocument
		case *syntax.FuncDecl:
			inner.deferred, inner.inFunction = true, true
		case *syntax.WhileClause, *syntax.ForClause:
			inner.deferred = true
		default:
			return true
		}
		if node != root {
			c.findUses(node, inner, uses)
		}
		return node == root
	})
}

// echoedToFile gives the arguments of an echo whose output a file takes.
func echoedToFile(statement *syntax.Stmt) []*syntax.Word {
	saved := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && !strings.HasSuffix(shell.Text(r.Word), "log")
	})
	if pipe, is := statement.Cmd.(*syntax.BinaryCmd); is && pipe.Op == syntax.Pipe {
		statement, saved = pipe.X, commandOf(pipe.Y.Cmd).is("tee")
	}
	if call, is := statement.Cmd.(*syntax.CallExpr); is && saved && commandOf(call).is("echo", "printf") {
		return call.Args
	}
	return nil
}

// whyUnset returns no reason for a variable that may have a value. expectsMore says that the
// script reads others that it never sets.
func (c *checker) whyUnset(u use, expectsMore bool) (hint, why string) {
	name := u.Param.Value
	switch {
	case c.Provided.planned[name] != notPlanned:
		return c.whyUndelivered(u)
	case isLogin(name):
		if !c.lacksLogin(name, u.Pos(), u.deferred) {
			return "", ""
		} else if name == "HOME" {
			return exportHome, "cloud-init does not set it"
		}
		return "write the user's name; the script runs as root", "cloud-init does not set it on every image"
	case c.outer != nil && c.isKeptOutside(name):
		return "export it in the outer script, or pass it as an argument", "the outer script sets it, and does not export it"
	case u.passage == nil || !c.isEaten(u, expectsMore):
		return "", ""
	case u.inDocument:
		return `to keep it for the program that reads the text, write \$` + name + `, or quote the word, as in <<'EOF'`, "the shell expands it in this here-document, and nothing sets it"
	}
	return `to keep it for the program that reads the text, write \$` + name + ", or use single quotes", "the shell expands it in this text, and nothing sets it"
}

const exportHome = "put export HOME=/root before it"

func (c *checker) whyUndelivered(u use) (hint, why string) {
	name := u.Param.Value
	if c.isStep() || c.underCFNInit() || c.run.isFile || ambient().MatchString(name) || c.mayHave(name) { // A file may be rendered.
		return "", ""
	}
	if c.Provided.planned[name] == toStepsOnly {
		return "move these commands to a step", "only steps get secrets and a step's env"
	}
	for script := c; script != nil; script = script.outer {
		if script.scope.sourcesEnv != never && (script != c || u.deferred || script.scope.sourcesEnv <= u.Pos().Offset()) {
			return "", ""
		}
	}
	return "put . " + envFile + " before it, or move these commands to a step", "only steps get the spec's env by themselves"
}

// mayHave reports whether this script or anything before it may set a variable.
func (c *checker) mayHave(name string) bool {
	if c.scope.names(name) || c.scope.loads != never || c.startsWith(name) || c.scope.sourcesEnv != never && c.Provided.planned == nil {
		return true
	}
	if c.outer != nil {
		return c.outer.mayHave(name)
	}
	return ambient().MatchString(name) || c.Provided.preset[name]
}

// startsWith reports a variable that the command which runs the script gives it.
func (c *checker) startsWith(name string) bool {
	given := c.Env
	if c.outer != nil {
		given = c.run.given
	}
	return slices.ContainsFunc(given, func(word string) bool { return strings.HasPrefix(word, name+"=") })
}

// isKeptOutside reports a variable of the outer script that no other program sees.
func (c *checker) isKeptOutside(name string) bool {
	outer := c.outer.scope
	if _, set := outer.set[name]; !set || outer.exported[name] || outer.exportsAll || outer.loads != never || c.outer.outer != nil {
		return false
	}
	if c.run.asLogin && (c.outer.mentions("profile", "bashrc", "/etc/environment") || c.Whole.mentions("/etc/profile") || c.Whole.mentions("/etc/environment")) {
		return false
	}
	inherited := c.isStep() || c.underCFNInit() || ambient().MatchString(name) || c.Provided.preset[name]
	return !inherited && !c.scope.names(name) && c.scope.loads == never && c.scope.sourcesEnv == never && !c.startsWith(name)
}

// setsLogin reports a command that runs with a login's variables, and perhaps a profile's.
func setsLogin(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sudo", "su", "runuser", "systemd-run", "--login"}, word[strings.LastIndexByte(word, '/')+1:]) || word == "-l" || word == "-lc"
	})
}

// lacksLogin reports whether HOME or its like is surely as cloud-init left it.
func (c *checker) lacksLogin(name string, at syntax.Pos, deferred bool) bool {
	from, set := c.scope.set[name]
	if !set {
		from = never
	}
	if from = min(from, c.scope.loads); from <= at.Offset() || deferred && (from != never || c.scope.exported[name]) || c.startsWith(name) {
		return false
	}
	if c.outer != nil {
		return !c.run.asLogin && c.outer.lacksLogin(name, c.run.call.Pos(), true)
	}
	return !c.isStep() && !c.underCFNInit() && !c.Provided.preset[name] && c.Provided.planned[name] == notPlanned
}

// checkNeedsHome knows the common command that fails without HOME.
func (c *checker) checkNeedsHome(call *syntax.CallExpr, around use) {
	if cmd := commandOf(call); !cmd.is("git") || !cmd.has("config") || !cmd.has("--global") || setsLogin(shell.Words(call)) {
		return
	}
	given := c.scope.exported["HOME"] && len(call.Assigns) > 0 || slices.ContainsFunc(shell.Words(call), func(word string) bool { return strings.HasPrefix(word, "HOME=") })
	if !given && !c.mentions("GIT_CONFIG") && c.lacksLogin("HOME", call.Pos(), around.deferred) {
		c.report(rule.UnsetVariable, call.Pos(), exportHome+", or use --system", "git config --global fails without $HOME, which cloud-init does not set")
	}
}

// isEaten reports a variable that was meant for whatever reads the passage.
func (c *checker) isEaten(u use, expectsMore bool) bool {
	name := u.Param.Value
	if len(name) == 1 && name >= "1" && name <= "9" {
		return u.inDocument && !u.inFunction && c.outer == nil && !c.scope.setsArguments && !c.mentions("$#", "$@") && c.scope.loads == never && !expectsMore
	}
	if !syntax.ValidName(name) || c.mayHave(name) {
		return false
	}
	if foreign().MatchString(name) || name == "aws" && u.Slice != nil { // The CloudWatch agent's ${aws:InstanceId}.
		return true
	}
	// Braces are also how Terraform and CloudFormation mark their values.
	inherits := expectsMore || c.underCFNInit() || c.run.asLogin || c.isStep() && c.Provided.planned == nil
	return u.Short && (!inherits || name == strings.ToLower(name) && !expectsMore)
}
