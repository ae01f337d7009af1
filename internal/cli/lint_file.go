package cli

import (
	"bytes"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/assembly"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/embedded/readers"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/tftemplate"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// linted is the outcome for one file.
type linted struct {
	// file has the text that excerpts may come from.
	file     build.File
	findings diag.Findings
	subjects lint.Subjects
	// listed are the files that a spec reads.
	listed []string
}

// lintInput is a file, and what its folder says of it.
type lintInput struct {
	build.File

	// constructs is not nil for a template of a CDK app.
	constructs map[string]string
	// rendered says that Terraform takes it as a template, whatever its name.
	rendered bool
}

// lintFile takes the problems of reading the file. Several calls may run at once.
func (f *lintFlags) lintFile(input lintInput, problems diag.Findings) linted {
	result := linted{file: input.File, findings: problems, subjects: lint.Subjects{}}
	kind := filekind.Of(input.Data)
	if len(problems) == 0 {
		result.findings = f.check(input, kind, &result)
	}
	switch {
	case len(result.findings) == 0, kind == filekind.TerraformJSON: // Any line of a plan may have a secret.
		result.file.Data = nil
	case kind == filekind.Template, kind == filekind.Manifests:
		result.file.Data = withoutLongLines(input.Data)
	}
	return result
}

func (f *lintFlags) check(input lintInput, kind filekind.Kind, result *linted) (findings diag.Findings) {
	launch := f.options.Launch()
	switch read := readers.For(kind); {
	case read != nil:
		all, around := read(input.Name, input.Data)
		findings = around
		for _, u := range all {
			findings = append(findings, lint.Embedded(u, f.objects, launch, f.options.Standalone, result.subjects)...)
		}
	case kind == filekind.Spec:
		findings, result.listed = f.checkSpec(input.File)
		return findings
	case kind == filekind.Template:
		findings = lint.CloudFormation(input.Name, input.Data, f.objects, launch, f.options.Standalone)
		rewordForCDK(findings, input, result.subjects)
	case input.rendered || tftemplate.Is(input.Name, input.Data):
		findings = lint.TerraformTemplate(input.Name, input.Data, launch, f.options.Standalone)
	default:
		findings = lint.UserDataWith(input.Data, f.objects, yamlx.InFile(input.Name), launch)
		if f.options.Standalone {
			findings = append(findings, lint.Standalone(input.Data, yamlx.InFile(input.Name))...)
		}
	}
	return rule.Without(findings, f.options.Allow)
}

func rewordForCDK(findings diag.Findings, input lintInput, subjects lint.Subjects) {
	if len(findings) == 0 || input.constructs == nil && !bytes.Contains(textfile.Decode(input.Data), []byte("aws:cdk:path")) {
		return
	}
	if template, _ := cfntemplate.Parse(input.Name, input.Data); template != nil {
		template.Constructs = input.constructs
		assembly.Reword(findings, template, subjects)
	}
}

func (f *lintFlags) checkSpec(file build.File) (findings diag.Findings, listed []string) {
	var built build.Result
	s, err := loadSpec(file, f.options.BaseDir)
	if err == nil {
		built, listed, err = buildSpecReading(s, f.options, build.Leave, "-")
	}
	if err != nil {
		return diag.Findings{rule.UnreadableFile.At(diag.Position{File: file.Name}, "", "%v", err)}, nil
	}
	return built.Findings, listed
}

// withoutLongLines gives up the excerpts of a minified file, since each would
// mean searching all of it for secrets.
func withoutLongLines(data []byte) []byte {
	lines := bytes.Split(textfile.Decode(data), []byte("\n"))
	for i, line := range lines {
		if len(line) > mime.MaxSize {
			lines[i] = nil
		}
	}
	return bytes.Join(lines, []byte("\n"))
}
