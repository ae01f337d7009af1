package cli

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/rehearse"
)

// readInput puts the user data to boot in the config.
func (f *rehearseFlags) readInput(cmd *cobra.Command, args []string) error {
	options := build.Options{BaseDir: f.baseDir, Resource: f.resource, Standalone: f.config.Standalone}
	err := f.set.into(cmd, &options)
	if err != nil {
		return err
	}
	files, findings := readBuildInputs(cmd.InOrStdin(), args)
	if !findings.HasErrors() {
		findings, err = f.makeUserData(files, options)
	}
	if err == nil && !findings.HasErrors() && f.update != "" {
		newer, unread := readBuildInputs(cmd.InOrStdin(), []string{f.update})
		if !unread.HasErrors() {
			unread, err = f.readUpdate(newer[0], options)
		}
		files, findings = append(files, newer...), append(findings, unread...)
	}
	f.findings = findings
	if printFindings(cmd.ErrOrStderr(), findings, files); err == nil && findings.HasErrors() {
		return exitWith(exitFailed)
	}
	return err
}

// readUpdate evaluates the newer template with the same values, as far as it still has their names.
func (f *rehearseFlags) readUpdate(file build.File, options build.Options) (findings diag.Findings, err error) {
	if f.config.Template == nil || filekind.Of(file.Data) != filekind.Template {
		return nil, usageErrorf("--update changes one CloudFormation template to another, so both files must be templates")
	}
	template, findings := cfntemplate.Parse(file.Name, file.Data)
	if template == nil {
		return findings, nil
	}
	f.config.Update, err = f.config.Template.Updated(template, valuesFor(options, template.Defines))
	if err != nil {
		return findings, usageErrorf("--update: %w", err)
	}
	return findings, nil
}

func (f *rehearseFlags) makeUserData(files []build.File, options build.Options) (findings diag.Findings, err error) {
	first := files[0]
	switch alone, kind := len(files) == 1, filekind.Of(first.Data); {
	case alone && kind == filekind.Template:
		template, findings := cfntemplate.Parse(first.Name, first.Data)
		if template == nil {
			return findings, nil
		}
		if f.config.UserData, f.config.Template, err = rehearse.FromTemplate(template, f.resource, valuesFor(options, template.Defines)); err != nil {
			return findings, usageErrorf("%w", err)
		}
		return findings, nil
	case alone && kind == filekind.Spec:
		s, err := loadSpec(first, options.BaseDir)
		if err != nil {
			return nil, err
		}
		options.Set = valuesFor(options, func(name string) bool { return slices.Contains(spec.Names(s.Refs()), name) })
		rehearse.FillRefs(s.Refs(), options.Set)
		built, err := buildSpec(s, options, build.Refuse, "-")
		f.config.UserData, f.config.Assets = built.UserData, built.Source().Or(f.config.Assets)
		return built.Findings, err
	case f.resource != "":
		options.Stack = rehearse.StackName
	case alone && len(options.Set) == 0:
		// EC2's API takes base64, and the instance gets what is inside.
		if f.config.UserData, err = base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(textfile.Decode(first.Data))); err != nil {
			f.config.UserData = first.Data
		}
		return nil, nil
	}
	built, err := buildInputs(files, options, build.Refuse, "-")
	f.config.UserData = built.UserData
	return built.Findings, err
}
