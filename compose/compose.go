// Package compose builds EC2 user data from a spec or from plain files. The
// same input gives the same bytes on every system. It uses no network.
package compose

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/cfntemplate"
	"github.com/liftoff/liftoff/internal/cloudconfig"
	"github.com/liftoff/liftoff/internal/lint"
	"github.com/liftoff/liftoff/internal/nodeconfig"
	"github.com/liftoff/liftoff/internal/plan"
	"github.com/liftoff/liftoff/internal/textfile"
	"github.com/liftoff/liftoff/internal/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// File is an input. Name is how findings refer to it; only its last element
// can reach the built bytes.
type File struct {
	Name string
	Data []byte
}

// Options are the choices made outside a spec. Each overrides the spec's own.
type Options struct {
	// Target is what will consume the user data.
	Target string
	// CustomImage says that a managed group's launch template names an image, to
	// which EKS adds nothing.
	CustomImage bool
	// Set fills each {ref: NAME}. Every entry must be used, and every ref filled
	// unless it is left for [CloudFormation].
	Set map[string]string
	// Stack and Resource say what waits for the signal.
	Stack, Resource string
	// Timeout is the running time after which the boot has failed.
	Timeout time.Duration
	// AgentURL and AgentSHA256 say where an image without the agent gets it, on
	// every architecture.
	AgentURL, AgentSHA256 string
	// Standalone refuses what the agent cannot do on an image without cloud-init.
	Standalone bool
	// Allow has the ids of findings that are intended, beside the spec's own.
	Allow []string
}

// Spec builds the user data that a spec describes. The files that it names come
// from folder, for which [os.Root.FS] keeps symbolic links from leading out.
//
// The result is a MIME archive, or TOML for Bottlerocket, gzipped only if it would
// not fit otherwise. It is nil if any finding is an error.
func Spec(file File, folder fs.FS, options Options) ([]byte, diag.Findings) {
	return (&builder{options: options}).build(file, folder)
}

// Check gives the findings that [Spec] would, but needs no value for a ref.
func Check(file File, folder fs.FS, options Options) diag.Findings {
	_, findings := (&builder{options: options, checkOnly: true}).build(file, folder)
	return findings
}

func (b *builder) build(file File, folder fs.FS) ([]byte, diag.Findings) {
	b.folder, b.specName, b.home = folder, file.Name, diag.Position{File: file.Name}
	if !b.decodeSpec(file) {
		return nil, b.findings
	}
	b.applyOptions()
	b.fillRefs()
	b.checkVariables()
	b.completeNodeSettings()
	for i, part := range b.spec.Parts {
		b.addSpecPart(fmt.Sprintf("parts[%d]", i), part)
	}
	b.addFiles()
	b.addAuthorizedKeys()
	if len(b.spec.SSHAuthorizedKeys) > 0 {
		b.checker.AddAuthorizedKeys(b.positions.At("ssh_authorized_keys"))
	}
	if b.spec.EKS.IsBottlerocket() {
		return b.finishBottlerocket()
	}
	return b.finish()
}

// Files builds what [Spec] would for a spec that lists the files as its parts.
// Each is typed by its first line, and existing user data is taken apart.
// If one holds Bottlerocket's settings, all must, and they are merged as TOML.
func Files(files []File, options Options) ([]byte, diag.Findings) {
	return (&builder{options: options}).buildFiles(files)
}

func (b *builder) buildFiles(files []File) ([]byte, diag.Findings) {
	b.applyOptions()
	b.fillRefs()
	// A failed export must not turn into user data that does nothing.
	if len(files) > 0 && !slices.ContainsFunc(files, func(f File) bool { return len(bytes.TrimSpace(textfile.Decode(f.Data))) > 0 }) {
		b.fail(mime.RuleEmptyPart, diag.Position{File: files[0].Name}, "check whatever wrote it", "the input is empty")
		return nil, b.findings
	}
	if i := slices.IndexFunc(files, func(f File) bool { return cfntemplate.Is(f.Data) }); i >= 0 {
		b.fail(mime.RuleNoMarker, diag.Position{File: files[i].Name}, "build from a spec or from scripts, and name the template with --template", "this is a CloudFormation template, not user data")
		return nil, b.findings
	}
	add, finish := b.addInput, b.finish
	if slices.ContainsFunc(files, func(f File) bool { return lint.BottlerocketText(f.Data) != nil }) {
		add, finish = b.addTOML, b.finishBottlerocket
	}
	for _, file := range files {
		add(input{name: path.Base(slashed(file.Name)), data: file.Data, locate: yamlx.InFile(file.Name)})
	}
	return finish()
}

// slashed reads a backslash as a separator everywhere, so that no system builds other bytes.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// The rules of this package's own findings.
const (
	ruleVersion        = "spec-version"
	ruleTarget         = "unknown-target"
	ruleUnreadableFile = "unreadable-file"
	ruleUnfilledRef    = "unfilled-ref"
	ruleUnusedSet      = "unused-set"
	ruleUnknownRule    = "unknown-rule"
	ruleInvalidPlan    = "invalid-plan"
	ruleExistingPlan   = "existing-plan"
	ruleSelfSignal     = "self-signal"
	ruleRunOrder       = "run-order"
	ruleWindowsScript  = "windows-script"
	ruleUnwritable     = "unwritable-part"
	ruleJoinUnchecked  = "join-unchecked"
	ruleTooLarge       = "too-large"
)

// builder gathers one build. Without a spec, its spec stays empty.
type builder struct {
	options Options
	// checkOnly means that the bytes are wanted only for their size.
	checkOnly bool
	// marks is nil unless refs are left for CloudFormation.
	marks     *marks
	checker   lint.Checker
	spec      spec
	specName  string
	positions yamlx.Positions
	folder    fs.FS
	// home is where findings about the whole build point.
	home   diag.Position
	launch nodeconfig.Launch

	bytesRead int
	pieces    []piece
	configs   []cloudconfig.Origin
	// nodeConfigs are for nodeadm, and tomlParts for Bottlerocket.
	nodeConfigs, tomlParts []*yamlx.Node
	// strict is the choice that was made for user data that liftoff built before.
	strict *bool
	// selfSignals are the calls of cfn-signal and its like.
	selfSignals []diag.Position
	// inherited holds the plans found in existing user data.
	inherited []inheritedPlan
	// planned is the signal of the plan that was written.
	planned plan.Signal
	// shares is what each input adds to the result, for explaining its size.
	shares   []share
	findings diag.Findings
}

type inheritedPlan struct {
	plan plan.Plan
	at   diag.Position
}

func newFinding(severity diag.Severity, rule string, at diag.Position, hint, format string, args ...any) diag.Finding {
	return diag.Finding{Rule: rule, Severity: severity, Position: at, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// fail records an error that no allow list can accept.
func (b *builder) fail(rule string, at diag.Position, hint, format string, args ...any) {
	b.findings = append(b.findings, newFinding(diag.Error, rule, at, hint, format, args...))
}

// report records findings that the build can go on from, unless the spec allows them.
func (b *builder) report(findings ...diag.Finding) {
	for _, finding := range findings {
		if !slices.Contains(b.spec.Allow, finding.Rule) {
			b.findings = append(b.findings, finding)
		}
	}
}

// reportRepair records a fault of the input that the output no longer has.
func (b *builder) reportRepair(fault diag.Finding) {
	fault.Severity, fault.Message, fault.Hint = diag.Note, "repaired: "+fault.Message, ""
	b.report(fault)
}

func (b *builder) finish() ([]byte, diag.Findings) {
	node := b.nodeConfigPart()
	p, parts := b.planPart()
	parts = slices.Concat(parts, node, b.configPart(p), b.deferredKeysPart(), b.numberedParts())
	b.checker.Launch, b.checker.Node, b.checker.Planned = b.launch, b.isNode(), p.Version > 0
	b.report(b.checker.Findings(b.isStrict(p))...)
	b.checkAllowed()
	if len(parts) == 0 {
		parts = []mime.Part{{Type: mime.TypeCloudConfig, Body: []byte("#cloud-config\n{}\n")}}
	}
	if b.isRewritten() {
		parts = b.reshape(parts)
	}
	if b.findings.HasErrors() {
		return nil, b.findings
	}
	userData := b.fit(parts)
	return userData, b.findings
}
