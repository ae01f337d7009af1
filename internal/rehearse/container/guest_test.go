package container_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// signalWithCurl is user data that does what cfn-signal does.
const signalWithCurl = `#!/bin/sh -e
imds=$AWS_EC2_METADATA_SERVICE_ENDPOINT/latest
token=$(curl -fsS -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "$imds/api/token")
get() { curl -fsS -H "X-aws-ec2-metadata-token: $token" "$imds/$1"; }
document=$(get dynamic/instance-identity/document | base64 -w0)
signature=$(get dynamic/instance-identity/signature | tr -d '\n')
curl -fsS -H "Authorization: CFN_V1 $document:$signature" \
  "$AWS_ENDPOINT_URL/?Action=SignalResource&Version=2010-05-15&StackName=web&LogicalResourceId=Server&Status=SUCCESS&UniqueId=$(get meta-data/instance-id)"
echo signalled >/dev/console
`

func launch(userData string) *fakeaws.Instance {
	return fakeaws.New(fakeaws.Config{}).Launch(fakeaws.InstanceConfig{UserData: []byte(userData)})
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantFile(t *testing.T, guest *container.Guest, name, want string) {
	t.Helper()
	if got, err := guest.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func wantOutput(t *testing.T, guest *container.Guest, script, want string) {
	t.Helper()
	if got := guesttest.Shell(t, guest, script); got != want {
		t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func TestCleanBootSignalsTheStack(t *testing.T) {
	t.Parallel()
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		cloud := fakeaws.New(fakeaws.Config{})
		stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Server"}}})
		instance := cloud.Launch(fakeaws.InstanceConfig{Stack: stack, UserData: []byte(signalWithCurl)})
		guest := guesttest.Boot(t, container.Config{Image: image, Instance: instance})

		if warnings := guesttest.CloudInitWarnings(t, guest); len(warnings) > 0 {
			t.Errorf("cloud-init warned: %q", warnings)
		}
		if status := stack.Status(); status != fakeaws.CreateComplete {
			t.Errorf("the stack is %s", status)
		}
		wantOutput(t, guest, "cloud-init status", "status: done")
		wantOutput(t, guest, "systemctl is-system-running --wait || systemctl --failed", "running")
		wantOutput(t, guest, "ip -brief link show up | cut -d' ' -f1; ip route", "lo")
		wantFile(t, guest, "/var/lib/cloud/data/instance-id", instance.ID()+"\n")
		if !strings.Contains(guest.Console(), "signalled\n") {
			t.Error("the console lacks the script's line")
		}
	})
}

func TestOptions(t *testing.T) {
	t.Parallel()
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		guest := guesttest.Boot(t, container.Config{
			Image:       image,
			Instance:    launch("#!/bin/sh\ntouch /ran\n"),
			NoCloudInit: true,
			NoExec:      []string{"/tmp", "/run", "/var"},
			Files:       map[string]container.File{"/opt/new/hello": {Data: []byte("#!/bin/sh\necho hello\n"), Mode: 0o755}},
			Prepare:     func(root string) error { return os.Symlink("/opt/new/hello", filepath.Join(root, "link")) },
			Handlers: map[int]http.Handler{8080: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, "download")
			})},
		})
		wantOutput(t, guest, "systemctl is-system-running --wait || systemctl --failed", "running")
		wantOutput(t, guest, "/link; curl -fsS http://127.0.0.1:8080/", "hello\ndownload")
		wantOutput(t, guest, `for d in /opt /tmp /run /var/lib; do cp /link $d/x; $d/x || echo $?; done`, "hello\n126\n126\n126")
		wantFile(t, guest, "/link", "#!/bin/sh\necho hello\n")
		if _, err := guest.ReadFile("/ran"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("cloud-init ran though disabled: %v", err)
		}
		if _, err := os.Stat(filepath.Join(guest.Changes(), "opt/x")); err != nil {
			t.Errorf("a new file is not among the changes: %v", err)
		}
		if _, err := os.Stat(filepath.Join(guest.Changes(), "usr/bin/curl")); err == nil {
			t.Error("an untouched file is among the changes")
		}
	})
}

func TestExecReportsHowACommandEnded(t *testing.T) {
	t.Parallel()
	guest := guesttest.Boot(t, container.Config{Image: guesttest.Image(t, container.Debian12), NoCloudInit: true})
	got, err := guest.Exec(guesttest.Context(t), "sh", "-c", "echo $AWS_ENDPOINT_URL; echo oops >&2; exit 3")
	if want := (container.Result{Stdout: container.Endpoint + "\n", Stderr: "oops\n", ExitCode: 3}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := guest.Exec(ctx, "sleep", "600"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a command that outlasted its context gave %v", err)
	}
}

func TestGuestRebootsAndPowersOffByItself(t *testing.T) {
	t.Parallel()
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		ctx := guesttest.Context(t)
		guest := guesttest.Boot(t, container.Config{Image: image, Instance: launch(
			"#cloud-config\nruncmd: ['echo once >>/runs']\npower_state: {mode: reboot}\n")})
		must(t, guest.WaitBoot(ctx, 2))
		must(t, guest.WaitCloudInit(ctx))
		_, err := guest.Exec(ctx, "systemctl", "poweroff")
		must(t, err)
		must(t, guest.WaitOff(ctx))

		wantFile(t, guest, "/runs", "once\n")
		if guest.Boots() != 2 {
			t.Errorf("%d boots, want 2", guest.Boots())
		}
		if _, err := guest.WaitFile(ctx, "/never"); !errors.Is(err, container.ErrOff) {
			t.Errorf("waiting on a guest that is off gave %v", err)
		}
		journal, err := guest.Journal(ctx)
		if n := strings.Count(journal, "Journal started"); err != nil || n != 2 {
			t.Errorf("the journal shows %d boots, %v; want 2", n, err)
		}
	})
}

func TestOnlyAShutdownStopsUnits(t *testing.T) {
	t.Parallel()
	const unit = "[Service]\nType=oneshot\nRemainAfterExit=yes\n" +
		"ExecStart=sh -c 'echo start >>/log'\nExecStop=sh -c 'echo stop >>/log'\n"
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		ctx := guesttest.Context(t)
		guest := guesttest.Boot(t, container.Config{
			Image: image, NoCloudInit: true,
			Files: map[string]container.File{"/etc/systemd/system/witness.service": {Data: []byte(unit)}},
		})
		guesttest.Shell(t, guest, "systemctl start witness")
		must(t, guest.PowerCut(ctx))
		must(t, guest.Start(ctx))
		guesttest.Shell(t, guest, "systemctl start witness")
		if guest.Start(ctx) == nil {
			t.Error("a running guest was started again")
		}
		must(t, guest.Shutdown(ctx))
		wantFile(t, guest, "/log", "start\nstart\nstop\n")
	})
}

func TestCloneRunsItsOwnUserData(t *testing.T) {
	t.Parallel()
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		ctx := guesttest.Context(t)
		cloud := fakeaws.New(fakeaws.Config{})
		original := cloud.Launch(fakeaws.InstanceConfig{UserData: []byte("#!/bin/sh\necho original >>/runs\n")})
		guest := guesttest.Boot(t, container.Config{Image: image, Instance: original})
		must(t, guest.WaitCloudInit(ctx))
		must(t, guest.Shutdown(ctx))

		clone := cloud.Launch(fakeaws.InstanceConfig{UserData: []byte(
			"#!/bin/sh\necho clone >>/runs\ncurl -s $AWS_EC2_METADATA_SERVICE_ENDPOINT/latest/user-data\n")})
		must(t, guest.StartAs(ctx, clone))
		must(t, guest.WaitCloudInit(ctx))
		wantFile(t, guest, "/runs", "original\nclone\n")
		if calls := cloud.Calls(); len(calls) != 1 || calls[0].Instance != clone.ID() {
			t.Errorf("want one call, to the clone's IMDS; got %+v", calls)
		}
	})
}

func TestGuestsRunSideBySide(t *testing.T) {
	t.Parallel()
	image := guesttest.Image(t, container.Debian13)
	guests := map[string]*container.Guest{}
	for _, name := range []string{"a", "b", "c"} {
		guests[name] = guesttest.Boot(t, container.Config{Image: image, NoCloudInit: true, Instance: launch(name)})
	}
	must(t, guests["c"].Close())
	delete(guests, "c")
	for name, guest := range guests {
		wantOutput(t, guest, `imds=$AWS_EC2_METADATA_SERVICE_ENDPOINT/latest
token=$(curl -fsS -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "$imds/api/token")
curl -fsS -H "X-aws-ec2-metadata-token: $token" "$imds/user-data" >>/mine
cat /mine`, name)
	}
}

func BenchmarkBootToEndOfCloudInit(b *testing.B) {
	for _, name := range container.ImageNames() {
		b.Run(name, func(b *testing.B) {
			image := guesttest.Image(b, name)
			for b.Loop() {
				guest := guesttest.Boot(b, container.Config{Image: image, Instance: launch("#!/bin/sh\ntrue\n")})
				must(b, guest.WaitCloudInit(guesttest.Context(b)))
				must(b, guest.Close())
			}
		})
	}
}
