package plan

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Problem is a mistake in a plan. Path names the value as a spec would, such
// as steps[1].name, so that the caller can point at the line that wrote it.
type Problem struct {
	Path    string
	Message string
	Hint    string
}

type problems []Problem

func (ps *problems) add(path, hint, format string, args ...any) {
	*ps = append(*ps, Problem{Path: path, Message: fmt.Sprintf(format, args...), Hint: hint})
}

var (
	stepName     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	stackName    = regexp.MustCompile(`^(arn:[\w-]+:cloudformation:[\w-]+:\d+:stack/[\w/-]+|[A-Za-z][A-Za-z0-9-]*)$`)
	logicalID    = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// Validate returns every mistake that the types themselves cannot rule out.
func (p Plan) Validate() []Problem {
	var found problems
	p.Signal.validate(&found)
	validateEnv("env", p.Env, &found)
	named := map[string]bool{}
	for i, step := range p.Steps {
		path := fmt.Sprintf("steps[%d]", i)
		if named[step.Name] {
			found.add(path+".name", "give each step its own name", "two steps are named %q", step.Name)
		}
		named[step.Name] = true
		step.validate(path, &found)
	}
	return found
}

func (s Signal) validate(found *problems) {
	if s.Stack.Text != "" && !stackName.MatchString(s.Stack.Text) {
		found.add("signal.stack", `for a value that is filled in later, write {ref: "AWS::StackId"}`, "%q is not a stack's name or ARN", s.Stack.Text)
	}
	if s.Resource.Text != "" && !logicalID.MatchString(s.Resource.Text) {
		found.add("signal.resource", "give the resource's key in the template, which has only letters and digits", "%q is not a logical id", s.Resource.Text)
	}
	if s.Stack.IsSet() != s.Resource.IsSet() && !s.Discover {
		found.add("signal", "give the stack and the logical id of the resource that waits, or set discover", "stack and resource go together")
	}
	checkURL("signal.handle", s.Handle, found, "https", "http")
}

func (s Step) validate(path string, found *problems) {
	if !stepName.MatchString(s.Name) {
		found.add(path+".name", "use up to 64 letters, digits, dots, dashes and underscores", "%q is not a step name", s.Name)
	}
	if (s.Run == "") == (s.Script == "") {
		found.add(path, "give exactly one of run and file", "step %q must have one thing to run", s.Name)
	}
	if s.Script != "" && !strings.HasPrefix(s.Script, "#!") {
		found.add(path+".file", "start the file with a line such as #!/bin/sh", "the script of step %q has no #! line", s.Name)
	}
}

func validateEnv(path string, env map[string]Value, found *problems) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !variableName.MatchString(name) {
			found.add(path+"."+name, "use letters, digits and underscores", "%q is not a variable name", name)
		}
		if strings.ContainsRune(env[name].Text, 0) {
			found.add(path+"."+name, "encode binary values, for example as base64", "a variable cannot hold a NUL byte")
		}
	}
}

// checkURL never quotes the value, which may hold a credential.
func checkURL(path string, value Value, found *problems, schemes ...string) {
	if value.Text == "" {
		return
	}
	if parsed, err := url.Parse(value.Text); err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme) {
		found.add(path, "start it with "+strings.Join(schemes, ":// or ")+"://", "%s is not a URL of the right kind", path)
	}
}
