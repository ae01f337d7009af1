package agentfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/internal/format/plan"
)

func TestPackTakesWhatIsShippedUnlessDamaged(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	program := Program{Path: filepath.Join(t.TempDir(), Name("arm64")), Arch: "arm64", Data: []byte("a program")}
	folder := filepath.Join(filepath.Dir(program.Path), "packed", plan.Digest(program.Data))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"damaged", "shipped"} {
		if err := os.WriteFile(filepath.Join(folder, plan.Digest([]byte("shipped"))+plan.PackedSuffix), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if taken := string(program.Pack(func() {})) == content; taken != (content == "shipped") {
			t.Errorf("the %s file is taken: %t", content, taken)
		}
	}
}
