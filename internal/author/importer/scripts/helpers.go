package scripts

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

const (
	helpersPackage = "aws-cfn-bootstrap"
	helpersFolder  = "/opt/aws/bin"
)

var (
	installer     = lazyregexp.New(`^(yum|dnf|apt|apt-get|zypper|rpm|(pip|python|easy_install)-?[\d.]*)$`)
	installVerb   = lazyregexp.New(`^(install|reinstall|localinstall|update|upgrade|-[iU][vh]*)$`)
	helperProgram = lazyregexp.New(`/bin/cfn-[^/]*$`)
	valuedOptions = strings.Fields("--script-dir --prefix --target -t -c -o -x --index-url --enablerepo --disablerepo --exclude")
)

// packagesOf has the index of each word that a command installs.
func packagesOf(words []string) (indexes []int) {
	if len(words) == 0 || !installer().MatchString(path.Base(words[0])) {
		return nil
	}
	program, verb := path.Base(words[0]), slices.IndexFunc(words, installVerb().MatchString)
	if strings.HasPrefix(program, "easy_install") {
		verb = 0
	} else if strings.HasPrefix(program, "python") && !slices.Contains(words, "pip") {
		verb = slices.Index(words, "easy_install")
	}
	for i := verb + 1; verb >= 0 && i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") && !slices.Contains(valuedOptions, words[i-1]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func namesHelpers(word string) bool { return strings.Contains(word, helpersPackage) }

// placesHelpers reports a command that only fetches, unpacks or links the helpers.
func placesHelpers(words []string) bool {
	operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	all := func(list []string, is func(string) bool) bool {
		return len(list) > 0 && !slices.ContainsFunc(list, func(word string) bool { return !is(word) })
	}
	switch path.Base(words[0]) {
	case "curl", "wget":
		urls := slices.DeleteFunc(slices.Clone(operands), func(word string) bool { return !strings.Contains(word, "://") })
		renames := slices.ContainsFunc(words, func(word string) bool {
			return word == "-o" || word == "--output" || word == "-O" && path.Base(words[0]) == "wget"
		})
		return all(urls, namesHelpers) && (!renames || all(operands, namesHelpers))
	case "tar":
		return slices.ContainsFunc(operands, namesHelpers)
	case "mkdir", "rm":
		return all(operands, namesHelpers)
	case "ln", "cp":
		return len(operands) > 1 && all(operands[:len(operands)-1], helperProgram().MatchString)
	}
	return false
}

// removeInstallation takes out all of the helpers' installation or, since its lines build on each other, none.
func removeInstallation(d *draft, r *Result) error {
	var edits []edit
	var removed []Note
	obstacle := -1
	walk(d.file, func(t trail) bool {
		node := t.up(0)
		if word, is := node.(*syntax.Word); is && obstacle < 0 && needsPackage(shell.Text(word)) {
			obstacle = start(word)
		}
		words, args := installation(node)
		if len(words) == 0 {
			return true
		}
		if onlyAsks(node.(*syntax.Stmt)) {
			return false
		}
		packages := packagesOf(words)
		ours := slices.DeleteFunc(slices.Clone(packages), func(i int) bool { return !namesHelpers(words[i]) })
		switch {
		case placesHelpers(words), len(ours) > 0 && len(ours) == len(packages):
			edits = append(edits, replacing(node, gone))
		case len(ours) == 0:
			return words[0] != "echo" || len(node.(*syntax.Stmt).Redirs) > 0
		default:
			for _, i := range ours {
				edits = append(edits, edit{end(args[i-1]), end(args[i]), ""})
			}
		}
		removed = append(removed, d.note(start(node), "the installation of the helpers, which liftoff stands in for"))
		return false
	})
	if obstacle >= 0 {
		r.Notes = append(r.Notes, d.note(obstacle, "this line needs "+helpersPackage+", so the lines that install it stay"))
		return nil
	}
	r.Removed = append(r.Removed, removed...)
	return d.apply(edits)
}

func needsPackage(word string) bool {
	return namesHelpers(word) || strings.Contains(word, "/init/") && strings.HasSuffix(word, "/cfn-hup")
}

// installation is [command], which also sees through a download's pipe into tar.
func installation(node syntax.Node) ([]string, []*syntax.Word) {
	if statement, is := node.(*syntax.Stmt); is {
		if pipe, is := statement.Cmd.(*syntax.BinaryCmd); is && isPipe(pipe) && shell.Program(pipe.Y.Cmd) == "tar" {
			return command(pipe.X)
		}
	}
	return command(node)
}

// callOurHelpers has the script run liftoff's cfn-init even on an image that has AWS's, and
// mends the calls that name a place where only the removed lines put a helper.
func callOurHelpers(d *draft) error {
	var edits []edit
	for node := range syntax.Preorder(d.file) {
		call, is := node.(*syntax.CallExpr)
		if !is {
			continue
		}
		words, _ := shell.Unwrap(shell.Words(call))
		if len(words) == 0 {
			continue
		}
		program := call.Args[len(call.Args)-len(words)]
		if folder, name := path.Split(words[0]); name == initmeta.Helper {
			edits = append(edits, replacing(program, "liftoff "+name))
		} else if folder == "/usr/local/bin/" && slices.Contains(selfsignal.Helpers, name) && !namesHelpers(d.text) {
			edits = append(edits, replacing(program, helpersFolder+"/"+name))
		}
	}
	return d.apply(edits)
}
