// Package cdk synthesizes apps with the real AWS CDK, so that tests get templates as its users do.
package cdk

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// Synthesize runs an app, which is a JavaScript file that requires aws-cdk-lib, and returns the
// folder of its cloud assembly. A stack's template there is NAME.template.json. env is for the app.
// The test is in the full tier. It installs the CDK on first use, and is skipped without Node.js and npm.
func Synthesize(tb testing.TB, app string, env ...string) (assembly string) {
	tb.Helper()
	guesttest.Slow(tb)
	Require(tb)
	return Run(tb, "", app, append(env, "NODE_PATH="+Script(tb, "install-cdk.sh"))...)
}

// Run is Synthesize for an app in a folder that has its own modules.
func Run(tb testing.TB, dir, app string, env ...string) (assembly string) {
	tb.Helper()
	assembly = tb.TempDir()
	cmd := exec.CommandContext(tb.Context(), "node", app)
	// The library calls no AWS, and gets nothing with which it could.
	cmd.Dir, cmd.Env = dir, append(fakeaws.Env("http://127.0.0.1:1"), "CDK_OUTDIR="+assembly, "HOME="+tb.TempDir())
	cmd.Env = append(cmd.Env, env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("synthesizing %s: %v\n%s", app, err, out)
	}
	return assembly
}

// Require skips a test on a machine that cannot run the CDK.
func Require(tb testing.TB) {
	tb.Helper()
	if missing, err := script(tb, "has-node.sh").CombinedOutput(); err != nil {
		guesttest.Skip(tb, strings.TrimSpace(string(missing)))
	}
}

func script(tb testing.TB, name string, args ...string) *exec.Cmd {
	tb.Helper()
	checkout, err := exec.CommandContext(tb.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/liftoff/liftoff").Output()
	if err != nil {
		tb.Fatalf("finding the checkout: %v", err)
	}
	return exec.CommandContext(tb.Context(), "bash", append([]string{filepath.Join(strings.TrimSpace(string(checkout)), "scripts", name)}, args...)...)
}

// Script runs a file of scripts/, and returns what it prints.
func Script(tb testing.TB, name string, args ...string) string {
	tb.Helper()
	var stderr strings.Builder
	cmd := script(tb, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("scripts/%s: %v\n%s", name, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}
