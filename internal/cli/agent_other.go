//go:build !linux

package cli

import "github.com/spf13/cobra"

// instanceCommands need systemd.
func instanceCommands() []*cobra.Command { return nil }
