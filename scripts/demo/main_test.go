package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestDemoShowsBothEndingsAndLeavesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the agent runs only on Linux")
	}
	temp := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "run", "./scripts/demo")
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "TMPDIR="+temp)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{"web      CREATE_COMPLETE", "step validate exited with status 3", "port=eighty is not a number", "ROLLBACK_COMPLETE"} {
		if !strings.Contains(string(out), want) {
			t.Errorf("the demo does not show %q:\n%s", want, out)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
