package boot

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func (m machine) awaitFile(name string) {
	m.t.Helper()
	_, err := m.WaitFile(guesttest.Context(m.t), name)
	m.must(err)
}

func TestStepsUnderNoexecAsAUserWithADaemonAndAReboot(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		program, err := os.ReadFile(filepath.Join(image.Root, "usr/bin/true"))
		if err != nil {
			t.Fatal(err)
		}
		m := launch{
			guest: container.Config{NoExec: []string{"/tmp", "/run", "/var"}, Handlers: map[int]http.Handler{8000: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(program) })}},
			userData: buildSpec(t, signalsWeb+fmt.Sprintf(`
steps:
  - {name: kernel, reboot: true, run: "echo ran >>/srv/kernel; touch /run/before-reboot"}
  - name: hardened
    run: |
      test ! -e /run/before-reboot
      . /etc/liftoff/env
      cp /usr/bin/true /var/true; if /var/true; then exit 9; fi
  - {name: binary, user: nobody, url: "http://127.0.0.1:8000/true", sha256: "%x"}
  - {name: who, user: debian, run: 'echo "$(id -un) $HOME $(id -Gn | grep -o sudo)" | tee ~/who >/dev/stderr'}
  - {name: daemon, run: "(until [ -e /srv/go ]; do sleep 0.1; done; echo still here; touch /srv/wrote) &"}
`, sha256.Sum256(program))),
		}.boot(t, image)

		m.wantVerdict(report.Success)
		m.wantFile("/srv/kernel", "ran\n")
		m.wantFile("/home/debian/who", "debian /home/debian sudo\n")
		if m.Boots() != 2 {
			t.Errorf("%d boots", m.Boots())
		}
		m.sh("systemctl stop liftoff; touch /srv/go")
		m.awaitFile("/srv/wrote")
		m.sh("until grep -q 'still here' /var/log/liftoff/daemon.log; do sleep 0.1; done")
	})
}

func TestStepThatTakesTheMachineDownFailsByName(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := launch{userData: buildSpec(t, signalsWeb+"steps: [{name: kernel, run: systemctl reboot}, {name: app, run: sleep 600}]")}.boot(t, image)
		m.wantVerdict(report.Failure, "step kernel", "reboot: true")
	})
}

func TestPoweroffDuringAStepIsSignalledFirst(t *testing.T) {
	m := launch{userData: buildSpec(t, signalsWeb+`steps: [{name: app, retries: 3, run: "touch /srv/running; sleep 600"}]`)}.boot(t, onOne(t))
	m.awaitFile("/srv/running")
	m.must(m.Shutdown(guesttest.Context(t)))
	m.wantSignal(report.Failure)
	if console := m.Console(); !strings.Contains(console, "powered off while step app was running") {
		t.Errorf("the console lacks the cause:\n%s", console)
	}
}

func service(text string) container.File { return container.File{Data: []byte(text)} }

func TestUnitChecks(t *testing.T) {
	units := map[string]container.File{
		"/etc/systemd/system/late.service": service("[Unit]\nAfter=cloud-final.service\n[Service]\nExecStart=/bin/sleep 600\n"),
		"/etc/systemd/system/once.service": service("[Service]\nType=oneshot\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"),
		"/etc/systemd/system/loop.service": service("[Service]\nExecStart=/bin/sh -c 'echo cannot bind; sleep 1.5; exit 1'\nRestart=always\n"),
	}
	t.Run("a unit after cloud-init holds", func(t *testing.T) {
		launch{guest: container.Config{Files: units}, userData: buildSpec(t, signalsWeb+`
parts: [{content: "#!/bin/sh\nsystemctl start --no-block late\nsystemctl enable --now once\n"}]
checks: [{unit: late}, {unit: once.service}, {unit: basic.target}]
`)}.boot(t, onOne(t)).wantVerdict(report.Success)
	})
	t.Run("a crash loop does not", func(t *testing.T) {
		r := launch{guest: container.Config{Files: units}, userData: buildSpec(t, signalsWeb+`
steps: [{name: start, run: systemctl start loop}]
checks: [{unit: loop.service, timeout: 5s}]
`)}.boot(t, onOne(t)).wantVerdict(report.Failure, "loop.service", "has been restarted")
		if !slices.Contains(r.LogTail, "cannot bind") {
			t.Errorf("the tail is %q", r.LogTail)
		}
	})
}

func TestFullDiskIsAFailureThatIsRemembered(t *testing.T) {
	m := launch{
		guest:    container.Config{Files: map[string]container.File{"/etc/fstab": {Data: []byte("tmpfs /var/lib/liftoff tmpfs size=2m 0 0\n")}}},
		userData: buildSpec(t, signalsWeb+`steps: [{name: fill, run: "cat /dev/zero >/var/lib/liftoff/junk || true"}]`),
	}.boot(t, onOne(t))
	m.wantVerdict(report.Failure, "disk may be full", "no space left")
	m.sh(`grep -q '"verdict":"FAILURE"' /var/lib/liftoff/instances/*/journal.json`)
}

func TestSecretIsFoundNowhere(t *testing.T) {
	guesttest.Quick(t)
	const secret = "dummy'S3CRET-VALUE"
	image, account := onOne(t), newAccount()
	account.cloud.PutSecret("prod/db", fmt.Sprintf(`{"password": %q}`, secret))
	account.cloud.PutParameter("/prod/key", "other\nS3CRET-VALUE-TOO")
	bucket, group, handle := account.cloud.CreateBucket("reports"), account.cloud.CreateLogGroup("/boot/web"), account.stack.NewHandle("Ready")
	m := launch{account: account, instance: fakeaws.InstanceConfig{Role: mayDoAll}, userData: buildSpec(t, fmt.Sprintf(`
signal: {stack: web, resource: WebGroup, handle: %q}
report: {s3: "s3://reports/web", log_group: /boot/web, log_tail: true}
secrets: {DB: {secretsmanager: prod/db, key: password}, KEY: {ssm: /prod/key, version: 1}}
steps:
  - name: careless
    secrets: [DB, KEY]
    run: |
      printf %%s "${DB:0:9}"; sleep 0.2; echo "${DB:9}"
      env
      set -x
      : "$DB" "$KEY"
      echo "length ${#DB}: $DB" >&2 2>/dev/null
      exit 3
`, handle.URL(container.Endpoint)))}.boot(t, image)

	r := m.wantVerdict(report.Failure, "step careless")
	if !strings.Contains(r.Text(), fmt.Sprintf("length %d: ***", len(secret))) || !strings.Contains(m.Console(), "length 18: ***") {
		t.Errorf("the step did not have the secret, or its output was lost:\n%s", r.Text())
	}
	places := map[string]string{
		"the journal": m.sh("journalctl -o verbose; grep -rah S3CRET /run --exclude-dir=host --devices=skip || true"),
		"the console": m.Console(),
		"the reports": fmt.Sprintf("%s %v %v", bucket.Objects(), group.Events(), handle.Messages()),
	}
	m.must(m.Shutdown(guesttest.Context(t)))
	changes := os.DirFS(m.Changes())
	m.must(fs.WalkDir(changes, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = fs.ReadFile(changes, name)
			places[name] = string(data)
		}
		return err
	}))
	if !strings.Contains(places["var/log/liftoff/careless.log"], "DB=***") {
		t.Error("the search did not reach the step's log")
	}
	for place, text := range places {
		if strings.Contains(text, "CRET-VALUE") {
			t.Errorf("%s has the secret", place)
		}
	}
}
