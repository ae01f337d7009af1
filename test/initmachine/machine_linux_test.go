package initmachine

import (
	"fmt"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestAccountsAndServices(t *testing.T) {
	guest := boot(t, guesttest.Image(t, container.Debian12), container.Config{})
	t.Run("accounts", func(t *testing.T) { run(t, guest, accountSteps()...) })
	t.Run("systemd", func(t *testing.T) { run(t, guest, systemdSteps()...) })
	t.Run("sysvinit", func(t *testing.T) { run(t, guest, sysvSteps()...) })
	t.Run("cfn-hup", func(t *testing.T) { run(t, guest, hupSteps()...) })
	t.Run("a manager that the image lacks", func(t *testing.T) {
		run(t, guest,
			step{name: "yum", config: `"packages": {"yum": {"web": []}}`, fails: "yum is not installed"},
			step{name: "rpm", config: `"packages": {"rpm": {"web": "/srv/web.rpm"}}`, fails: "rpm is not installed"})
	})
}

func accountSteps() []step {
	const (
		watch = `, "services": {"systemd": {"witness": {"groups": ["red"], "users": ["app"]}}}`
		app   = "getent passwd app | cut -d: -f3,6,7; id -Gn app"
	)
	users := func(app string) string { return `"users": {"app": {` + app + `}}` + watch }
	return []step{
		{
			name: "new groups", before: "systemctl start witness", config: `"groups": {"red": {"gid": "4501"}, "blue": {}}` + watch, events: "reload",
			after: `getent group red; test "$(getent group blue | cut -d: -f3)" -lt 1000`, want: "red:x:4501:",
		},
		{name: "the same groups", config: `"groups": {"red": {"gid": 4501}, "blue": {}}` + watch},
		{name: "another gid", config: `"groups": {"red": {"gid": "4502"}}`, fails: "exists with the id 4501, not 4502"},
		{
			name: "a new user", config: users(`"uid": "450", "groups": ["red"], "homeDir": "/srv/app"`), events: "reload",
			after: app + "; test ! -e /srv/app", want: "450:/srv/app:/sbin/nologin\napp red",
		},
		{name: "the same user", config: users(`"uid": "450", "groups": ["red"], "homeDir": "/srv/app"`)},
		{name: "no groups change none", config: users(`"groups": []`), after: "id -Gn app", want: "app red"},
		{name: "groups are replaced", config: users(`"groups": ["blue"]`), events: "reload", after: "id -Gn app", want: "app blue"},
		{
			name: "a home is not moved", before: "mkdir /srv/app", config: users(`"homeDir": "/srv/new"`), events: "reload",
			after: app + "; test -d /srv/app; test ! -e /srv/new", want: "450:/srv/new:/sbin/nologin\napp blue",
		},
		{name: "another uid", config: users(`"uid": "451"`), fails: "exists with the id 450, not 451"},
		{name: "an unknown group", config: `"users": {"lost": {"groups": ["green"]}}`, fails: "there is no group green", after: "! id lost"},
		{
			name: "system users in name order", config: `"users": {"b": {"groups": ["a"]}, "a": {}}`,
			after: `id -Gn b; test "$(id -u a)" -lt 1000; test ! -e /home/a`, want: "b a",
		},
		{name: "an option for a name", config: `"users": {"--help": {}}`, fails: "cannot be the name"},
	}
}

func service(manager, name, keys string) string {
	return fmt.Sprintf(`"services": {%q: {%q: {%s}}}`, manager, name, keys)
}

const (
	on  = `"enabled": "true", "ensureRunning": "true"`
	off = `"enabled": false, "ensureRunning": false`
	// command is a change in each run, for the trigger onCommand.
	command   = `"commands": {"c": {"command": "true"}}, `
	onCommand = `"commands": ["c"]`
)

func state(unit string) string {
	return fmt.Sprintf("echo $(systemctl is-enabled %s) $(systemctl is-active %[1]s)", unit)
}

func systemdSteps() []step {
	witness := func(keys string) string { return service("systemd", "witness", keys) }
	file := `"files": {"/srv/conf": {"content": "a"}}, ` + witness(on+`, "files": ["/srv/conf"]`)
	return []step{
		{name: "on", before: "systemctl stop witness", config: witness(on), events: "start", after: state("witness"), want: "enabled active"},
		{name: "on again", config: witness(on)},
		{name: "absent keys", config: witness(""), after: state("witness"), want: "enabled active"},
		{name: "a changed file", config: file, events: "reload"},
		{name: "the same file", config: file},
		{name: "a skipped command", config: `"commands": {"c": {"command": "true", "test": "false"}}, ` + witness(onCommand)},
		{
			name: "a source", before: "tar -C /srv -cf /srv/conf.tar conf",
			config: `"sources": {"/srv/out": "/srv/conf.tar"}, ` + witness(`"sources": ["/srv/out"]`), events: "reload",
		},
		{
			name: "a trigger rereads the unit", before: "sed -i /ExecReload/d /etc/systemd/system/witness.service",
			config: command + witness(onCommand), events: "stop start",
		},
		{name: "off", config: witness(off), events: "stop", after: state("witness"), want: "disabled inactive"},
		{name: "a trigger beats ensureRunning", config: command + witness(off+", "+onCommand), events: "start"},
		{name: "no such unit", config: service("systemd", "absent", on), fails: "could not enable the service absent"},
		{name: "an unknown manager", config: service("upstart", "witness", off), warns: "upstart"},
		{
			name: "in the order written", config: `"services": {"systemd": {"witness": {"ensureRunning": false}, "absent": {"ensureRunning": true}}}`,
			fails: "could not start the service absent", events: "stop",
		},
	}
}

func sysvSteps() []step {
	legacy := func(keys string) string { return service("sysvinit", "legacy", keys) }
	const links = "cd /etc/rc3.d; echo *legacy"
	return []step{
		{name: "on", before: "cp /srv/legacy /etc/init.d", config: legacy(on), events: "start", after: links, want: "S01legacy"},
		{name: "on again", config: legacy(on)},
		{name: "a trigger", config: command + legacy(onCommand), events: "stop start"},
		{name: "off", config: legacy(off), events: "stop", after: links, want: "K01legacy"},
		{name: "a unit", config: service("sysvinit", "witness", on), events: "start", after: state("witness"), want: "enabled active"},
		{name: "no such service", config: service("sysvinit", "absent", on), fails: "could not enable the service absent"},
		{
			name: "chkconfig comes first", before: `printf '#!/bin/sh\necho "$*" >>/srv/events\n' | install /dev/stdin /usr/sbin/chkconfig`,
			config: legacy(`"enabled": true`), events: "legacy on", after: "rm /usr/sbin/chkconfig; " + links, want: "K01legacy",
		},
		{
			name: "a script without the tools", before: "mv /usr/sbin/service /usr/sbin/update-rc.d /srv",
			config: legacy(on), warns: "neither chkconfig nor update-rc.d", events: "start",
		},
		{name: "a unit without the tools", config: service("sysvinit", "witness", off), events: "stop", after: state("witness"), want: "disabled inactive"},
		{
			name: "no such service without the tools", config: service("sysvinit", "absent", `"enabled": true`), warns: "absent was not enabled",
			after: "mv /srv/service /srv/update-rc.d /usr/sbin",
		},
	}
}

// hupSteps start cfn-hup in each way that AWS's samples do.
func hupSteps() []step {
	const (
		reset = "systemctl disable --now cfn-hup; rm -rf /etc/cfn /run/cfn-hup.pid"
		files = `"files": {"/etc/cfn/cfn-hup.conf": {"content": "[main]\nstack=web\nregion=eu-west-1\n"},
			"/etc/cfn/hooks.d/a.conf": {"content": "[a]\ntriggers=post.update\npath=Resources.Web.Metadata\naction=true\n"}`
		unit = `, "/lib/systemd/system/cfn-hup.service": {"content":
			"[Service]\nType=simple\nExecStart=/opt/aws/bin/cfn-hup\nRestart=always\n[Install]\nWantedBy=multi-user.target\n"}`
		keys = on + `, "files": ["/etc/cfn/cfn-hup.conf"]`
	)
	// The daemon has read its configuration once it holds its lock.
	running := `until [ -s /run/cfn-hup.pid ]; do sleep 0.05; done
		test "$(cat /run/cfn-hup.pid)" = "$(systemctl show --property MainPID --value cfn-hup)"; ` + state("cfn-hup")
	return []step{
		{name: "sysvinit", config: files + "}, " + service("sysvinit", "cfn-hup", keys), after: running, want: "enabled active"},
		{name: "systemd", before: reset, config: files + "}, " + service("systemd", "cfn-hup", keys), after: running, want: "enabled active"},
		{
			name: "a link to an init script that is not there", before: reset + "; ln -s /usr/local/init/ubuntu/cfn-hup /etc/init.d/cfn-hup",
			config: files + "}, " + service("sysvinit", "cfn-hup", keys), after: running, want: "enabled active",
		},
		{
			name: "a unit of the template's", before: reset + "; rm /etc/init.d/cfn-hup",
			config: files + unit + `}, "commands": {"1": {"command": "systemctl enable cfn-hup.service"}, "2": {"command": "systemctl start cfn-hup.service"}}`,
			after:  running, want: "enabled active",
		},
	}
}
