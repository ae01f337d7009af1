//go:build !linux

package cli

import "github.com/spf13/cobra"

// metadataCommands are for Linux instances only.
func metadataCommands() []*cobra.Command { return nil }
