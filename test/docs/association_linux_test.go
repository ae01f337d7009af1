package docs

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestTheAssociationPassesCfnLint(t *testing.T) {
	guesttest.Slow(t)
	home, _ := os.UserHomeDir()
	python := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff/tools/cfn-lint/bin/python")
	if _, err := os.Stat(python); err != nil {
		guesttest.Skip(t, "cfn-lint is not installed: run scripts/install-tools.sh with micromamba on the PATH")
	}
	blocks := readPage(t, "docs/guides/reports.md").blocks
	i := slices.IndexFunc(blocks, func(b block) bool { return strings.Contains(b.text, "AWS::SSM::Association") })
	if i < 0 {
		t.Fatal("the manual shows no association")
	}
	// The one finding, an unused parameter, shows that cfn-lint has looked.
	cmd := exec.CommandContext(t.Context(), python, "-c", "from cfnlint.runner import main; main()", "--format", "parseable")
	cmd.Stdin = strings.NewReader(blocks[i].text + "Parameters:\n  WebGroup: {Type: String}\n  Unused: {Type: String}\n")
	cmd.Env = append(fakeaws.Env("http://127.0.0.1:1"), "HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if found := strings.TrimSpace(string(out)); !strings.Contains(found, "Parameter Unused") || strings.Contains(found, "\n") {
		t.Errorf("cfn-lint: %v\n%s", err, out)
	}
}
