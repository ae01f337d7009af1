package cli

import (
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
)

func TestScriptsAreReadWithTheFlagsThatCFNSignalTakes(t *testing.T) {
	var flags pflag.FlagSet
	new(outcomeFlags).register(&flags)
	new(signalFlags).register(&flags)
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if names = append(names, "help"); !slices.Equal(names, selfsignal.FlagNames) {
		t.Errorf("cfn-signal takes %v, and scripts are read with %v", names, selfsignal.FlagNames)
	}
}
