//go:build linux

package standalone

import (
	"slices"
	"testing"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/host"
)

func TestOnlyLaunchKeyLoginNeverWidensAccess(t *testing.T) {
	for config, want := range map[string][]string{
		"{runcmd: [a], bootcmd: [b], password: c, ssh_pwauth: true, disable_root: false}": {"users", "ssh host keys", "ssh_authorized_keys"},
		"{ssh_pwauth: false}": {"users", "ssh host keys", "ssh_authorized_keys", "passwords"},
		"{users: [app], ssh_authorized_keys: [ssh-ed25519 AAAA a]}": {"ssh host keys", "ssh_authorized_keys"},
	} {
		tree, _ := yamlx.Parse([]byte(config), yamlx.InFile("config"))
		m := Machine{Toolbox: host.Toolbox{Host: host.Host{Root: t.TempDir()}}}
		m.Settings, _ = ccsubset.Read(tree)
		var got []string
		for _, stage := range m.OnlyLaunchKeyLogin() {
			for task := range stage.Tasks {
				got = append(got, task.Name)
			}
		}
		if ssh := m.Settings.SSH; !slices.Equal(got, want) || len(ssh.Keys) > 0 || ssh.RootOptions != ccsubset.RedirectOptions {
			t.Errorf("%s: got %q with %+v, want %q", config, got, ssh, want)
		}
	}
}
