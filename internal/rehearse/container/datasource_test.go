package container_test

import (
	"net/http"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestEitherDatasourceGivesTheInstance(t *testing.T) {
	t.Parallel()
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA launch"
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		for platform, noCloud := range map[string]bool{"ec2": false, "nocloud": true} {
			cloud := fakeaws.New(fakeaws.Config{})
			instance := cloud.Launch(fakeaws.InstanceConfig{
				UserData: []byte("#!/bin/sh\ntouch /ran\n"), PublicKey: key,
				Role: &fakeaws.Role{Name: "web"}, Tags: map[string]string{"tier": "web"}, TagsInMetadata: true,
			})
			guest := guesttest.Boot(t, container.Config{Image: image, Instance: instance, NoCloud: noCloud})
			if warnings := guesttest.CloudInitWarnings(t, guest); len(warnings) > 0 {
				t.Errorf("on %s cloud-init warned: %q", platform, warnings)
			}
			wantOutput(t, guest, "ls /ran; hostname; cloud-init query -f '{{platform}} {{instance_id}}'", "/ran\nip-10-0-0-10\n"+platform+" "+instance.ID())
			wantFile(t, guest, "/home/debian/.ssh/authorized_keys", key+"\n")
			if calls := cloud.Calls(); len(calls) > 0 {
				t.Errorf("cloud-init's calls are on record: %+v", calls)
			}
		}
	})
}

func TestImageCannotSendCloudInitElsewhere(t *testing.T) {
	t.Parallel()
	const settings = "datasource_list: [OpenStack]\ndatasource:\n" +
		"  Ec2: {strict_id: true, metadata_urls: ['http://127.0.0.1:8080']}\n" +
		"  OpenStack: {metadata_urls: ['http://127.0.0.1:8080']}\n"
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		guest := guesttest.Boot(t, container.Config{
			Image: image, Instance: launch("#!/bin/sh\necho ran >/ran\n"),
			Files: map[string]container.File{"/etc/cloud/cloud.cfg.d/zzzz-last.cfg": {Data: []byte(settings)}},
			Handlers: map[int]http.Handler{8080: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				t.Errorf("cloud-init asked the image's address for %s", r.URL)
			})},
		})
		must(t, guest.WaitCloudInit(guesttest.Context(t)))
		wantFile(t, guest, "/ran", "ran\n")
		wantOutput(t, guest, "cat /run/cloud-init/cloud.cfg", "datasource_list: [ Ec2, None ]")
		// An upgrade of systemd does this.
		guesttest.Shell(t, guest, "systemctl daemon-reexec; systemctl is-system-running --wait || :; grep -q metadata_urls /proc/1/cmdline")
	})
}
