package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/embedded"
)

// chooseEmbedded takes one user data out of a plan or a manifest, for a command that shows what it holds.
func chooseEmbedded(cmd *cobra.Command, file build.File, read embedded.Reader, resource string) (embedded.UserData, error) {
	all, findings := read(file.Name, file.Data)
	hasAny := slices.ContainsFunc(all, func(u embedded.UserData) bool { return !u.Absent })
	if printFindingsAround(cmd, findings, file); findings.HasErrors() && !hasAny {
		return embedded.UserData{}, exitWith(exitFailed)
	}
	u, err := embedded.Choose(all, resource)
	switch {
	case err != nil:
		return u, usageErrorf("%s: %w", file.Name, err)
	case u.Absent && u.NodeClass:
		return u, usageErrorf("%s: the node class %s has no user data", file.Name, u.Name)
	case u.Absent:
		return u, fmt.Errorf("%s has no user data once the plan is applied", u.Name)
	case u.Unknown != "":
		return u, fmt.Errorf("the user data of %s is %s", u.Name, u.Unknown)
	case u.Sensitive:
		return u, fmt.Errorf("the user data of %s is sensitive, and %s would show it: write it to a file yourself, and give that", u.Name, cmd.Name())
	}
	return u, nil
}

// printFindingsAround shows a reader's findings with no excerpt, since any line of a plan may have a secret.
func printFindingsAround(cmd *cobra.Command, findings diag.Findings, file build.File) {
	printFindings(cmd.ErrOrStderr(), findings, []build.File{{Name: file.Name}})
}
