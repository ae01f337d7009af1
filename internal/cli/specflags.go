package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/base/wording"
)

// assignments is the flag --set. It is parsed after the flags, whose errors would
// quote a value that may be secret.
type assignments []string

func (a *assignments) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(a), "set", nil, "fill a spec's {ref: NAME}, as `NAME=VALUE` (repeatable)")
}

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
