package initspec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
)

func (t *translation) packages(config *initmeta.Config) {
	for _, section := range config.Packages {
		for _, p := range section.List {
			t.checkName(p.Entry)
			if strings.HasSuffix(p.Name, "-") || len(p.Versions) > 1 && section.Name != initmeta.RPM && section.Name != initmeta.RubyGems {
				t.refuse(p.At, "%s is not one package in one version", p.Path)
			}
		}
		does := systemFolders
		if section.Name == initmeta.Python || section.Name == initmeta.RubyGems {
			does = anything
		}
		t.addStep(config, section.Name+"-packages", does, installLines(section))
	}
}

func installLines(section initmeta.Packages) (lines []string) {
	switch section.Name {
	case initmeta.Yum:
		return []string{"yum -y clean metadata", "yum -y makecache", "yum -y install " + requirements(section, "-")}
	case initmeta.Apt:
		return []string{"DEBIAN_FRONTEND=noninteractive apt-get -y -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold install " + requirements(section, "=")}
	case initmeta.Zypper:
		return []string{"zypper --non-interactive install --oldpackage " + requirements(section, "=")}
	case initmeta.Python:
		return []string{"pip3 install " + requirements(section, "==")}
	case initmeta.RPM:
		var locations []string
		for _, p := range section.List {
			locations = append(locations, p.Versions...)
		}
		if locations != nil {
			lines = []string{"rpm --upgrade --nosignature --replacepkgs " + words(locations...)}
		}
	case initmeta.RubyGems:
		for _, p := range section.List {
			install := "gem install --no-document " + words(p.Name)
			if len(p.Versions) == 0 {
				lines = append(lines, install)
			}
			for _, version := range p.Versions {
				lines = append(lines, install+" --version "+words(version))
			}
		}
	}
	return lines
}

// requirements joins each name to its version.
func requirements(section initmeta.Packages, joint string) string {
	var list []string
	for _, p := range section.List {
		switch {
		case len(p.Versions) == 0:
			list = append(list, p.Name)
		case section.Name == initmeta.Python && strings.Contains(p.Versions[0], "://"):
			list = append(list, p.Versions[0])
		default:
			list = append(list, p.Name+joint+p.Versions[0])
		}
	}
	return words(list...)
}

// checkName refuses what a tool would take for an option.
func (t *translation) checkName(e initmeta.Entry) {
	if e.Name == "" || e.Name[0] == '-' {
		t.refuse(e.At, "%s is not a name", e.Path)
	}
}

// accounts leaves it to groupadd and useradd to fail for a name that exists with another id.
func (t *translation) accounts(config *initmeta.Config) {
	var lines []string
	for _, group := range config.Groups {
		t.checkName(group.Entry)
		exists, add := "getent group "+words(group.Name)+" >/dev/null", []string{"groupadd", "--system"}
		if group.GID != nil {
			gid := strconv.Itoa(*group.GID)
			exists, add = `[ "$(getent group `+words(group.Name)+` | cut -d: -f3)" = `+gid+" ]", append(add, "--gid", gid)
		}
		lines = append(lines, exists+" || "+words(append(add, group.Name)...))
	}
	for _, user := range config.Users {
		t.checkName(user.Entry)
		lines = append(lines, userLines(user)...)
	}
	t.addStep(config, "accounts", systemFolders, lines)
}

func userLines(user initmeta.User) []string {
	var settings []string
	if len(user.Groups) > 0 {
		settings = append(settings, "--groups", strings.Join(user.Groups, ","))
	}
	if user.HomeDir != "" {
		settings = append(settings, "-d", user.HomeDir)
	}
	exists, add := "getent passwd "+words(user.Name)+" >/dev/null", []string{"useradd", "--system", "--no-create-home", "--shell", "/sbin/nologin"}
	if user.UID != nil {
		uid := strconv.Itoa(*user.UID)
		exists, add = `[ "$(id -u `+words(user.Name)+` 2>/dev/null)" = `+uid+" ]", append(add, "--uid", uid)
	}
	settings = append(settings, user.Name)
	create := words(append(add, settings...)...)
	if len(settings) == 1 {
		return []string{exists + " || " + create}
	}
	return []string{"if " + exists + "; then", "  usermod " + words(settings...), "else", "  " + create, "fi"}
}

var unitName = lazyregexp.New(`^\w[\w:.@-]{0,200}$`)

// services uses systemctl for those under sysvinit too, since the agent needs systemd, which runs init scripts.
func (t *translation) services(config *initmeta.Config) {
	var lines []string
	for _, service := range config.Services {
		if !unitName().MatchString(service.Name) {
			t.refuse(service.At, "%s is not the name of a unit", service.Path)
		}
		systemctl := func(verb string) { lines = append(lines, words("systemctl", verb, service.Name)) }
		if service.Enabled != nil {
			systemctl(either(*service.Enabled, "enable", "disable"))
		}
		runs := service.EnsureRunning != nil && *service.EnsureRunning
		switch fires, surely := triggered(config, service); {
		case fires && !surely && !runs:
			t.refuse(service.At, "whether %s is started depends on what changes", service.Path)
		case fires:
			systemctl(either(service.Manager == initmeta.Systemd, "reload-or-restart", "restart"))
		case service.EnsureRunning != nil:
			systemctl(either(runs, "start", "stop"))
		}
		if service.EnsureRunning != nil {
			t.expect(service.Name, runs)
		}
	}
	if lines != nil {
		t.addStep(config, "services", anything, append([]string{"systemctl daemon-reload"}, lines...))
	}
}

// triggered reports whether one of a service's triggers may fire on a first boot, and whether one is sure to.
func triggered(config *initmeta.Config, service initmeta.Service) (fires, surely bool) {
	for _, trigger := range service.Triggers {
		keys := []string{trigger.Section, trigger.Manager, trigger.Name}
		node := config.Node
		for _, key := range slices.DeleteFunc(keys, func(key string) bool { return key == "" }) {
			node = node.Get(key)
		}
		if node != nil {
			fires = true
			surely = surely || trigger.Section == "sources" || trigger.Section == "files" || trigger.Section == "commands" && node.Get("test") == nil
		}
	}
	return fires, surely
}

// expect adds or takes back the check of a service.
func (t *translation) expect(service string, runs bool) {
	unit := service
	if !slices.ContainsFunc([]string{".service", ".socket", ".timer", ".path", ".mount", ".target"}, func(kind string) bool { return strings.HasSuffix(unit, kind) }) {
		unit += ".service"
	}
	t.Units = slices.DeleteFunc(t.Units, func(other string) bool { return other == unit })
	if runs && !t.endsByItself(unit) {
		t.Units = append(t.Units, unit)
	}
}

// endsByItself reports a oneshot unit among the metadata's own files.
func (t *translation) endsByItself(unit string) bool {
	return slices.ContainsFunc(t.metadata.Configs, func(config *initmeta.Config) bool {
		return slices.ContainsFunc(config.Files, func(file initmeta.File) bool {
			text := string(file.Content)
			return strings.HasSuffix(file.Name, "/"+unit) && strings.Contains(text, "oneshot") && !strings.Contains(text, "RemainAfterExit")
		})
	})
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
