package cli

import "github.com/spf13/cobra"

// Commands returns the command tree, from which man pages and completions are made.
func Commands() *cobra.Command { return newRootCommand() }
