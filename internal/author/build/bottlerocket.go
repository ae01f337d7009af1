package build

import (
	"reflect"
	"strings"

	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// addTOML takes a part for Bottlerocket, which has no cloud-init and no shell.
func (b *builder) addTOML(in input) {
	document, err := in.read()
	if err != nil {
		b.fail(rule.InputLimit, in.locate(1, 0), downloadHint, "%v", err)
		return
	}
	if len(document.Parts) > 1 || len(document.Parts) == 1 && document.Parts[0].Type != "text/plain" {
		b.fail(rule.UnsupportedOnNode, in.locate(1, 0), "put the work in a bootstrap container, or use the family "+eks.AL2023,
			"Bottlerocket takes only TOML, and cannot run a part of type %s", document.Parts[0].Type)
		return
	}
	text := userdata.BottlerocketText(in.data)
	if text == nil {
		text = textfile.Clean(in.data)
	}
	part, findings := eks.ParseTOML(text, in.locate)
	switch b.findings = append(b.findings, findings...); {
	case part == nil:
	case len(part.Pairs) == 0:
		b.report(rule.EmptyPart.At(in.locate(1, 0), "remove it", "the file has no settings"))
	case part.Get("settings") == nil:
		b.fail(rule.UnsupportedOnNode, in.locate(1, 0), "start each table's name with it, as in [settings.kubernetes]", "Bottlerocket reads only the table settings, and this TOML has none")
	default:
		b.report(lint.BottlerocketPart(text, in.locate)...)
		b.tomlParts = append(b.tomlParts, part)
		b.shares = append(b.shares, fileShare(in.name, text))
	}
}

// refusesTOML keeps Bottlerocket's settings out of an archive, where nothing would read them.
func (b *builder) refusesTOML(in input, parts []mime.Part) bool {
	for _, part := range parts {
		// Elsewhere, a part handler may want TOML that has a table of the same name.
		if (part.Type == "text/plain" || b.launch.IsNode()) && userdata.IsBottlerocket(part.Body) {
			b.fail(rule.UnsupportedOnNode, in.locate(part.Line, 0), "give the TOML as a file of its own, and in a spec set eks.family to "+eks.Bottlerocket,
				"these are Bottlerocket's settings, and it does not read a MIME archive")
			return true
		}
	}
	return false
}

func (b *builder) finishBottlerocket() []byte {
	b.refuseAgentFeatures()
	node := eks.Node{Launch: b.launch, Parts: b.tomlParts, Stack: b.spec.Signal.Stack, Resource: b.spec.Signal.Resource}
	for _, key := range b.spec.SSHAuthorizedKeys {
		node.AuthorizedKeys = append(node.AuthorizedKeys, strings.TrimSpace(key.Text))
	}
	for _, problem := range (plan.Plan{Signal: b.spec.Signal, Proxy: b.spec.Proxy}).Validate() {
		b.fail(rule.InvalidPlan, b.spec.Positions.At(problem.Path), problem.Hint, "%s", problem.Message)
	}
	settings, signals, findings := b.spec.EKS.TOML(b.spec.Positions, node)
	b.outcome.BottlerocketSignals = signals
	b.report(findings...)
	b.checkAllowed()
	if b.findings.HasErrors() {
		return nil
	}
	return b.fitter().compressToFit(settings)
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
				b.fail(rule.UnsupportedOnNode, b.spec.Positions.At(path), hint, "%s needs cloud-init or the agent, and Bottlerocket runs neither", path)
			}
		}
	}
	refuse("", reflect.ValueOf(rest), "remove it, or use the family "+eks.AL2023)
	refuse("signal", reflect.ValueOf(signal), "Bottlerocket's own signal takes only stack and resource")
}
