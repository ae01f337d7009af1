package initmachine

import (
	"os"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// witness is a unit that notes each of its starts and reloads.
const witness = `[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'echo start >>/srv/events'
ExecStop=/bin/sh -c 'echo stop >>/srv/events'
ExecReload=/bin/sh -c 'echo reload >>/srv/events'
[Install]
WantedBy=multi-user.target
`

// boot starts a guest that has liftoff, the witness, and each file of testdata in /srv.
func boot(t *testing.T, image container.Image, config container.Config) *container.Guest {
	t.Helper()
	config.Image, config.NoCloudInit = image, true
	config.Files = map[string]container.File{"/etc/systemd/system/witness.service": {Data: []byte(witness)}}
	for name, from := range map[string]string{
		"/srv/liftoff": guesttest.Binary(t), "/srv/repositories.sh": "testdata/repositories.sh", "/srv/legacy": "testdata/legacy.sh",
	} {
		data, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		config.Files[name] = container.File{Data: data, Mode: 0o755}
	}
	guest := guesttest.Boot(t, config)
	guesttest.Shell(t, guest, "systemctl is-system-running --wait || true; /srv/liftoff install")
	return guest
}

// step is one run of cfn-init, on the guest as the steps before have left it.
type step struct {
	name string
	// before is a script, and config the JSON inside the braces of the one config.
	before, config string
	// fails or warns is part of standard error, which is otherwise empty.
	fails, warns string
	// events is what happened to the services, and after is a script that prints want.
	events, after, want string
}

func run(t *testing.T, guest *container.Guest, steps ...step) {
	t.Helper()
	for _, s := range steps {
		t.Run(s.name, func(t *testing.T) {
			guesttest.Shell(t, guest, s.before+"\n: >/srv/events")
			metadata := `{"AWS::CloudFormation::Init": {"config": {` + s.config + `}}}`
			result, err := guest.Exec(guesttest.Context(t), "sh", "-c", `cd /srv; printf %s "$0" | /opt/aws/bin/cfn-init -`, metadata)
			if err != nil {
				t.Fatal(err)
			}
			status, said := min(len(s.fails), 1), s.fails+s.warns
			if result.ExitCode != status || !strings.Contains(result.Stderr, said) || said == "" && result.Stderr != "" {
				t.Errorf("got status %d and %q, want %d and %q. The tools said:\n%s", result.ExitCode, result.Stderr, status, said,
					guesttest.Shell(t, guest, "tail -n 20 /var/log/cfn-init-cmd.log || true"))
			}
			if got := guesttest.Shell(t, guest, "xargs </srv/events"); got != s.events {
				t.Errorf("the services saw %q, want %q", got, s.events)
			}
			if got := guesttest.Shell(t, guest, s.after); got != s.want {
				t.Errorf("%s prints %q, want %q", s.after, got, s.want)
			}
		})
	}
}
