package compose

import (
	"bytes"
	"reflect"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/eks"
	"github.com/liftoff/liftoff/internal/lint"
	"github.com/liftoff/liftoff/internal/plan"
	"github.com/liftoff/liftoff/internal/textfile"
	"github.com/liftoff/liftoff/internal/yamlx"
)

// addTOML takes a part for Bottlerocket, which has no cloud-init and no shell.
func (b *builder) addTOML(in input) {
	document, _ := in.read() // What cannot be read is no TOML either.
	if len(document.Parts) > 1 || len(document.Parts) == 1 && document.Parts[0].Type != "text/plain" {
		b.fail(eks.RuleUnsupported, in.locate(1, 0), "put the work in a bootstrap container, or use the family "+eks.AL2023,
			"Bottlerocket takes only TOML, and cannot run a part of type %s", document.Parts[0].Type)
		return
	}
	text := textfile.Clean(in.data)
	part, findings := eks.ParseTOML(text, in.locate)
	if b.findings = append(b.findings, findings...); part != nil && len(bytes.TrimSpace(text)) > 0 {
		b.report(lint.UserData(text, in.locate)...)
		b.tomlParts = append(b.tomlParts, part)
		b.shares = append(b.shares, fileShare(in.name, text))
	}
}

func (b *builder) finishBottlerocket() ([]byte, diag.Findings) {
	b.refuseAgentFeatures()
	node := eks.Node{Launch: b.launch, Parts: b.tomlParts, Stack: b.spec.Signal.Stack, Resource: b.spec.Signal.Resource}
	for _, key := range b.spec.SSHAuthorizedKeys {
		node.AuthorizedKeys = append(node.AuthorizedKeys, strings.TrimSpace(key.Text))
	}
	for _, problem := range (plan.Plan{Signal: b.spec.Signal, Proxy: b.spec.Proxy}).Validate() {
		b.fail(ruleInvalidPlan, b.positions.At(problem.Path), problem.Hint, "%s", problem.Message)
	}
	settings, findings := b.spec.EKS.TOML(b.positions, node)
	b.report(findings...)
	b.checkAllowed()
	if b.findings.HasErrors() {
		return nil, b.findings
	}
	return b.compressToFit(settings), b.findings
}

// refuseAgentFeatures leaves the signal that the system itself can send.
func (b *builder) refuseAgentFeatures() {
	rest := b.spec
	rest.Version, rest.Target, rest.Parts, rest.EKS, rest.SSHAuthorizedKeys, rest.Allow, rest.Proxy = 0, "", nil, eks.Settings{}, nil, nil, plan.Proxy{}
	rest.Signal = plan.Signal{}
	signal := b.spec.Signal
	signal.Stack, signal.Resource = plan.Value{}, plan.Value{}
	refuse := func(parent string, settings reflect.Value, hint string) {
		for _, field := range yamlx.Fields(settings.Type()) {
			if path := yamlx.Join(parent, field.Key); !isEmpty(settings.FieldByIndex(field.Index)) {
				b.fail(eks.RuleUnsupported, b.positions.At(path), hint, "%s needs cloud-init or the agent, and Bottlerocket runs neither", path)
			}
		}
	}
	refuse("", reflect.ValueOf(rest), "remove it, or use the family "+eks.AL2023)
	refuse("signal", reflect.ValueOf(signal), "Bottlerocket's own signal takes only stack and resource")
}
