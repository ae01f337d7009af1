package boot

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
)

func TestKarpenterRewriteKeepsOrderTextAndCause(t *testing.T) {
	t.Parallel()
	image, folder := guesttest.Image(t, container.Debian12), t.TempDir()
	args := []string{"--target", "karpenter", "--stack", "web", "--resource", "WebGroup"}
	add := func(name, content string) {
		args = append(args, filepath.Join(folder, name))
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add("base.yaml", "#cloud-config\nruncmd: [echo 끝 >>/srv/order]\n")
	add("hook.sh", "#cloud-boothook\n#!/bin/sh\necho \"시작 $INSTANCE_ID\" >>/srv/order\n")
	var want string
	for i := range 11 {
		// Every other script is wrapped, and the names sort backwards.
		line := fmt.Sprint([]string{"plain ", "한글 "}[i%2], i)
		add(fmt.Sprintf("%c.sh", 'z'-i), "#!/bin/sh\necho "+line+" >>/srv/order\n")
		want += line + "\n"
	}
	add("broken.sh", "#!/bin/bash -e\ncat >>/srv/order <<END\n--//\nEND\necho 설치 실패\n(exit 7)\necho not reached >>/srv/order\n")

	m := launch{userData: oracle.Karpenter(t, build(t, args...))}.boot(t, image)
	m.wantVerdict(report.Failure, "script broken.sh exited with status 7")
	m.must(m.WaitCloudInit(guesttest.Context(t)))
	m.wantFile("/srv/order", "시작 "+m.Instance().ID()+"\n"+want+"--//\n끝\n")
}
