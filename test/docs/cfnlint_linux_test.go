package docs

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestTheAssociationPassesCfnLint(t *testing.T) {
	guesttest.Slow(t)
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if strings.Contains(b.text, "AWS::SSM::Association") {
				wantCfnLintToPass(t, "Parameters:\n  WebGroup: {Type: String}\n"+b.text)
				return
			}
		}
	}
	t.Fatal("the manual shows no association")
}

// wantCfnLintToPass takes a template that has a Parameters section.
func wantCfnLintToPass(t *testing.T, template string) {
	t.Helper()
	home, _ := os.UserHomeDir()
	python := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff/tools/cfn-lint/bin/python")
	if _, err := os.Stat(python); err != nil {
		guesttest.Skip(t, "cfn-lint is not installed: run scripts/install-tools.sh with micromamba on the PATH")
	}
	// The one finding, an unused parameter, shows that cfn-lint has looked.
	cmd := exec.CommandContext(t.Context(), python, "-c", "from cfnlint.runner import main; main()", "--format", "parseable")
	cmd.Stdin = strings.NewReader(strings.Replace(template, "Parameters:\n", "Parameters:\n  Unused: {Type: String}\n", 1))
	cmd.Env = append(fakeaws.Env("http://127.0.0.1:1"), "HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if found := strings.TrimSpace(string(out)); !strings.Contains(found, "Parameter Unused") || strings.Contains(found, "\n") {
		t.Errorf("cfn-lint: %v\n%s", err, out)
	}
}
