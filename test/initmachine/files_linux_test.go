package initmachine

import (
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// TestFilesAndCommands has what a trial root cannot show. internal/cli tests the rest.
func TestFilesAndCommands(t *testing.T) {
	const conf = `"users": {"app": {}}, "files": {"/etc/app/conf": {"content": "x", "owner": "app", "mode": "000600"}},
		"services": {"systemd": {"witness": {"files": ["/etc/app/conf"]}}}`
	run(t, boot(t, guesttest.Image(t, container.Debian12), container.Config{}),
		step{name: "a new user's file", config: conf, events: "start", after: "stat -c '%U %a' /etc/app/conf", want: "app 600"},
		step{name: "the same file", config: conf},
		step{
			name: "runas and cwd", before: "useradd -m ops", config: `"commands": {"a": {"command": "pwd >/srv/seen"},
				"b": {"command": "'id -un' >>/srv/seen", "runas": "ops"}, "c": {"command": ["touch", "a b"], "runas": "ops", "cwd": "~ops"}}`,
			after: "cat /srv/seen; stat -c %U '/home/ops/a b'", want: "/srv\nops\nops",
		},
		step{
			name: "the system's tar, by relative paths", before: "tar -C /home/ops -czf /srv/ops.tgz .", config: `"sources": {"copy": "ops.tgz"}`,
			after: "stat -c %U '/srv/copy/a b'", want: "ops",
		},
		step{
			name: "a full disk", before: "mkdir /small; mount -t tmpfs -o size=4k none /small; echo old >/small/conf",
			config: `"files": {"/small/conf": {"content": "new"}}`, fails: "no space left on device", after: "cat /small/conf; ls -A /small", want: "old\nconf\nconf.bak",
		},
		step{
			name: "a user who may write no log", config: `"commands": {"a": {"command": "'/opt/aws/bin/cfn-init /srv/own.json'", "runas": "ops"}}`,
			before: `echo '{"AWS::CloudFormation::Init": {"config": {"files": {"/home/ops/own/file": {"content": "x"}}}}}' >/srv/own.json`,
			after:  "stat -c %U /home/ops/own/file", want: "ops",
		})
}
