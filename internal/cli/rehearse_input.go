package cli

import (
	"bytes"
	"encoding/base64"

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
	set, err := f.set.parse()
	if err != nil {
		return err
	}
	files, findings := readBuildInputs(cmd.InOrStdin(), args)
	if !findings.HasErrors() {
		findings, err = f.makeUserData(files, set)
	}
	if printFindings(cmd.ErrOrStderr(), findings, files); err == nil && findings.HasErrors() {
		return exitWith(exitFailed)
	}
	return err
}

func (f *rehearseFlags) makeUserData(files []build.File, set map[string]string) (findings diag.Findings, err error) {
	first, options := files[0], build.Options{Set: set, Resource: f.resource, Standalone: f.config.Standalone}
	switch alone, kind := len(files) == 1, filekind.Of(first.Data); {
	case alone && kind == filekind.Template:
		template, findings := cfntemplate.Parse(first.Name, first.Data)
		if template == nil {
			return findings, nil
		}
		if f.config.UserData, f.config.Template, err = rehearse.FromTemplate(template, f.resource, set); err != nil {
			return findings, usageErrorf("%w", err)
		}
		return findings, nil
	case alone && kind == filekind.Spec:
		s := spec.Load(first.Name, first.Data)
		rehearse.FillRefs(s.Refs(), set)
		built, err := buildSpec(s, options, build.Refuse, "-")
		f.config.UserData = built.UserData
		return built.Findings, err
	case f.resource != "":
		options.Stack = rehearse.StackName
	case alone && len(set) == 0:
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
