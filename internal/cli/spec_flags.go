package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
)

// assignments is a flag that takes NAME=VALUE. It is parsed after the flags, whose
// errors would quote a value that may be secret.
type assignments []string

func (a *assignments) parse() (map[string]string, error) {
	set := map[string]string{}
	for _, assignment := range *a {
		name, value, assigns := strings.Cut(assignment, "=")
		if !assigns || name == "" {
			return nil, usageErrorf("--set takes NAME=VALUE")
		}
		set[name] = value
	}
	return set, nil
}

// valueFlags is the flags --set and --set-file.
type valueFlags struct {
	given assignments
	files []string
}

func (a *valueFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(&a.given), "set", nil, "fill a spec's {ref: NAME}, as `NAME=VALUE` (repeatable)")
	cmd.Flags().StringArrayVar(&a.files, "set-file", nil, "fill refs from `FILE`: a YAML or JSON mapping, or CloudFormation's parameters (repeatable)")
}

// into gives the options their Set and Values. A faulty file is shown, and ends the command.
func (a *valueFlags) into(cmd *cobra.Command, options *build.Options) (err error) {
	options.Values = map[string]string{}
	if options.Set, err = a.given.parse(); err != nil {
		return err
	}
	for i, name := range a.files {
		if err := checkValuesName(cmd, name, a.files[:i]); err != nil {
			return err
		}
		file, err := readBuildInput(cmd.InOrStdin(), name)
		if err != nil {
			return usageErrorf("cannot read --set-file %s: %w", name, withoutPath(err))
		}
		values, findings := spec.ReadValues(file.Name, file.Data)
		if findings.HasErrors() {
			printFindings(cmd.ErrOrStderr(), findings, []build.File{{Name: file.Name}}) // With no excerpt, which would show a value.
			if cmd.Name() == "diff" {
				return exitWith(exitUsage) // Its 1 means a difference.
			}
			return exitWith(exitFailed)
		}
		maps.Copy(options.Values, values)
	}
	return nil
}

func checkValuesName(cmd *cobra.Command, name string, earlier []string) error {
	switch output, template := cmd.Flag("output"), cmd.Flag("template"); {
	case name == "":
		return usageErrorf("--set-file is empty")
	case name == "-" && (slices.Contains(earlier, "-") || slices.Contains(cmd.Flags().Args(), "-") || template != nil && template.Value.String() == "-"):
		return usageErrorf("standard input can be read only once")
	case output != nil && isSameRegularFile(name, output.Value.String()):
		return usageErrorf("-o %s would overwrite an input", output.Value)
	}
	return nil
}

// valuesFor is all that --set gives, and from values files each name that is known.
func valuesFor(options build.Options, isKnown func(name string) bool) map[string]string {
	values := map[string]string{}
	for name, value := range options.Values {
		if isKnown(name) {
			values[name] = value
		}
	}
	maps.Copy(values, options.Set)
	return values
}

// launchFlags adds --custom-image and --target, and makes an unknown target a usage error.
func launchFlags(cmd *cobra.Command, options *build.Options) {
	cmd.Flags().BoolVar(&options.CustomImage, "custom-image", false, "the managed group's launch template names an image, so EKS adds nothing")
	choices := strings.Join(build.Targets(), ", ")
	cmd.Flags().Func("target", "the `TARGET` that takes the user data: "+choices, func(value string) error {
		if options.Target = strings.ToLower(value); !slices.Contains(build.Targets(), options.Target) {
			return fmt.Errorf("cannot build for the target %q: %s", value, wording.Hint(value, build.Targets()))
		}
		return nil
	})
}
