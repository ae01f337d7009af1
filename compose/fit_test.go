package compose_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

// Generated text compresses too well to show anything, so this is real code:
// Debian's own maintainer scripts, joined.
func TestFortyFiveKilobytesOfShellFit(t *testing.T) {
	names, _ := filepath.Glob(guesttest.Image(t, container.Debian12).Root + "/var/lib/dpkg/info/*.postinst")
	script := []byte("#!/bin/bash\n")
	for _, name := range names {
		if text, err := os.ReadFile(name); err == nil && len(script) < 45_000 && len(script)+len(text) < 47_000 && bytes.HasPrefix(text, []byte("#!/bin/")) {
			script = append(script, text...)
		}
	}
	if len(script) < 45_000 {
		t.Fatalf("found only %d bytes of shell", len(script))
	}
	built, findings := compose.Files([]compose.File{{Name: "install.sh", Data: script}}, compose.Options{Stack: "web", Resource: "Group"})
	document, err := mime.Read(built)
	if findings.HasErrors() || err != nil || len(built) > mime.MaxSize || !bytes.Equal(document.Parts[1].Body, script) {
		t.Fatalf("%d bytes, %v\n%s", len(built), err, findings.Err())
	}
	t.Logf("%d bytes of shell and a plan take %d", len(script), len(built))
}
