package boot

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

const fileSecret = "correct-horse-battery"

// withFiles launches a spec with every kind of file, whose role may do the actions.
// Its first script records what it finds, and its last one runs ending.
func withFiles(t *testing.T, ending string, actions ...string) launch {
	t.Helper()
	var tarball bytes.Buffer
	writer := tar.NewWriter(&tarball)
	if err := writer.WriteHeader(&tar.Header{Name: "bin/run", Mode: 0o755}); err != nil || writer.Close() != nil {
		t.Fatal("cannot write the archive: ", err)
	}
	app := mime.Gzip(tarball.Bytes())
	l := launch{account: newAccount(), instance: fakeaws.InstanceConfig{Role: &fakeaws.Role{Name: "web"}}}
	for _, action := range actions {
		l.instance.Role.Allow = append(l.instance.Role.Allow, fakeaws.Permission{Action: action})
	}
	l.account.cloud.PutSecret("prod/key", fileSecret)
	l.account.cloud.CreateBucket("builds").Put("app.tgz", app)
	// Whatever does not wait for the download overtakes it.
	l.account.cloud.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.S3, Times: 3})
	l.userData = buildSpec(t, signalsWeb+fmt.Sprintf(`
env: {TIER: web}
secrets: {KEY: {secretsmanager: prod/key}}
parts:
  - content: "#cloud-config\nusers: [default, {name: app}]\n"
  - {content: "#!/bin/sh\n%s\n"}
  - type: script-per-once
    content: |
      #!/bin/sh
      stat -c '%%n %%U %%a' /etc/app /etc/app/* /opt/app /opt/app/bin/run /home/app/.keys /home/app/.keys/key /home/app/.config/app/plain >/srv/found
files:
  - {content: "tier=${TIER} key=${KEY} ${HOME}\n", path: /etc/app/app.conf, render: true, secrets: [KEY]}
  - {secret: KEY, path: /home/app/.keys/key, owner: app}
  - {url: "s3://builds/app.tgz", sha256: "%x", path: /opt/app, extract: true, owner: app}
  - {content: "plain\n", path: /home/app/.config/app/plain, owner: app}
`, ending, sha256.Sum256(app)))
	return l
}

func TestFilesAreInPlaceBeforeTheFirstScript(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, image container.Image, noCloudInit bool) {
		t.Helper()
		l := withFiles(t, "stat -c %U /home/app/.config /home/app/.config/app >/srv/folders", "*")
		l.guest.NoCloudInit = noCloudInit
		m := l.boot(t, image)
		r := m.wantVerdict(report.Success)
		found := m.sh("cat /srv/found")
		for _, want := range []string{
			"/etc/app root 755", "/etc/app/app.conf root 600", "/opt/app app 755", "/opt/app/bin/run app 755",
			"/home/app/.keys app 755", "/home/app/.keys/key app 600", "/home/app/.config/app/plain app 644",
		} {
			if !strings.Contains(found+"\n", want+"\n") {
				t.Errorf("the first script did not find %s:\n%s", want, found)
			}
		}
		m.wantFile("/srv/folders", "app\napp\n")
		m.wantFile("/etc/app/app.conf", "tier=web key="+fileSecret+" ${HOME}\n")
		m.wantFile("/home/app/.keys/key", fileSecret)
		m.sh("! grep -rs " + fileSecret + " /var/log /var/lib/liftoff /var/lib/cloud /etc/liftoff /run/liftoff | grep . && ! find /var/lib/cloud -name '*liftoff-files' | grep .")
		t.Log(r.Text())
	}
	guesttest.EachOf(t, []string{container.AL2023Like, container.Debian13}, func(t *testing.T, image container.Image) { test(t, image, false) })
	t.Run("standalone", func(t *testing.T) { test(t, guesttest.Image(t, container.Debian12), true) })
}

func TestDeniedFileFailsByNameAndLetsCloudInitFinish(t *testing.T) {
	m := withFiles(t, "true", "s3:GetObject").boot(t, onOne(t))
	m.wantVerdict(report.Failure, "/etc/app/app.conf", "secretsmanager:GetSecretValue")
	m.awaitFile("/run/cloud-init/result.json")
}

func TestScriptThatShowsASecretFileIsMasked(t *testing.T) {
	m := withFiles(t, "cat /etc/app/app.conf; exit 3", "*").boot(t, onOne(t))
	r := m.wantVerdict(report.Failure, "parts[1]", "status 3")
	if text := fmt.Sprintf("%+v", r); !strings.Contains(text, "tier=web") || strings.Contains(text, fileSecret) {
		t.Errorf("want the output without the secret:\n%s", text)
	}
}
