package cli

import "github.com/spf13/cobra"

// addCobraCommands adds help and completion now, as cobra would later, so that
// they can have examples like the others.
func addCobraCommands(root *cobra.Command) {
	examples := map[string]string{
		"help":       "  liftoff help build",
		"completion": "  source <(liftoff completion bash)",
		"bash":       "  source <(liftoff completion bash)",
		"zsh":        "  source <(liftoff completion zsh)",
		"fish":       "  liftoff completion fish | source",
		"powershell": "  liftoff completion powershell | Out-String | Invoke-Expression",
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		for _, cmd := range append([]*cobra.Command{cmd}, cmd.Commands()...) {
			if example, ok := examples[cmd.Name()]; ok {
				cmd.Example = example
			}
		}
	}
}
