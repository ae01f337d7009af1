package cli

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/diff"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// userData is what an instance would get. One layer of base64 is only how user data
// travels, and the AWS CLI's JSON has had its layer already.
func (f *diffFlags) userData(cmd *cobra.Command, name string, file build.File) ([]byte, error) {
	if holdsUserData(file) {
		return f.chosenUserData(cmd, file)
	}
	if len(file.Data) > mime.MaxInput {
		return file.Data, nil // To be refused for its size.
	}
	if data, wrapped, err := userdata.FromAWSJSON(file.Data); err != nil {
		return nil, cannotCompare(name, fmt.Errorf("%w\n  hint: %s", err, userdata.AWSJSONHint))
	} else if wrapped {
		return data, nil
	}
	if filekind.Of(file.Data) == filekind.Spec {
		return f.buildSpec(cmd, file)
	}
	if data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(string(textfile.Decode(file.Data)))); err == nil && len(data) > 0 {
		return data, nil
	}
	return file.Data, nil
}

// buildSpec lets a value go unused, since a ref may be new.
func (f *diffFlags) buildSpec(cmd *cobra.Command, file build.File) ([]byte, error) {
	s, err := loadSpec(file, f.options.BaseDir)
	if err != nil {
		return nil, cannotCompare(file.Name, err)
	}
	options := f.options
	options.Set, options.Values = nil, valuesFor(f.options, func(string) bool { return true })
	if s.Launch(options.Launch()).Target == "" {
		options.Target = f.heldFor
	}
	f.nodeClass = f.nodeClass || s.Launch(options.Launch()).Target == nodeconfig.Karpenter
	built, err := buildSpec(s, options, build.Refuse, "-")
	if err != nil {
		return nil, cannotCompare(file.Name, err)
	}
	f.refs = slices.Concat(f.refs, spec.Names(s.Refs()), spec.Names(built.Refs))
	if built.Findings.HasErrors() {
		printFindings(cmd.ErrOrStderr(), built.Findings, []build.File{file})
		return nil, exitWith(exitUsage)
	}
	f.built = f.built.Or(built.Source())
	return built.UserData, nil
}

// seeThrough gives both sides their objects, or neither.
func (f *diffFlags) seeThrough(cmd *cobra.Command, stubs [2]diff.UserData) (whole [2]diff.UserData, err error) {
	for i, stub := range stubs {
		switch whole[i], err = stub.With(f.built.Or(f.objects)); {
		case err == nil:
		case f.objects != nil:
			return whole, cannotCompare("the assets", err)
		default:
			cmd.PrintErrln("only the stubs are compared: pass --assets-dir to compare what they stand for")
			return stubs, nil
		}
	}
	return whole, nil
}
