package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/yamlx"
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

// launchOf is what the flags say or, where they are silent and input is a spec, what that says.
func launchOf(input []byte, options compose.Options) nodeconfig.Launch {
	launch := nodeconfig.Launch{Target: options.Target, CustomImage: options.CustomImage}
	if compose.IsSpec(input) {
		root, _ := yamlx.Parse(textfile.Clean(input), yamlx.InFile("")) // Building it reports the faults.
		if target := root.Get("target"); target != nil && launch.Target == "" {
			launch.Target = strings.ToLower(target.Text)
		}
		launch.CustomImage = launch.CustomImage || root.Get("eks").Get("custom_image").IsTrue()
	}
	return launch
}

// launchFlags adds --custom-image and --target, and makes an unknown target a usage error.
func launchFlags(cmd *cobra.Command, options *compose.Options) {
	cmd.Flags().BoolVar(&options.CustomImage, "custom-image", false, "the managed group's launch template names an image, so EKS adds nothing")
	choices := strings.Join(compose.Targets(), ", ")
	cmd.Flags().Func("target", "the `TARGET` that takes the user data: "+choices, func(value string) error {
		if options.Target = strings.ToLower(value); !slices.Contains(compose.Targets(), options.Target) {
			return fmt.Errorf("cannot build for the target %q: %s", value, wording.Hint(value, compose.Targets()))
		}
		return nil
	})
}
