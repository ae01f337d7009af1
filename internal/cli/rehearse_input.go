package cli

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/embedded/readers"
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
	update := f.update
	if len(args) == 1 {
		if args[0], err = templateIn(args[0], f.resource); err == nil && update != "" {
			update, err = templateIn(update, f.resource)
		}
	}
	if err != nil {
		return err
	}
	files, findings := readBuildInputs(cmd.InOrStdin(), args)
	var newer *cfntemplate.Template
	var newerFiles []build.File
	if !findings.HasErrors() && f.update != "" {
		if newerFiles, findings = readBuildInputs(cmd.InOrStdin(), []string{update}); !findings.HasErrors() {
			if newer, findings, err = parseUpdate(files, newerFiles[0]); newer != nil {
				f.takeAssembly(newer, update)
			}
		}
	}
	if err == nil && !findings.HasErrors() {
		var own diag.Findings
		own, err = f.makeUserData(cmd, files, newer, options)
		findings = append(own, findings...)
	}
	f.findings = findings
	if printFindings(cmd.ErrOrStderr(), findings, append(files, newerFiles...)); err == nil && findings.HasErrors() {
		return exitWith(exitFailed)
	}
	return err
}

// takeAssembly adds the paths and the assets of a template that lies in the CDK's output.
func (f *rehearseFlags) takeAssembly(template *cfntemplate.Template, file string) {
	if folder, stack := stackOf(file); folder != nil {
		template.Constructs, f.config.Published = stack.Paths, cmp.Or(f.config.Published, &rehearse.Published{})
		f.config.Published.Add(folder, stack)
	}
}

func parseUpdate(files []build.File, newer build.File) (*cfntemplate.Template, diag.Findings, error) {
	if len(files) != 1 || filekind.Of(files[0].Data) != filekind.Template || filekind.Of(newer.Data) != filekind.Template {
		return nil, nil, usageErrorf("--update changes one CloudFormation template to another, so both files must be templates")
	}
	template, findings := cfntemplate.Parse(newer.Name, newer.Data)
	return template, findings, nil
}

// evaluate gives the template and its update, if any, the same values. A name need be in only one of them.
func (f *rehearseFlags) evaluate(template, newer *cfntemplate.Template, options build.Options) (err error) {
	values := valuesFor(options, template.Defines)
	maps.DeleteFunc(values, func(name, _ string) bool { return newer != nil && newer.Defines(name) && !template.Defines(name) })
	if f.config.UserData, f.config.Template, err = rehearse.FromTemplate(template, f.resource, values); err != nil {
		return usageErrorf("%w", err)
	}
	if newer == nil {
		return nil
	}
	if f.config.Update, err = f.config.Template.Updated(newer, valuesFor(options, newer.Defines)); err != nil {
		return usageErrorf("--update: %w", err)
	}
	return nil
}

func (f *rehearseFlags) makeUserData(cmd *cobra.Command, files []build.File, newer *cfntemplate.Template, options build.Options) (findings diag.Findings, err error) {
	first := files[0]
	switch alone, kind := len(files) == 1, filekind.Of(first.Data); {
	case alone && kind == filekind.Template:
		template, findings := cfntemplate.Parse(first.Name, first.Data)
		if template == nil {
			return findings, nil
		}
		f.takeAssembly(template, first.Name)
		return findings, f.evaluate(template, newer, options)
	case alone && readers.For(kind) != nil:
		if len(options.Set) > 0 {
			return nil, usageErrorf("--set fills a spec's refs or a template's parameters, and %s is %s", first.Name, kind)
		}
		u, err := chooseEmbedded(cmd, first, readers.For(kind), f.resource)
		f.config.UserData = u.Data
		return nil, err
	case alone && kind == filekind.Spec:
		s, err := loadSpec(first, options.BaseDir)
		if err != nil {
			return nil, err
		}
		options.Set = valuesFor(options, func(name string) bool { return slices.Contains(spec.Names(s.Refs()), name) })
		rehearse.FillRefs(s.Refs(), options.Set)
		options.HomeStack = rehearse.StackName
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
