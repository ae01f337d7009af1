package cdk_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/cdk"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// TestPackage compiles the package and runs its own tests, so that make test counts them or says why not.
func TestPackage(t *testing.T) {
	t.Parallel()
	cdk.Require(t)
	cdk.Script(t, "install-cdk-modules.sh")
	out := run(t, "../../cdk", 0, "env", "LIFTOFF_TEST_BINARY="+guesttest.Binary(t), "npm", "test")
	if !regexp.MustCompile(`(?m)^\S+ pass [1-9]`).MatchString(out) {
		t.Errorf("no test ran:\n%s", out)
	}
}

// run gives a program's standard output, where no AWS answers. The test ends unless it exits with status.
func run(t *testing.T, dir string, status int, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), fakeaws.Env("http://127.0.0.1:1")...)
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s: want status %d, got %v\n%s%s", cmd, status, err, out, &stderr)
	}
	return string(out)
}
