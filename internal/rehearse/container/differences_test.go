package container_test

import (
	"io"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestImitationsHaveAmazonLinuxsDifferences(t *testing.T) {
	t.Parallel()
	const userData = `#cloud-config
yum_repos: {local: {name: local, baseurl: "file:///srv"}}
power_state: {mode: poweroff}
`
	for name, own := range map[string]struct{ packageModules, kubelet string }{
		container.AL2023Like: {"1", "inactive"},
		container.EKSLike:    {"0", "active"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := guesttest.Context(t)
			guest := guesttest.Boot(t, container.Config{Image: guesttest.Image(t, name), Instance: launch(userData)})
			if warnings := guesttest.CloudInitWarnings(t, guest); len(warnings) > 0 {
				t.Errorf("cloud-init warned: %q", warnings)
			}
			wantOutput(t, guest, "systemctl is-system-running --wait || systemctl --failed", "running")
			for script, want := range map[string]string{
				"cloud-init query platform":                  "ec2",
				"id -Gn ec2-user | xargs -n1 | sort | xargs": "adm ec2-user systemd-journal wheel",
				"readlink /bin/sh":                           "bash",
				"systemctl is-active sshd ssh | xargs":       "active inactive",
				"ls /etc/yum.repos.d":                        "local.repo",
				"systemctl is-active kubelet || :":           own.kubelet,

				"grep -c package-update /etc/cloud/cloud.cfg || :":              own.packageModules,
				"systemctl show -p After cloud-final | grep -c multi-user || :": "0",
				"grep -c -e init-local -e cc_apt /var/log/cloud-init.log || :":  "0",
			} {
				wantOutput(t, guest, script, want)
			}

			// The image's condition cancels the power_state, and the first boot's status lives on.
			guesttest.Shell(t, guest, `while pgrep -x cloud-init; do sleep 0.1; done
				sed -i 's/"errors": \[\]/"errors": ["of the first boot"]/' /var/lib/cloud/data/status.json`)
			wantOutput(t, guest, "systemctl is-system-running", "running")
			must(t, guest.Shutdown(ctx))
			must(t, guest.Start(ctx))
			must(t, guest.WaitCloudInit(ctx))
			guesttest.Shell(t, guest, "grep 'of the first boot' /run/cloud-init/result.json")
		})
	}
}

func TestImageThatBootedBeforeHoldsItsBuildersState(t *testing.T) {
	t.Parallel()
	ctx := guesttest.Context(t)
	image, err := guesttest.Image(t, container.AL2023Like).BootedBefore(ctx, io.Discard)
	must(t, err)
	instance := launch("#!/bin/sh\ngrep -c 'finished at' /var/log/cloud-init-output.log >/srv/earlier; cp /var/lib/cloud/data/result.json /srv\n")
	guest := guesttest.Boot(t, container.Config{Image: image, Instance: instance})
	if warnings := guesttest.CloudInitWarnings(t, guest); len(warnings) > 0 {
		t.Errorf("cloud-init warned: %q", warnings)
	}
	wantFile(t, guest, "/srv/earlier", "1\n")
	wantFile(t, guest, "/var/lib/cloud/data/previous-instance-id", container.BuilderID+"\n")
	wantOutput(t, guest, "ls /srv/result.json /var/lib/cloud/instances/*/obj.pkl", "/srv/result.json\n/var/lib/cloud/instances/"+instance.ID()+"/obj.pkl")
}
