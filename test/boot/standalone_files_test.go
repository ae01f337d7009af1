//go:build unix

package boot

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// debPackage installs /usr/share/NAME/version.
type debPackage struct{ name, version, postinst string }

func (p debPackage) build(t *testing.T) (control string, deb []byte) {
	t.Helper()
	control = fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: liftoff\nDescription: a test\n", p.name, p.version)
	folder := t.TempDir()
	err := os.CopyFS(folder+"/tree", fstest.MapFS{
		"DEBIAN/control":                   {Data: []byte(control)},
		"DEBIAN/postinst":                  {Data: []byte("#!/bin/sh -e\n" + p.postinst + "\n"), Mode: 0o755},
		"usr/share/" + p.name + "/version": {Data: []byte(p.version)},
	})
	output, buildErr := exec.CommandContext(t.Context(), "dpkg-deb", "--nocheck", "-Zgzip", "--build", folder+"/tree", folder+"/p.deb").CombinedOutput()
	deb, readErr := os.ReadFile(folder + "/p.deb")
	if err := errors.Join(err, buildErr, readErr); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return control, deb
}

// withRepository is a guest whose apt knows only these packages, which are also in /debs.
// The mirror on port 8081 is down.
func withRepository(t *testing.T, packages ...debPackage) container.Config {
	t.Helper()
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		guesttest.Skip(t, "dpkg-deb is not installed")
	}
	files := map[string]container.File{
		"/etc/apt/test.list":         {Data: []byte("deb [trusted=yes] http://127.0.0.1:8080/ ./\n")},
		"/etc/apt/apt.conf.d/99test": {Data: []byte(`Dir::Etc::SourceList "test.list"; Dir::Etc::SourceParts "-"; Acquire::Retries "0";` + "\n")},
	}
	var index []byte
	served := fstest.MapFS{}
	for _, p := range packages {
		control, deb := p.build(t)
		name := p.name + "_" + p.version + ".deb"
		index = fmt.Appendf(index, "%sFilename: %s\nSize: %d\nSHA256: %x\n\n", control, name, len(deb), sha256.Sum256(deb))
		served[name], files["/debs/"+name] = &fstest.MapFile{Data: deb}, container.File{Data: deb}
	}
	served["Packages"] = &fstest.MapFile{Data: index}
	down := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "down", http.StatusServiceUnavailable) })
	return container.Config{Files: files, Handlers: map[int]http.Handler{8080: http.FileServerFS(served), 8081: down}}
}

func newAuthority(t *testing.T, name string) string {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func wantNoteWith(t *testing.T, r report.Report, words ...string) {
	t.Helper()
	for _, word := range words {
		if !slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, word) }) {
			t.Errorf("no note has %q: %q", word, r.Notes)
		}
	}
}

const filesAndPackages = `#cloud-config
bootcmd:
  - dpkg --install /debs/old_1.deb
  - ln -s /opt /srv/link
  - echo first | tee /srv/replaced /srv/appended /srv/regrouped
  - chown daemon:adm /srv/replaced /srv/regrouped
write_files:
  - {path: /srv/deep/er/plain, content: "h\u00e9\r\n", encoding: text/plain}
  - {path: srv/relative/../empty}
  - {path: /srv/link/through, content: linked}
  - {path: /srv/replaced, content: second}
  - {path: /srv/regrouped, content: second, owner: www-data}
  - {path: /srv/appended, content: "second\n", append: true, permissions: 0640}
  - {path: /srv/appended, content: "last\n", append: true, defer: true, owner: ":adm"}
  - {path: /srv/fresh, content: only, append: true, permissions: 384}
  - {path: /srv/binary, content: !!binary AP8K, permissions: "755"}
  - {path: /srv/b64, content: "AP\n8K\n", encoding: b64, permissions: 0o600}
  - {path: /srv/base64, content: AP8K, encoding: base64, permissions: 644}
  - {path: /srv/gz, content: !!binary %[1]s, encoding: gz, permissions: "0400"}
  - {path: /srv/gzip, content: !!binary %[1]s, encoding: gzip, owner: "daemon:adm"}
  - {path: /srv/gz+b64, content: %[1]s, encoding: gz+b64}
  - {path: /srv/gz+base64, content: %[1]s, encoding: gz+base64}
  - {path: /srv/gzip+b64, content: %[1]s, encoding: gzip+b64}
  - {path: /srv/gzip+base64, content: %[1]s, encoding: gzip+base64}
  - {path: /srv/setuid, permissions: "4755"}
  - {path: /srv/owned/by/app, owner: "app:app", defer: true}
package_update: true
apt_upgrade: true
package_reboot_if_required: true
packages: [app, [pinned, "1"]%[2]s]
ca_certs: {remove_defaults: true, trusted: [%[3]q, %[4]q]}
final_message: "up $UPTIME s at ${timestamp} from $datasource with $version"
runcmd: [cp /srv/appended /srv/seen-by-runcmd]
`

func TestFilesAndPackagesMatchCloudInit(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		var zipped bytes.Buffer
		writer := gzip.NewWriter(&zipped)
		fmt.Fprint(writer, "zipped\x00\xff\n")
		writer.Close()
		// cloud-init signs that list with a comment, and loses the setuid bit by setting the owner last.
		c := comparison{varying: []string{"/etc/ca-certificates.conf"}, different: []string{"/srv/setuid"}}
		underApt := ", {apt: [listed]}"
		if image.Name == container.Debian12 {
			// The agent follows 25.1, where new folders are the file's owner's and no CA is deleted.
			underApt = ", listed"
			c.different = append(c.different, "/srv/owned", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates", "/etc/ssl/certs")
		}
		first, second := newAuthority(t, "first"), newAuthority(t, "second")
		c.launch = launch{
			userData: fmt.Appendf(nil, filesAndPackages, base64.StdEncoding.EncodeToString(zipped.Bytes()), underApt, first, second),
			guest: withRepository(t, debPackage{"app", "1", "useradd --system app"}, debPackage{"listed", "1", ""},
				debPackage{"old", "1", ""}, debPackage{"old", "2", ""}, debPackage{"pinned", "1", ""}, debPackage{"pinned", "2", ""}),
		}
		theirs, ours := c.run(t, image)
		sameOutput(theirs, ours, "stat -c '%a %U:%G' /srv/owned/by/app; grep . /etc/ssl/certs/ca-certificates.crt; debconf-show ca-certificates | grep trust_new")
		if image.Name == container.Debian13 {
			sameOutput(theirs, ours, "grep -v '^#' /etc/ca-certificates.conf")
		}
		ours.wantFile("/etc/ssl/certs/ca-certificates.crt", first+second)
		ours.sh("test -u /srv/setuid")
		ours.wantFile("/usr/share/old/version", "2")
		ours.wantFile("/usr/share/pinned/version", "1")
		ours.wantFile("/srv/seen-by-runcmd", "first\nsecond\nlast\n")
		message := regexp.MustCompile(`up [\d.]+ s at \w+, \d\d \w+ \d{4} [\d:]+ \+0000 from DataSource\w+.* with [^$\s]`)
		for _, said := range []string{theirs.sh("cat /var/log/cloud-init-output.log"), ours.Console(), ours.sh("cat /var/log/liftoff/stages/final_message*")} {
			if !message.MatchString(said) {
				t.Errorf("the final message is not in\n%s", said)
			}
		}
	})
}

// holdLock is a script that has another process keep a lock until some seconds after
// the system has started, which is when the final stage begins.
func holdLock(name string, seconds int) string {
	return fmt.Sprintf(`python3 -c "import fcntl, os; f = open('%s', 'w'); fcntl.lockf(f, fcntl.LOCK_EX); open('/run/held', 'w'); os.system('systemctl is-system-running --wait; sleep %d')" >/dev/null 2>&1 & until [ -e /run/held ]; do sleep 0.05; done`, name, seconds)
}

func TestAptOutlastsALockAndAnInterruptionAndReboots(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		guest := withRepository(t,
			debPackage{"cut", "1", "[ -e /srv/cut ] || { touch /srv/cut; kill -9 $PPID; }"},
			debPackage{"kernel", "1", "touch /run/reboot-required; echo installed >>/srv/order"})
		m := alone(launch{guest: guest, userData: fmt.Appendf(nil, `#cloud-config
bootcmd:
  - "[ ! -e /srv/cut ] || exit 0"
  - dpkg --install /debs/cut_1.deb || true
  - %q
write_files:
  - {path: /dev/null, content: lost}
  - {path: /proc/self/oom_score_adj, content: "7"}
  - {path: /srv/numeric, owner: "1234:2345"}
packages: [kernel]
package_reboot_if_required: true
runcmd: ["[ -e /run/reboot-required ] || echo rebooted >>/srv/order"]
`, holdLock("/var/lib/dpkg/lock-frontend", 2))}).boot(t, image)
		wantNoteWith(t, m.wantVerdict(report.Success), "/var/lib/dpkg/lock-frontend, held by python3 (process ", "dpkg had been interrupted")
		m.wantFile("/srv/order", "installed\nrebooted\n")
		const want = "installed installed 1234:2345 character special file 666"
		if got := m.sh(`echo $(dpkg-query -Wf '${db:Status-Status} ' cut kernel; stat -c %u:%g /srv/numeric; stat -c '%F %a' /dev/null)`); got != want || m.Boots() != 2 {
			t.Errorf("after %d boots: %q, want %q", m.Boots(), got, want)
		}
	})
}

func TestFilesAndPackagesHideNoFailure(t *testing.T) {
	t.Parallel()
	image := guesttest.Image(t, container.Debian12)
	const deadMirror = "write_files: [{path: /etc/apt/test.list, append: true, content: 'deb [trusted=yes] http://me:hunter2@127.0.0.1:8081/ ./'}]\n"
	for name, c := range map[string]struct {
		config, timeout string
		cause           []string
		holds           string
	}{
		"missing packages": {config: deadMirror + `packages: [app, absent, a.p, [app, "9"]]`,
			cause: []string{"could not find absent, a.p, app 9", "could not be updated"}, holds: "[ ! -e /usr/share/app ]"},
		"quiet update": {config: deadMirror + "package_update: true", cause: []string{"could not be updated", "127.0.0.1:8081"},
			holds: "apt-get update 2>&1 | grep '^W: Failed to fetch' && apt-get update"},
		"lock never freed": {config: fmt.Sprintf("bootcmd: [%q]\npackages: [app]", holdLock("/var/lib/apt/lists/lock", 600)), timeout: "8s",
			cause: []string{"waiting for the lock /var/lib/apt/lists/lock, held by python3"}},
		"unknown group": {config: "write_files: [{path: /srv/a, owner: 'root:absent'}]", cause: []string{"/srv/a", `no group "absent"`}, holds: "[ ! -e /srv/a ]"},
		"planted link": {config: `bootcmd: ["setpriv --reuid nobody ln -s /etc /var/tmp/app"]
write_files: [{path: /var/tmp/app/passwd, owner: nobody, content: taken}]`,
			cause: []string{"/var/tmp/app is a symbolic link"}, holds: "grep ^root: /etc/passwd && [ -O /etc/passwd ]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := launch{userData: []byte("#cloud-config\n" + c.config), guest: withRepository(t, debPackage{"app", "1", ""})}
			if c.timeout != "" {
				l.defaults = strings.Replace(signalsWeb, "90s", c.timeout, 1)
			}
			m := alone(l).boot(t, image)
			if r := m.wantVerdict(report.Failure, c.cause...); strings.Contains(r.Text(), "hunter2") {
				t.Errorf("the report shows a password:\n%s", r.Text())
			}
			m.sh(c.holds)
		})
	}
	t.Run("a dead mirror that is not needed", func(t *testing.T) {
		t.Parallel()
		authority := newAuthority(t, "extra")
		m := alone(launch{
			userData: fmt.Appendf(nil, "#cloud-config\n%spackages: app\nca-certs: {trusted: %q}", deadMirror, authority),
			guest:    withRepository(t, debPackage{"app", "1", ""}),
		}).boot(t, image)
		wantNoteWith(t, m.wantVerdict(report.Success), "127.0.0.1:8081")
		m.wantFile("/usr/share/app/version", "1")
		if bundle := m.sh("cat /etc/ssl/certs/ca-certificates.crt"); !strings.Contains(bundle+"\n", authority) || strings.Count(bundle, "BEGIN") < 2 {
			t.Error("the bundle lacks the new authority, or the default ones")
		}
	})
}

// recordingDnf loses the race for rpm's lock once, and skips what it cannot find.
const recordingDnf = `#!/bin/sh
echo "${0##*/}" "$@" >>/srv/calls
case "$*" in
*upgrade) [ -e /srv/raced ] || { touch /srv/raced; echo "RPM: error: can't create transaction lock on /var/lib/rpm/.rpm.lock" >&2; exit 1; } ;;
*absent*) echo "No match for argument: absent" ;;
*makecache) [ ! -e /srv/dead ] || echo "Ignoring repositories: extras" >&2 ;;
*needs-restarting*) echo "Reboot is required to fully utilize these updates."; exit 1 ;;
esac
`

func TestRedHatToolsAreCalled(t *testing.T) {
	t.Parallel()
	image := guesttest.Image(t, container.Debian12)
	boot := func(t *testing.T, config string, files map[string]container.File) machine {
		t.Parallel()
		standIn := container.File{Data: []byte(recordingDnf), Mode: 0o755}
		guest := container.Config{
			Files:   map[string]container.File{"/usr/bin/dnf": standIn, "/usr/bin/update-ca-trust": standIn},
			Prepare: func(root string) error { return os.Remove(filepath.Join(root, "usr/bin/apt-get")) },
		}
		maps.Copy(guest.Files, files)
		return alone(launch{userData: []byte("#cloud-config\n" + config), guest: guest}).boot(t, image)
	}
	t.Run("healthy", func(t *testing.T) {
		const source = "/usr/share/pki/ca-trust-source"
		authority := newAuthority(t, "only")
		m := boot(t, fmt.Sprintf(`bootcmd: ["sh -c 'systemctl is-system-running --wait; sleep 2; true' >/dev/null 2>&1 & echo $! >/var/cache/dnf/metadata_lock.pid"]
package_upgrade: true
apt_reboot_if_required: true
packages: [nginx, [git, "2.40"], "@core"]
ca_certs: {remove_defaults: true, trusted: [%q]}`, authority), map[string]container.File{
			source + "/ca-bundle.trust.p11-kit": {}, source + "/anchors/vendor.crt": {}, "/var/cache/dnf/metadata_lock.pid": {},
		})
		wantNoteWith(t, m.wantVerdict(report.Success), "metadata_lock.pid, held by sh (process ")
		m.wantFile("/srv/calls", "update-ca-trust\ndnf -y makecache\ndnf -y upgrade\ndnf -y upgrade\ndnf -y install nginx git-2.40 @core\ndnf -y needs-restarting -r\n")
		if got := m.sh("find " + source + " -type f -print -exec cat {} +"); got+"\n" != source+"/anchors/cloud-init-ca-cert-1.crt\n"+authority || m.Boots() != 2 {
			t.Errorf("after %d boots the authorities are\n%s", m.Boots(), got)
		}
	})
	t.Run("skipped", func(t *testing.T) {
		boot(t, "packages: [nginx, absent]", map[string]container.File{"/srv/dead": {}}).
			wantVerdict(report.Failure, "could not find absent", "could not read the repositories extras")
	})
}
