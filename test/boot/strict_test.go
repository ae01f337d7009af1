package boot

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestStrictNamesAHiddenFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		for _, key := range []string{"bootcmd", "runcmd"} {
			name := key + "-middle-line"
			m := launch{userData: build(t, repo+"/testdata/faults/hidden/"+name, "--stack", "web", "--resource", "WebGroup")}.boot(t, image)
			m.wantVerdict(report.Failure, key+" entry 1 of "+name+" (cp) exited with status 1")
			m.must(m.WaitCloudInit(guesttest.Context(t)))
			m.sh("test ! -e /srv/b")
		}
	})
}

func TestStrictCauseHasTheLastOutputAndNoCredential(t *testing.T) {
	guesttest.Quick(t)
	m := launch{userData: buildSpec(t, signalsWeb+`parts:
- content: "#cloud-config\nruncmd: [set -x]"
- content: |
    #cloud-config
    runcmd:
    - cd /srv
    - |
      # Fetch it.
      true -pS3CRET https://example.com/app?token=hunter2
      ls missing && true
    - touch later
`)}.boot(t, onOne(t))
	r := m.wantVerdict(report.Failure, "runcmd entry 2 of parts[1] (true) exited with status 2; last output: ls: cannot access")
	if strings.Contains(r.Text(), "hunter2") || strings.Contains(r.Summary+m.sh("journalctl -t liftoff"), "S3CRET") ||
		!strings.Contains(r.Text(), "runcmd entry 2 of parts[1]: true -pS3CRET") {
		t.Error(r.Text())
	}
}

func TestStrictKeepsOneShellAndRelaxesAfterTheVerdict(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := launch{userData: buildSpec(t, signalsWeb+`parts:
- content: |
    #cloud-config
    bootcmd: [mkdir /srv/once, echo boot >>/srv/boots]
    runcmd:
    - cd /srv
    - "note() { echo $1 >>notes; } # Used below."
    - for n in 1 2; do
    - note $n
    - done
    - [note, it's]
    - sleep 1 &
    - cat >>notes <<END
    - text
    - END
`)}.boot(t, image)
		if r := m.wantVerdict(report.Success); len(r.Notes) > 0 {
			t.Error(r.Notes)
		}
		m.wantFile("/srv/notes", "1\n2\nit's\ntext\n")
		m.restart()
		m.must(m.WaitCloudInit(guesttest.Context(t)))
		m.wantFile("/srv/boots", "boot\nboot\n")
	})
}
