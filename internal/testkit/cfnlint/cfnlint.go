// Package cfnlint runs the real cfn-lint, which scripts/install-tools.sh installs.
package cfnlint

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// Find gives a function that runs cfn-lint, which prints a line for each finding.
func Find(t *testing.T) func(files ...string) ([]byte, error) {
	t.Helper()
	guesttest.Slow(t)
	home, _ := os.UserHomeDir()
	tool := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff", "tools", "cfn-lint", "bin", "python")
	if _, err := os.Stat(tool); err != nil {
		guesttest.Skip(t, "cfn-lint is not installed: run scripts/install-tools.sh with micromamba on the PATH")
	}
	return func(files ...string) ([]byte, error) {
		// This is the entry point that the package declares. conda-forge's command names another, which is not there.
		const main = "import sys; from cfnlint.runner import main; sys.exit(main())"
		cmd := exec.CommandContext(t.Context(), tool, append([]string{"-c", main, "--format", "parseable", "--"}, files...)...)
		cmd.Env = append(fakeaws.Env("http://127.0.0.1:1"), "HOME="+t.TempDir())
		return cmd.CombinedOutput()
	}
}
