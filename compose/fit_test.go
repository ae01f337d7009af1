package compose_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/format/plan"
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

func TestTheBoothooksReportGivesWayWhereItDoesNotFit(t *testing.T) {
	const stores = "report: {s3: \"s3://reports/web\", log_group: /boot/web}\n"
	for _, options := range []compose.Options{{}, {Target: "karpenter"}} {
		var lean int
		for lines := 10; ; lines += 15 {
			folder := fstest.MapFS{"a.sh": {Data: []byte("#!/bin/sh\n" + noise(lines))}}
			built, findings := compose.Spec(specFile(stores+"parts: [a.sh]\n"), folder, options)
			noted := strings.Contains(findings.String(), "no-boothook-report")
			if built == nil {
				if noted || lean == 0 || !strings.Contains(findings.String(), "too-large") {
					t.Errorf("%q, after %d lean builds: %s", options.Target, lean, findings)
				}
				break
			}
			if noted {
				lean++
			}
			if plan.BoothookStores(mustRead(t, built)[0].Body) == noted || noted && lines == 10 || !onlyPlan(t, built).Report.HasStore() {
				t.Fatalf("%q, with %d lines: %s", options.Target, lines, findings)
			}
		}
	}
}
