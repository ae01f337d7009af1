package userdata_test

import (
	"fmt"
	"testing"

	"github.com/liftoff/liftoff/internal/format/userdata"
)

func TestInRunOrder(t *testing.T) {
	work := map[string]string{"users_groups": "users", "write_files": "files", "set_hostname": "name"}
	for mediaType, module := range userdata.ScriptModules {
		work[module] = mediaType[len("text/x-shell"):]
	}
	const want = "[{local [name]} {network [files users]} {config []} {final [script-per-once script-per-boot script-per-instance script]}]"
	if got := fmt.Sprint(userdata.InRunOrder(work)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestNoModuleIsLeftOutQuietly(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a misspelt module was accepted")
		}
	}()
	userdata.InRunOrder(map[string]int{"write_file": 1})
}
