package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/base/printable"
)

const starterName = "liftoff.yaml"

const starterSpec = `version: 1

# Scripts and cloud-config run in this order. A part can also be a file: - install.sh
parts:
  - content: |
      #!/bin/bash
      set -euo pipefail
      mkdir -p /opt/app
      echo hello > /opt/app/greeting

# These must hold before the stack hears SUCCESS. Others are unit, http and tcp.
checks:
  - command: test -s /opt/app/greeting

# The instance's tags say which stack and resource wait for it.
signal:
  discover: true

# For an image without the agent, run "liftoff publish s3://BUCKET/PREFIX" and add:
# agent: locked
`

const nextSteps = `wrote %s. Edit it, and then see how it boots, which takes Linux:
  sudo liftoff rehearse %[2]s
To make the user data, run:
  liftoff build %[2]s -o user-data
`

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FILE | DIR]",
		Short: "Write a short working spec to start from",
		Long: `Write a short working spec to FILE, or to ` + starterName + ` in DIR or the working folder.
- is standard output. Nothing is ever overwritten.`,
		Example: "  liftoff init\n  liftoff init web.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE:    action(writeStarter),
	}
}

func writeStarter(cmd *cobra.Command, args []string) error {
	name := starterName
	if len(args) > 0 {
		name = args[0]
	}
	switch info, err := os.Stat(name); {
	case name == "":
		return usageErrorf("the name is empty")
	case name == "-":
		_, err := io.WriteString(cmd.OutOrStdout(), starterSpec)
		return err
	case len(args) > 0 && (err == nil && info.IsDir() || os.IsPathSeparator(name[len(name)-1])):
		name = filepath.Join(name, starterName)
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, withoutPath(err))
	}
	if err := writeNewFile(name, starterSpec); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already, and was left as it is: give init another name", name)
	} else if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, withoutPath(err))
	}
	cmd.PrintErrf(nextSteps, printable.Line(name), pathWord(name))
	return nil
}

// writeNewFile follows no link, and leaves no half of a file behind.
func writeNewFile(name, text string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name) // The first error is the one to tell.
	}
	return err
}
