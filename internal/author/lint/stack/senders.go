package stack

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// sdkCall is the call's name in the SDKs, which differs from the IAM action.
const sdkCall = `signal_resource|[sS]ignalResource(Command)?\(|Send-CFNResourceSignal`

var (
	sendingBySDK = lazyregexp.New(sdkCall)
	sending      = lazyregexp.New(`cfn-signal|liftoff (signal|exec)|signal-resource|` + sdkCall)
)

func callsSDK(text []byte) bool {
	return slices.ContainsFunc([]string{"signal_", "ignalResource", "ResourceSignal"}, func(clue string) bool {
		return bytes.Contains(text, []byte(clue))
	}) && sendingBySDK().Match(text)
}

// bottlerocketCalls has the signal that settings.cloudformation asks for.
func bottlerocketCalls(value *cfntemplate.Value) []signalflow.Call {
	if !bytes.Contains(value.Data, []byte("should-signal")) {
		return nil
	}
	root, _ := eks.ParseTOML(value.Data, yamlx.InFile(""))
	if root == nil && value.IsOpen() {
		return []signalflow.Call{{At: value.At}} // It may be TOML once it has its values.
	}
	settings := root.Get("settings").Get("cloudformation")
	flag, resource := settings.Get("should-signal"), settings.Get("logical-resource-id")
	if !flag.IsTrue() || resource == nil {
		return nil
	}
	at := value.Locate(textfile.LineAt(value.Data, max(bytes.Index(value.Data, []byte("logical-resource-id")), 0)), 0)
	return []signalflow.Call{{At: at, Stack: cfntemplate.Literal(settings.Get("stack-name")), Resource: resource.Text}}
}

func mentionsSending(root *yamlx.Node) bool {
	for node := range root.All() {
		if (strings.Contains(node.Text, "ignal") || strings.Contains(node.Text, "liftoff")) && sending().MatchString(node.Text) {
			return true
		}
	}
	return false
}

// checkInit finds the signals in the cfn-init metadata of a boot's own resources.
func (c *checker) checkInit(b *boot) {
	holders := b.Launchers
	if !slices.Contains(holders, b.Owner) {
		holders = append(slices.Clone(holders), b.Owner)
	}
	for _, holder := range holders {
		init := holder.Get("Metadata", initmeta.InitKey)
		if !mentionsSending(init) {
			continue
		}
		calls := c.initCalls(b, holder, init)
		for _, call := range calls {
			c.checkSignal(b, signal{Call: call})
		}
		if len(calls) == 0 {
			c.signalsUnseen(b)
		}
	}
}

func (c *checker) initCalls(b *boot, holder *cfntemplate.Resource, init *yamlx.Node) (calls []signalflow.Call) {
	hasAgent := slices.ContainsFunc(b.variants, func(v *variant) bool {
		return slices.ContainsFunc(v.parts, func(part mime.Part) bool { return signalflow.MentionsAgent(part.Body) })
	})
	search := func(config *yamlx.Node, section, key string) {
		for _, entries := range cfntemplate.Find(config, section) {
			for _, entry := range entries.Pairs {
				if node := entry.Value.Get(key); mentionsSending(node) {
					for _, value := range c.evaluator.Text(holder, node) {
						script, locate := asScript(value, key == "command")
						calls = append(calls, signalflow.Calls(script, locate)...)
						c.checkInitOptions(script, locate, hasAgent)
					}
				}
			}
		}
	}
	for _, config := range init.Pairs {
		search(config.Value, "commands", "command")
		search(config.Value, "files", "content")
	}
	return calls
}

func asScript(value *cfntemplate.Value, isCommand bool) ([]byte, yamlx.Locator) {
	if !isCommand {
		return value.Data, value.Locate
	}
	return append([]byte("#!/bin/sh\n"), value.Data...), func(line, column int) diag.Position { return value.Locate(line-1, column) }
}

// checkInitOptions only warns, since the config may not be run, or its command may be for Windows.
func (c *checker) checkInitOptions(script []byte, locate yamlx.Locator, hasAgent bool) {
	if !bytes.HasPrefix(script, []byte("#!")) {
		return
	}
	for _, finding := range signalflow.CheckOptions(script, locate, hasAgent) {
		finding.Severity = diag.Warning
		c.findings = append(c.findings, finding)
	}
}

// findOtherSenders allows for a function, an SSM document or the like that signals:
// the waiters that it names or, if it names none, any.
func (c *checker) findOtherSenders() {
	for _, r := range c.template.Resources {
		if r.Is(cfntemplate.Group) || r.UserData != nil || !mentionsSending(r.Node) {
			continue
		}
		named := false
		for node := range r.Node.All() {
			for word := range strings.FieldsFuncSeq(node.Text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
				if len(c.template.WaitsOn(word)) > 0 {
					c.signalled[word], named = true, true
				}
			}
		}
		c.anyWaiter = c.anyWaiter || !named
	}
}
