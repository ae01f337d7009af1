// Package cdk synthesizes apps with the real AWS CDK, so that tests get templates as its users do.
package cdk

import (
	"os"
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
	modules, assembly := install(tb), tb.TempDir()
	cmd := exec.CommandContext(tb.Context(), "node", app)
	// The library calls no AWS, and gets nothing with which it could.
	cmd.Env = append(fakeaws.Env("http://127.0.0.1:1"), "NODE_PATH="+modules, "CDK_OUTDIR="+assembly, "HOME="+tb.TempDir())
	cmd.Env = append(cmd.Env, env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("synthesizing %s: %v\n%s", app, err, out)
	}
	return assembly
}

// install returns the node_modules that has the pinned CDK.
func install(tb testing.TB) string {
	tb.Helper()
	for _, program := range []string{"node", "npm"} {
		if _, err := exec.LookPath(program); err != nil {
			guesttest.Skip(tb, "the CDK needs Node.js 20 or later, and npm")
		}
	}
	checkout, err := exec.CommandContext(tb.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/liftoff/liftoff").Output()
	if err != nil {
		tb.Fatalf("finding the checkout: %v", err)
	}
	cmd := exec.CommandContext(tb.Context(), "bash", filepath.Join(strings.TrimSpace(string(checkout)), "scripts", "install-cdk.sh"))
	cmd.Stderr = os.Stderr
	modules, err := cmd.Output()
	if err != nil {
		tb.Fatalf("scripts/install-cdk.sh: %v", err)
	}
	return strings.TrimSpace(string(modules))
}
