package dist

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	// traces lists what liftoff has put under the present folder, but for documentation.
	traces = `traces() {
		find etc opt usr/bin usr/lib/systemd usr/local var/lib var/log -path var/lib/dpkg -prune -o -path var/lib/cloud -prune -o \
			\( -name '*liftoff*' -o -name 'cfn-*' -o -path 'opt/*' \) -printf '%p %M %l' \
			\( -type f -exec sh -c 'sha256sum <"$0"' {} ';' -o -printf '\n' \) | sort
	}
	`
	settle = `until [ "$(systemctl show -p SubState --value liftoff)" = exited ]; do sleep 0.1; done
		systemctl is-system-running --wait >/dev/null || true`
	linkTargets = "readlink opt/aws/bin/cfn-signal usr/bin/cfn-signal etc/systemd/system/multi-user.target.wants/liftoff.service"
	linked      = "/usr/bin/liftoff\n/usr/bin/liftoff\n/usr/lib/systemd/system/liftoff.service"
)

func newStack() (*fakeaws.Cloud, *fakeaws.Stack) {
	cloud := fakeaws.New(fakeaws.Config{})
	return cloud, cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "WebGroup"}}})
}

func signals(stack *fakeaws.Stack) string {
	var statuses []string
	for _, signal := range stack.Signals() {
		statuses = append(statuses, signal.Status)
	}
	return strings.Join(statuses, " ")
}

// testRunningMachine follows one disk from installation to removal. cloud-init is
// off at first, as its own records would keep the agent quiet even without adoption.
func (r release) testRunningMachine(t *testing.T) {
	image := guesttest.Image(t, container.Debian12)
	cloud, stack := newStack()
	builder := cloud.Launch(fakeaws.InstanceConfig{Stack: stack, UserData: []byte("#!/bin/sh\necho builder >>/srv/ran\n")})
	guest := guesttest.Boot(t, container.Config{Image: image, Instance: builder, NoCloudInit: true, Files: map[string]container.File{
		"/srv/first.deb":          {Data: read(t, r.file(native+".deb"))},
		"/srv/next.deb":           {Data: read(t, r.newer(".deb"))},
		"/srv/ran":                {},
		"/etc/liftoff/agent.yaml": {Data: []byte("signal: {stack: web, resource: WebGroup}\n")},
	}})
	ctx := guesttest.Context(t)
	run := func(script string) string {
		t.Helper()
		return guesttest.Shell(t, guest, "cd /; "+script)
	}
	reboot := func() {
		t.Helper()
		must(t, guest.Shutdown(ctx))
		must(t, guest.Start(ctx))
		run(settle)
	}

	run("systemctl is-system-running --wait || true")
	if said := run("apt-get install --yes --no-install-recommends /srv/first.deb 2>&1"); !strings.Contains(said, "Adopted "+builder.ID()) {
		t.Errorf("installing says:\n%s", said)
	}
	want(t, "the unit", run("systemctl is-enabled liftoff; systemctl is-active liftoff || true"), "enabled\ninactive")
	want(t, "complaints", run("systemd-analyze verify liftoff.service 2>&1"), "")
	want(t, "the unit where the default is to disable", run(`mkdir -p /run/systemd/system-preset
		echo 'disable *' >/run/systemd/system-preset/99-none.preset
		systemctl preset liftoff; systemctl is-enabled liftoff`), "enabled")
	want(t, "the state of a chroot that has this machine's /run", run(`mkdir -p /srv/jail/run /srv/jail/proc; cp /usr/bin/liftoff /srv/jail
		unshare --mount sh -ec 'for d in run proc; do mount --rbind /$d /srv/jail/$d; done; chroot /srv/jail /liftoff install'
		find /srv/jail -path '*/var/lib/liftoff'; rm -r /srv/jail`), "")
	reboot()
	want(t, "what ran on the adopted machine", run("cat /srv/ran"), "")
	want(t, "its signals", signals(stack), "")

	// The clone upgrades the package in the middle of its first boot.
	run("liftoff clean; rm /etc/cloud/cloud-init.disabled")
	userData := sh(t, t.TempDir(), `printf %s "$2" >spec.yaml; "$1" build spec.yaml`, r.file(native), `
version: 1
signal: {stack: web, resource: WebGroup}
steps:
  - {name: before, run: "echo before >>/srv/ran; systemctl show -p InvocationID liftoff >/srv/agent"}
  - {name: upgrade, run: "echo upgrade >>/srv/ran; apt-get install --yes --no-install-recommends /srv/next.deb >/srv/upgrade 2>&1"}
  - {name: after, run: "echo after >>/srv/ran; systemctl show -p InvocationID liftoff | cmp - /srv/agent"}
`)
	clone := cloud.Launch(fakeaws.InstanceConfig{Stack: stack, UserData: []byte(userData + "\n")})
	must(t, guest.Shutdown(ctx))
	must(t, guest.StartAs(ctx, clone))
	run(settle)
	if got := stack.Signals(); len(got) != 1 || got[0].Status != "SUCCESS" || got[0].UniqueID != clone.ID() || clone.ID() == builder.ID() {
		t.Fatalf("the stack got %+v, want one SUCCESS from %s", got, clone.ID())
	}
	want(t, "what ran on the clone", run("cat /srv/ran"), "before\nupgrade\nafter")
	want(t, "the upgraded version", run("liftoff version | head -n 1"), "liftoff "+r.version()+"+dirty")
	want(t, "the links after the upgrade", run(linkTargets), linked)
	want(t, "set-up during the upgrade", run("grep -E 'Adopted|journal|Linked' /srv/upgrade || true"), "")

	// Another change of version keeps the journal, and what the owner has chosen.
	journal := "sha256sum /var/lib/liftoff/instances/" + clone.ID() + "/journal.json"
	before := run(journal)
	run("systemctl disable liftoff; dpkg --install /srv/first.deb")
	want(t, "the journal", run(journal), before)
	want(t, "a unit that was disabled", run("systemctl is-enabled liftoff || true; systemctl enable liftoff"), "disabled")

	run(`mkdir /etc/cfn; printf '[main]\nstack=web\n' >/etc/cfn/cfn-hup.conf
		printf '[a]\ntriggers=post.update\npath=Resources.WebGroup\naction=true\n' >/etc/cfn/hooks.conf
		systemctl enable --now cfn-hup; until [ -s /run/cfn-hup.pid ]; do sleep 0.1; done`)
	run("dpkg --remove liftoff; rm -rf /etc/cfn /var/lib/cfn-hup /var/log/cfn-*")
	want(t, "cfn-hup after removal", run("systemctl is-active cfn-hup || true"), "inactive")
	want(t, "units after removal", run("systemctl list-units --all --no-legend 'liftoff*'; systemctl list-unit-files --no-legend 'liftoff*' || true"), "")
	want(t, "files after removal", run(traces+"traces | cut -d' ' -f1"), "etc/liftoff\nvar/lib/liftoff")

	run("dpkg --install /srv/first.deb")
	want(t, "the links after installing again", run(linkTargets), linked)
	want(t, "the journal after installing again", run(journal), before)

	run("dpkg --purge liftoff")
	want(t, "files after a purge", run(traces+"traces | cut -d' ' -f1; ls /etc/liftoff"), "etc/liftoff\nagent.yaml")

	// The plan's boothook runs at each boot, and now finds neither agent nor journal.
	must(t, guest.Shutdown(ctx))
	must(t, guest.Start(ctx))
	must(t, guest.WaitCloudInit(ctx))
	want(t, "all signals", signals(stack), "SUCCESS")
}

// testChroot compares the package with liftoff install, on a disk that is not booted.
func (r release) testChroot(t *testing.T) {
	image := guesttest.Image(t, container.Debian12)
	after := func(input, script string) string {
		t.Helper()
		prelude := fmt.Sprintf("export %s; cd /; cat >/srv/input; chmod +x /srv/input\n", strings.Join(fakeaws.Env("http://127.0.0.1:1"), " "))
		cmd := guesttest.Command(t, image, "sh", "-ec", traces+prelude+"{ "+script+"; } >&2; traces")
		cmd.Stdin = bytes.NewReader(read(t, r.file(input)))
		return output(t, cmd)
	}
	installed := after(native, "/srv/input install")
	if !strings.Contains(installed, "multi-user.target.wants/liftoff.service") || strings.Contains(installed, "var/lib") {
		t.Errorf("liftoff install leaves:\n%s", installed)
	}
	// As in many image builders, there is no /proc.
	want(t, "what the package leaves", after(native+".deb", "umount /proc; dpkg --install /srv/input"), installed)
	want(t, "what it leaves over liftoff install", after(native+".deb",
		"dpkg-deb --extract /srv/input /srv/x; /srv/x/usr/bin/liftoff install; echo '# older' >>/etc/needrestart/conf.d/liftoff.conf; dpkg --install /srv/input"), installed)
}

// testRPM has rpm run the scripts, in a root that has little more than a shell.
func (r release) testRPM(t *testing.T) {
	need(t, "rpm")
	guesttest.Require(t)
	root := t.TempDir()
	run := func(script string) string {
		t.Helper()
		return sh(t, root, traces+`rpm() { command rpm --root "$PWD" --dbpath /var/lib/rpm --nodeps "$@" >&2; }; `+script, r.file(native+".rpm"), r.newer(".rpm"))
	}
	run(`mkdir -p etc opt/aws/bin usr/bin usr/lib/systemd usr/local var/lib var/log var/tmp
		cp --parents --dereference /bin/sh /bin/rm $(ldd /bin/sh /bin/rm | grep -o '/[^ ]* (' | tr -d '(' | sort -u) .`)
	must(t, os.WriteFile(filepath.Join(root, "opt/aws/bin/cfn-signal"), []byte("AWS's own"), 0o755))
	bare := run("traces")

	run(`rpm --install "$1"`)
	want(t, "AWS's cfn-signal", run("cat opt/aws/bin/cfn-signal"), "AWS's own")
	run(`usr/bin/liftoff install --root . --replace-cfn-signal`)
	want(t, "the links", run(linkTargets), linked)
	replaced := run("traces | grep -v '^usr/bin/liftoff '")

	run(`rpm --upgrade "$2"`)
	want(t, "after an upgrade", run("traces | grep -v '^usr/bin/liftoff '"), replaced)
	wantVersion(t, filepath.Join(root, "usr/bin/liftoff"), r.version()+"+dirty")
	run("rpm --erase liftoff")
	want(t, "after removal", run("traces"), bare)
}
