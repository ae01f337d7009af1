package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/suggest"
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

// targetFlag adds --target, and makes an unknown one a usage error.
func targetFlag(cmd *cobra.Command, target *string) {
	choices := strings.Join(compose.Targets(), ", ")
	cmd.Flags().Func("target", "the `TARGET` that takes the user data: "+choices, func(value string) error {
		if *target = strings.ToLower(value); !slices.Contains(compose.Targets(), *target) {
			return fmt.Errorf("cannot build for the target %q: %s", value, suggest.Hint(value, compose.Targets()))
		}
		return nil
	})
}
