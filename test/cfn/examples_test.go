package cfn

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/liftoff/liftoff/internal/cli"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/cfnlint"
)

var update = flag.Bool("update", false, "write the wired examples anew")

const (
	asLiftoff    = "RUN_AS_LIFTOFF=1"
	deadEndpoint = "http://127.0.0.1:1"
)

// TestMain lets the test binary stand in for liftoff, which spares a second link.
func TestMain(m *testing.M) {
	if name, _, _ := strings.Cut(asLiftoff, "="); os.Getenv(name) != "" {
		os.Exit(cli.Main(os.Args))
	}
	os.Exit(m.Run())
}

func liftoff(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, said strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(fakeaws.Env(deadEndpoint), asLiftoff), &out, &said
	if err := cmd.Run(); err != nil {
		t.Fatalf("liftoff %s: %v\n%s%s", args, err, &out, &said)
	}
	return out.String(), said.String()
}

func examples(t *testing.T) []string {
	t.Helper()
	folders, _ := filepath.Glob("../../examples/cloudformation/*")
	if len(folders) == 0 {
		t.Fatal("found no examples")
	}
	return folders
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, name string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestWiredExamplesAreCurrent(t *testing.T) {
	for _, folder := range examples(t) {
		spec, kept := folder+"/liftoff.yaml", folder+"/wired.yaml"
		wired, said := liftoff(t, "build", spec, "--template", folder+"/template.yaml")
		if *update {
			write(t, kept, []byte(wired))
		}
		if strings.Contains(said, "warning") {
			t.Error(said)
		}
		if diff := udiff.Unified(kept, "built", string(read(t, kept)), wired); diff != "" {
			t.Errorf("run go test ./test/cfn -update\n%s", diff)
		}
		if again, _ := liftoff(t, "build", spec, "--template", kept); again != wired {
			t.Errorf("wiring %s again changes it", kept)
		}
	}
}

func TestExamplesPassOurLint(t *testing.T) {
	for _, folder := range examples(t) {
		if found, _ := liftoff(t, "lint", "--format", "json", folder+"/liftoff.yaml", folder+"/wired.yaml"); strings.Contains(found, `"rule"`) {
			t.Error(found)
		}
	}
}

// cfn-lint is slow to start, so one run takes every file, and a broken one to show that it looks.
func TestExamplesPassCfnLint(t *testing.T) {
	cfnLint := cfnlint.Find(t)
	scratch := t.TempDir()
	var files []string
	for _, folder := range examples(t) {
		files = append(files, folder+"/wired.yaml", wiredAsJSON(t, folder, scratch))
	}
	files = append(files, wiredWithRoles(t, scratch)...)
	files = append(files, wiredForStockImages(t, scratch)...)
	broken := write(t, filepath.Join(scratch, "broken.yaml"), bytes.Replace(read(t, files[0]), []byte("Ref: AWS::StackId"), []byte("Ref: Missing"), 1))

	out, err := cfnLint(append([]string{broken}, files...)...)
	if err == nil || !bytes.HasPrefix(out, []byte(broken)) && !bytes.Contains(out, []byte("\n"+broken)) {
		t.Fatalf("cfn-lint finds no fault with a broken ref in user data: %v\n%s", err, out)
	}
	for line := range strings.SplitSeq(string(out), "\n") {
		if line != "" && !strings.HasPrefix(line, broken) {
			t.Error(line)
		}
	}
}
