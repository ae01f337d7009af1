package boot

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const firstRelease = "a5f8773"

// releasedBinary builds the first release from the repository's history, once for each machine.
func releasedBinary(t *testing.T) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(cache, "liftoff", "test-binaries", firstRelease)
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	if exec.CommandContext(t.Context(), "git", "cat-file", "-e", firstRelease).Run() != nil {
		guesttest.Skip(t, "this checkout's history lacks "+firstRelease)
	}
	const script = `git -C "$1" archive "$2" | tar -x -C "$3" && cd "$3" && CGO_ENABLED=0 go build -trimpath -buildvcs=false -o "$4" ./cmd/liftoff`
	if out, err := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", repo, firstRelease, t.TempDir(), binary).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

func TestReleasesWorkTogether(t *testing.T) {
	image := onImage(t, container.Debian12)
	old := releasedBinary(t)
	spec := filepath.Join(t.TempDir(), "liftoff.yaml")
	if err := os.WriteFile(spec, []byte("version: 1\n"+signalsWeb+`env: {WORD: a}
parts: [{content: "#!/bin/sh\n. /etc/liftoff/env\necho $WORD >>/srv/a\n"}]
steps:
- {name: upgrade, run: "[ ! -e /root/newer ] || mv /root/newer /usr/bin/liftoff", reboot: true}
- {name: after, run: echo b >>/srv/b}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	oldUserData, err := liftoff(t, old, "build", spec)
	if err != nil {
		t.Fatal(err)
	}
	bakedOld := container.Config{Prepare: func(root string) error {
		_, err := liftoff(t, old, "install", "--root", root)
		return err
	}}
	upgraded := bakedOld
	upgraded.Files = map[string]container.File{"/root/newer": {Data: agentBytes(t), Mode: 0o755}}
	for name, l := range map[string]launch{
		"old user data, new agent": {userData: oldUserData},
		"new user data, old agent": {userData: build(t, spec), noAgent: true, guest: bakedOld},
		"an upgrade in mid-boot":   {userData: oldUserData, noAgent: true, guest: upgraded},
	} {
		t.Run(name, func(t *testing.T) {
			m := l.boot(t, image)
			m.wantVerdict(report.Success)
			m.wantFile("/srv/a", "a\n")
			m.wantFile("/srv/b", "b\n")
		})
	}
	t.Run("a version 2 plan, old agent", func(t *testing.T) {
		userData := buildSpec(t, signalsWeb+"env: {WORD: a}\nfiles: [{content: '${WORD}', path: /srv/a, render: true}]\n")
		r := launch{userData: userData, noAgent: true, guest: bakedOld}.boot(t, image).wantVerdict(report.Failure)
		if r.Rule != "plan-unreadable" {
			t.Errorf("got %+v", r)
		}
	})
}
