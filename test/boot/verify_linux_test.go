package boot

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// wantDrift checks that exactly these items are not in sync, each given as its headline.
func (m machine) wantDrift(headlines ...string) report.Drift {
	m.t.Helper()
	result, err := m.Exec(guesttest.Context(m.t), "liftoff", "verify", "--json")
	m.must(err)
	var d report.Drift
	if err := json.Unmarshal([]byte(result.Stdout), &d); err != nil {
		m.t.Fatalf("%v: %+v", err, result)
	}
	var got []string
	status := 0
	for _, item := range d.Items {
		if item.Status != report.InSync {
			got = append(got, fmt.Sprintf("%s %s %s", item.Status, item.Kind, item.Name))
		}
		if item.Status.IsDrift() {
			status = 1
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(headlines))) || result.ExitCode != status {
		m.t.Errorf("want %q, but it exits %d after\n%s", headlines, result.ExitCode, d.Text())
	}
	return d
}

const driftingSpec = signalsWeb + `
env: {TIER: web}
secrets: {KEY: {secretsmanager: prod/key}}
report: {s3: "s3://reports/web"}
parts:
  - content: |
      #cloud-config
      groups: [ops]
      users: [default, {name: app, shell: /bin/sh}]
      write_files:
        - {path: /run/app/ready, content: "yes\n"}
        - path: /etc/systemd/system/app.service
          content: "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
files:
  - {path: /etc/app/edited, content: "one\n"}
  - {path: /etc/app/deleted, content: "one\n"}
  - {path: /etc/app/opened, content: "${TIER}\n", render: true}
  - {path: /etc/app/given, content: "one\n"}
  - {path: /etc/app/pem, secret: KEY, mode: "0644"}
steps:
  - {name: start, run: "echo two >>/etc/app/given; systemctl enable --now app"}
checks:
  - unit: app
  - command: test "$TIER" = web && test ! -e /srv/broken
`

func TestVerifyShowsEachKindOfDrift(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, image container.Image, noCloudInit bool) {
		t.Helper()
		l := launch{account: newAccount(), userData: buildSpec(t, driftingSpec), guest: container.Config{NoCloudInit: noCloudInit}}
		l.instance.Role = &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "*"}}}
		l.account.cloud.PutSecret("prod/key", fileSecret)
		bucket := l.account.cloud.CreateBucket("reports")
		m := l.boot(t, image)
		m.wantVerdict(report.Success)

		const listing = "find /etc /var/lib/liftoff /var/log/liftoff /run/liftoff -printf '%p %T@ %C@\n' | sort"
		before := m.sh(listing)
		if d := m.wantDrift(); d.Counts.InSync != 11 || d.Status != report.InSync || len(d.Notes) != 1 {
			t.Errorf("want 7 files, a user, a group and 2 checks, got %+v", d)
		}
		if m.sh(listing) != before {
			t.Error("verify has changed the machine")
		}

		m.restart()
		m.settle()
		const cleared = "NOT_CHECKED file /run/app/ready"
		m.wantDrift(cleared)

		m.Instance().SetUserData([]byte("#!/bin/sh\n"))
		m.sh(`cd /etc/app; echo two >edited; rm deleted; chmod 666 opened; chown app given; echo other >pem
			usermod -s /bin/bash -aG ops app; touch /srv/broken; systemctl stop app`)
		text := m.wantDrift(cleared, "MODIFIED file /etc/app/edited", "DELETED file /etc/app/deleted", "MODIFIED file /etc/app/opened",
			"MODIFIED file /etc/app/given", "MODIFIED file /etc/app/pem", "MODIFIED user app", "MODIFIED check unit app", "MODIFIED check 2 (test)").Text()
		t.Log(text)
		for _, want := range []string{
			"/etc/app/edited\n  content differs\n",
			"mode: expected 0644, actual 0666", "expected root:root, actual app:root", "/etc/app/pem\n  content differs\n",
			"expected /bin/sh, actual /bin/bash", "inactive (dead)", "user data has been edited", "is not tracked",
		} {
			if !strings.Contains(text, want) {
				t.Errorf("the result lacks %q", want)
			}
		}
		m.sh("liftoff verify --report || test $? = 1")
		if stored := fmt.Sprintf("%s", bucket.Objects()); !strings.Contains(stored, "/etc/app/deleted") {
			t.Errorf("the store has %s", stored)
		}
	}
	guesttest.EachOf(t, []string{container.AL2023Like, container.Debian13}, func(t *testing.T, image container.Image) { test(t, image, false) })
	t.Run("standalone", func(t *testing.T) { test(t, guesttest.Image(t, container.Debian12), true) })
}

func TestVerifyFollowsCFNHup(t *testing.T) {
	metadata := func(conf string) string {
		return strings.Replace(hupSetup{}.metadata(conf, 15), `"commands":`, `"packages": {"apt": {"hostname": []}}, "users": {"web": {}}, "commands":`, 1)
	}
	l := judged("#cloud-config\nwrite_files: [{path: /etc/motd, content: hello}]\nruncmd: ['" + runCFNInit + "']\n")
	l.account = newAccount()
	l.account.stack.SetMetadata("Web", metadata("one"))
	m := l.boot(t, onOne(t))
	m.wantVerdict(report.Success)
	m.awaitPolls(1)
	m.wantDrift()

	const unrelated = "MODIFIED file /etc/motd"
	m.sh("echo edited >/etc/motd; systemctl stop app; rm /srv/unused")
	m.wantDrift(unrelated, "MODIFIED service app", "DELETED file /srv/unused")

	m.stack.SetMetadata("Web", metadata("two"))
	m.pollNow(2)
	m.wantFile("/etc/app.conf", "two\n")
	m.wantDrift(unrelated)

	m.restart()
	m.settle()
	const notEnabled = "NOT_CHECKED service app"
	m.wantDrift(unrelated, notEnabled)

	m.sh("echo one >/etc/app.conf; userdel web; systemctl disable cfn-hup; dpkg --remove --force-all hostname")
	m.wantDrift(unrelated, notEnabled, "MODIFIED file /etc/app.conf", "DELETED user web", "MODIFIED service cfn-hup", "DELETED package hostname")
}

func TestVerifyAfterAnUpgradeFromTheFirstRelease(t *testing.T) {
	image := onImage(t, container.Debian12)
	old := releasedBinary(t)
	m := launch{
		userData: buildSpec(t, signalsWeb+"files: [{path: /etc/app.conf, content: one}]\nchecks: [{command: test -e /etc/app.conf}]\n"),
		noAgent:  true,
		guest: container.Config{
			Files: map[string]container.File{"/root/newer": {Data: agentBytes(t), Mode: 0o755}},
			Prepare: func(root string) error {
				_, err := liftoff(t, old, "install", "--root", root)
				return err
			},
		},
	}.boot(t, image)
	m.wantVerdict(report.Success)
	// The new agent must not take what it finds for the baseline.
	m.sh("mv /root/newer /usr/bin/liftoff; echo two >/etc/app.conf; systemctl restart liftoff")
	m.settle()
	if d := m.wantDrift("NOT_CHECKED file /etc/app.conf"); d.Status != report.NotChecked || d.Counts.InSync != 1 {
		t.Errorf("got %s", d.Text())
	}
	m.sh("rm /etc/app.conf")
	m.wantDrift("NOT_CHECKED file /etc/app.conf", "MODIFIED check 1 (test)")
}

func TestVerifyAsksEachPackageManager(t *testing.T) {
	guesttest.Require(t)
	t.Parallel()
	image, err := container.LoadImageWith(t.Context(), container.Debian12, io.Discard, "dnf", "rpm", "createrepo-c", "zypper", "python3-pip", "ruby")
	if err != nil {
		t.Fatal(err)
	}
	repositories, err := os.ReadFile("../initmachine/testdata/repositories.sh")
	if err != nil {
		t.Fatal(err)
	}
	metadata := func(packages string) container.File {
		return container.File{Data: []byte(`{"AWS::CloudFormation::Init": {"config": {"packages": {` + packages + `}}}}`)}
	}
	l := judged("#!/bin/sh -e\n/srv/repositories.sh\napt-get update\n/opt/aws/bin/cfn-init /srv/first.json\n")
	l.guest = container.Config{NoCloudInit: true, Files: map[string]container.File{
		"/srv/repositories.sh": {Data: repositories, Mode: 0o755},
		"/srv/first.json":      metadata(`"yum": {"web": "1.2", "tool": []}, "apt": {"test-web": []}, "python": {"web": "1"}, "rubygems": {"web": "1"}`),
		"/srv/second.json":     metadata(`"yum": {"web": "1.9"}, "apt": {"test-web": "2"}, "python": {"web": "2"}, "rubygems": {"web": "2"}`),
	}}
	m := l.boot(t, image)
	m.wantVerdict(report.Success)
	if d := m.wantDrift(); d.Counts.InSync != 5 {
		t.Errorf("got %s", d.Text())
	}
	m.sh("/opt/aws/bin/cfn-init /srv/second.json; rpm --erase tool")
	text := m.wantDrift("DELETED package tool", "MODIFIED package web", "MODIFIED package web (python)", "MODIFIED package web (rubygems)").Text()
	for _, want := range []string{"expected 1.2-1, actual 1.9-1\n", "expected 1, actual 2\n", "expected 1, actual 1, 2\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}
