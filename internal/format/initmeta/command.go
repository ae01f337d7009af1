package initmeta

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// WithDefaults takes the output of Defaults, a JSON object, and gives the command with
// the keys that it lacked. Unless there is an error, the result has Run.
func (c Command) WithDefaults(output []byte) (Command, diag.Findings) {
	var r reader
	defaults, _ := ParseJSON("", output)
	if defaults == nil || defaults.Kind != yamlx.Mapping {
		r.invalid(c.get("defaults"), `have it print an object such as {"cwd": "/srv"}`, "did not print a JSON object")
		return c, r.findings
	}
	merged := c.Node.Without("defaults")
	for _, pair := range defaults.Without("defaults").Pairs {
		if c.Node.Get(pair.Key.Text) == nil {
			merged.Pairs = append(merged.Pairs, yamlx.Pair{Key: yamlx.String(pair.Key.Text, c.At), Value: pair.Value})
		}
	}
	c.Node = merged
	c = r.command(c.Entry)
	return c, r.findings
}

func (r *reader) command(e Entry) Command {
	c := Command{Entry: e}
	if !r.record(rule.InitInvalid, e, "command", "test", "env", "cwd", "ignoreErrors", "waitAfterCompletion", "runas", "defaults") {
		return c
	}
	c.Test, c.Defaults = r.program(rule.InitInvalid, e.get("test")), r.program(rule.InitInvalid, e.get("defaults"))
	// A test that fails keeps the command from being tried.
	whenTried := rule.InitInvalid
	if c.Test != nil {
		whenTried = whenTried.AsWarning()
	}
	if c.Run = r.program(whenTried, e.get("command")); c.Run == nil && c.Defaults == nil {
		r.invalid(e, "add command: with a line of shell, or with a list of a program and its arguments", "has no command")
	}
	for _, variable := range r.entries(e.get("env"), "write each variable as NAME: VALUE") {
		c.Env = append(c.Env, variable.Name+"="+r.text(rule.InitInvalid, variable))
	}
	c.Cwd, c.RunAs = r.text(rule.InitInvalid, e.get("cwd")), r.text(whenTried, e.get("runas"))
	if ignore := r.boolean(e, "ignoreErrors"); ignore != nil {
		c.IgnoreErrors = *ignore
	}
	return c
}

// program gives one that cannot be started for a value that names none.
func (r *reader) program(broken rule.Rule, e Entry) *Program {
	switch {
	case e.Node == nil:
		return nil
	case e.Node.Kind == yamlx.Scalar:
		return &Program{Script: e.Node.Text}
	case len(e.Node.Items) == 0 || slices.ContainsFunc(e.Node.Items, func(item *yamlx.Node) bool { return item.Kind != yamlx.Scalar }):
		r.report(broken, e, "put a line that has a colon and a space in quotes, or use a | block", "is neither text nor a list of words")
		return &Program{Argv: []string{""}}
	}
	p := &Program{}
	for _, item := range e.Node.Items {
		p.Argv = append(p.Argv, item.Text)
	}
	return p
}
