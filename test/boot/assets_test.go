package boot

import (
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// withBucket is a launch whose role may read a new, empty bucket.
func withBucket(account *account) (launch, *fakeaws.Bucket) {
	role := &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "s3:GetObject", Resource: "arn:aws:s3:::artifacts/*"}}}
	return launch{account: account, instance: fakeaws.InstanceConfig{Role: role}}, account.cloud.CreateBucket("artifacts")
}

// withAssets builds a spec beside its files, and launches it in an account that has its objects.
func withAssets(t *testing.T, spec string, files map[string]string) (launch, *fakeaws.Bucket) {
	t.Helper()
	dir, out := t.TempDir(), t.TempDir()
	must := machine{t: t}.must
	files["liftoff.yaml"] = "version: 1\nassets: s3://artifacts/boot\n" + signalsWeb + spec
	for name, text := range files {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	l, bucket := withBucket(newAccount())
	l.userData = build(t, filepath.Join(dir, "liftoff.yaml"), "--assets-dir", out)
	objects, err := os.ReadDir(out)
	must(err)
	for _, object := range objects {
		data, err := os.ReadFile(filepath.Join(out, object.Name()))
		must(err)
		bucket.Put("boot/"+object.Name(), data)
	}
	return l, bucket
}

func TestAssetsRunInOrderAndOutliveAReboot(t *testing.T) {
	for name, c := range map[string]struct {
		image                string
		noCloudInit, noAgent bool
	}{
		"downloaded agent":   {image: container.AL2023Like, noAgent: true},
		"without cloud-init": {image: container.Debian13, noCloudInit: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var large strings.Builder
			for large.Len() < 200_000 {
				large.WriteString(rand.Text() + "\n")
			}
			binary := agentBytes(t)
			l, bucket := withAssets(t, "agent: "+agentFrom("s3://artifacts/agent", binary)+`
env: {TIER: web}
parts:
- {file: hook.sh, type: boothook}
- z.sh
- a.sh
- {file: each.sh, type: script-per-boot}
- content: "#cloud-config\nusers: [{name: app}]\nruncmd: ['echo runcmd >>/srv/trace']\n"
files:
- {source: site, path: /srv/site, owner: app, mode: "0640"}
- {source: motd, path: /etc/app/}
steps:
- {name: first, run: echo step >>/srv/trace, reboot: true}
- {name: second, run: echo resumed $TIER >>/srv/trace}
`, map[string]string{
				"hook.sh":         "#!/bin/sh\n. /etc/liftoff/env\necho hook $TIER >>/srv/trace\n",
				"z.sh":            "#!/bin/sh\necho z é $(cat /etc/app/motd) $(stat -c '%U %a' /srv/site/deep/large) >>/srv/trace\n",
				"a.sh":            "#!/bin/bash\n[[ $0 == *02-a.sh ]] && echo a >>/srv/trace\n",
				"each.sh":         "#!/bin/sh\necho each >>/srv/trace\n",
				"site/deep/large": large.String(), "site/index.html": "hello\n", "motd": "welcome\n",
			})
			bucket.Put("agent", binary)
			l.noAgent, l.guest.NoCloudInit = c.noAgent, c.noCloudInit
			m := l.boot(t, guesttest.Image(t, c.image))
			m.wantVerdict(report.Success)
			const trace = "hook web\neach\nz é welcome app 640\na\nruncmd\nstep\nhook web\neach\nresumed web\n"
			m.wantFile("/srv/trace", trace)
			m.wantFile("/srv/site/deep/large", large.String())

			calls := len(m.cloud.Calls())
			m.restart()
			m.sh(`until [ "$(grep -c each /srv/trace)" = 3 ]; do sleep 0.1; done`)
			m.wantFile("/srv/trace", trace+"hook web\neach\n")
			for _, call := range m.cloud.Calls()[calls:] {
				if call.Action == "GetObject" {
					t.Errorf("a later boot called %+v", call)
				}
			}
		})
	}
}

func TestAssetScriptIsNamedInACause(t *testing.T) {
	image := onOne(t)
	l, _ := withAssets(t, "parts: [scripts/bad.sh]\n", map[string]string{"scripts/bad.sh": "#!/bin/sh\necho no luck\nexit 7\n"})
	l.boot(t, image).wantVerdict(report.Failure, "script scripts/bad.sh exited with status 7", "no luck")
}

func TestAlteredAssetRunsNoScript(t *testing.T) {
	image := onOne(t)
	const second = "#!/bin/sh\ntouch /srv/second\n"
	l, bucket := withAssets(t, "parts: [first.sh, second.sh]\n", map[string]string{"first.sh": "#!/bin/sh\ntouch /srv/first\n", "second.sh": second})
	key := "boot/" + plan.Digest([]byte(second))
	bucket.Put(key, []byte("#!/bin/sh\ntouch /srv/other\n"))
	m := l.boot(t, image)
	m.wantVerdict(report.Failure, "s3://artifacts/"+key, "second.sh", "altered")
	m.must(m.WaitCloudInit(guesttest.Context(t)))
	if ran := m.sh("ls /srv"); ran != "" {
		t.Errorf("scripts have made %q", ran)
	}
}

func TestPackedBoothookTellsOfAMissingAgent(t *testing.T) {
	image := onOne(t)
	l, _ := withAssets(t, "", map[string]string{})
	l.noAgent, l.guest = true, bareGuest(http.NotFound)
	l.boot(t, image).wantBoothookFailure("this image has no liftoff agent")
}
