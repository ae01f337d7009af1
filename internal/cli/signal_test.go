package cli

import (
	"testing"

	"github.com/liftoff/liftoff/internal/fakeaws"
)

func TestSignalNeedsNoRoleAndNoRegion(t *testing.T) {
	for code, status := range map[string]string{"0": fakeaws.Success, "3": fakeaws.Failure} {
		w := setup{}.start(t)
		w.run("liftoff", "signal", "-e", code, "--stack", "web", "--resource", "Group").want(t, 0)
		if got := w.wantSignal(status); got.Auth != fakeaws.AuthCFNV1 || got.UniqueID != w.instance.ID() {
			t.Errorf("got %+v", got)
		}
	}
}
