package cfnhup

import (
	"testing"

	"github.com/liftoff/liftoff/internal/instance/host"
)

func TestOnlyAnotherInstancesStateIsSureToBeUnused(t *testing.T) {
	for stored, want := range map[string]bool{
		`{"liftoff_version": 1, "instance": "i-this"}`:    true,
		`{"liftoff_version": 1, "instance": "i-builder"}`: false,
		`{"hook|Resources.Web": "of AWS's cfn-hup"}`:      true,
	} {
		h, err := host.At(t.TempDir())
		if err != nil || mayBeOf(h, "i-this") {
			t.Fatalf("an empty machine has state, or %v", err)
		}
		if err := h.WriteFile(stateFile, []byte(stored), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := mayBeOf(h, "i-this"); got != want {
			t.Errorf("%s: got %t", stored, got)
		}
	}
}
