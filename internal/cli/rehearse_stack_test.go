package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/rehearse"
)

func TestRehearsedSpecWithOnlyAResourceSignalsTheRehearsalsStack(t *testing.T) {
	name := filepath.Join(t.TempDir(), "liftoff.yaml")
	if err := os.WriteFile(name, []byte("version: 1\nsignal: {resource: Web}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var flags rehearseFlags
	if err := flags.readInput(&cobra.Command{}, []string{name}); err != nil {
		t.Fatal(err, flags.findings)
	}
	if want := `"stack":"` + rehearse.StackName + `"`; !bytes.Contains(flags.config.UserData, []byte(want)) {
		t.Errorf("no %s in:\n%s", want, flags.config.UserData)
	}
}
