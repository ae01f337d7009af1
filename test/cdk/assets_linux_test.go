package cdk_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/testkit/cdk"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestAStageRehearsesWithItsAssets(t *testing.T) {
	t.Parallel()
	assembly := cdk.Synthesize(t, "testdata/assets.js")
	if out := run(t, "/", 2, guesttest.Binary(t), "rehearse", assembly, "--resource=Web/Server", "--json"); !strings.Contains(out, "one of Prod/Web/Server, Test/Web/Server") {
		t.Errorf("a path that both stages have:\n%s", out)
	}
	_, files := boot(t, assembly, 0, "--resource=Test/Web/Server")
	for name, want := range map[string]string{
		"stage": "Test", "file": read(t, "testdata/assets.js"), "folder/boot/install.sh": read(t, "testdata/app/boot/install.sh"),
	} {
		if got := read(t, files, "srv", name); got != want {
			t.Errorf("/srv/%s has %q, want %q", name, got, want)
		}
	}
}
