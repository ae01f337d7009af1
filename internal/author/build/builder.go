package build

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// builder gathers one build. Without a spec, its spec stays empty.
type builder struct {
	*reporter
	options  Options
	unfilled Unfilled
	// lean leaves out the boothook's own report, to save room.
	lean bool
	// marks is nil unless refs are left for CloudFormation.
	marks   *marks
	checker lint.Checker
	// spec is a copy, with the options applied and the refs filled.
	spec   spec.Spec
	folder folder
	launch nodeconfig.Launch

	pieces  []piece
	configs []ccdoc.Origin
	// nodeConfigs are for nodeadm, and tomlParts for Bottlerocket.
	nodeConfigs, tomlParts []*yamlx.Node
	// deferredFiles hold values that CloudFormation fills.
	deferredFiles []ccdoc.File
	// strict is the choice that was made for user data that liftoff built before.
	strict *bool
	// selfSignals are the calls of cfn-signal and its like.
	selfSignals []diag.Position
	// inherited holds the plans found in existing user data.
	inherited []inheritedPlan
	// shares is what each input adds to the result, for explaining its size.
	shares  []share
	outcome Result
}

func newBuilder(s *spec.Spec, files fs.FS, options Options, unfilled Unfilled) *builder {
	r := &reporter{home: diag.Position{File: s.Name}, allow: slices.Concat(s.Allow, options.Allow)}
	for _, finding := range s.Findings {
		if finding.Severity == diag.Error || !slices.Contains(r.allow, finding.Rule) {
			r.findings = append(r.findings, finding)
		}
	}
	b := &builder{reporter: r, options: options, unfilled: unfilled, spec: *s, folder: folder{reporter: r, files: files, spec: s}, outcome: Result{Spec: s}}
	if unfilled == Defer {
		b.marks = newMarks()
	}
	return b
}

func (b *builder) buildSpec() []byte {
	b.applyOptions()
	b.fillRefs()
	b.checkVariables()
	b.completeNodeSettings()
	for i, part := range b.spec.Parts {
		b.addSpecPart(fmt.Sprintf("parts[%d]", i), part)
	}
	b.addGivenParts(b.spec.EKS.IsBottlerocket())
	b.addFiles()
	b.addAuthorizedKeys()
	if len(b.spec.SSHAuthorizedKeys) > 0 {
		b.checker.AddAuthorizedKeys(b.spec.Positions.At("ssh_authorized_keys"))
	}
	if b.spec.EKS.IsBottlerocket() {
		return b.finishBottlerocket()
	}
	b.addRegistries()
	b.addAfterJoin()
	return b.finish()
}

func (b *builder) buildFiles(files []File) []byte {
	b.applyOptions()
	b.fillRefs()
	// A failed export must not turn into user data that does nothing.
	if len(files) > 0 && !slices.ContainsFunc(files, func(f File) bool { return len(bytes.TrimSpace(textfile.Decode(f.Data))) > 0 }) {
		b.fail(rule.EmptyPart, diag.Position{File: files[0].Name}, "check whatever wrote it", "the input is empty")
		return nil
	}
	if i := slices.IndexFunc(files, func(f File) bool { return filekind.Of(f.Data) == filekind.Template }); i >= 0 {
		b.fail(rule.NoMarker, diag.Position{File: files[i].Name}, "build from a spec or from scripts, and name the template with --template", "this is a CloudFormation template, not user data")
		return nil
	}
	add, finish := b.addInput, b.finish
	isTOML := slices.ContainsFunc(files, func(f File) bool { return filekind.Of(f.Data) == filekind.Bottlerocket })
	if isTOML {
		add, finish = b.addTOML, b.finishBottlerocket
	}
	for _, file := range files {
		if isProviderPart(file.Name) || !b.refusesUnrendered(file.Name, file.Data, yamlx.InFile(file.Name)) {
			add(input{name: path.Base(slashed(file.Name)), data: file.Data, locate: yamlx.InFile(file.Name)})
		}
	}
	b.addGivenParts(isTOML)
	return finish()
}

func (b *builder) finish() []byte {
	node := b.nodeConfigPart()
	p, parts := b.planPart()
	b.outcome.Plan = p
	parts = slices.Concat(parts, node, b.configPart(p), b.deferredKeysPart(), b.deferredFilesPart(), b.numberedParts())
	b.checker.Launch, b.checker.Node, b.checker.Planned = b.launch, b.isNode(), p.Version > 0
	b.report(b.checker.Findings(b.isStrict(p))...)
	b.checkAllowed()
	b.checkSecretsUsed()
	b.checkNodeHasAgent(p)
	if len(parts) == 0 {
		parts = []mime.Part{{Type: mime.TypeCloudConfig, Body: []byte("#cloud-config\n{}\n")}}
	}
	if b.isRewritten() {
		parts = b.reshape(parts)
	}
	if b.findings.HasErrors() {
		return nil
	}
	return b.fitter().fit(parts)
}

// slashed reads a backslash as a separator everywhere, so that no system builds other bytes.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }
