package initmeta

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func sections() []string {
	return []string{"packages", "groups", "users", "sources", "files", "commands", "services"}
}

func packageManagers() []string { return []string{RPM, Apt, Yum, Zypper, Python, RubyGems} }

func readConfig(e Entry, credentials credentialNames) *Config {
	var r reader
	c := &Config{Entry: e}
	r.record(rule.InitInvalid, e, sections()...)
	c.Packages = r.packages(e.get("packages"))
	for _, group := range r.sorted(e.get("groups"), "write each group as NAME: {}") {
		r.record(rule.InitIgnored, group, "gid")
		c.Groups = append(c.Groups, Group{Entry: group, GID: r.id(group.get("gid"))})
	}
	for _, user := range r.sorted(e.get("users"), "write each user as NAME: {}") {
		r.record(rule.InitIgnored, user, "uid", "groups", "homeDir")
		c.Users = append(c.Users, User{
			Entry: user, UID: r.id(user.get("uid")),
			Groups: r.texts(rule.InitInvalid, user.get("groups")), HomeDir: r.text(rule.InitInvalid, user.get("homeDir")),
		})
	}
	for _, source := range r.sorted(e.get("sources"), "write each archive as DIRECTORY: URL") {
		c.Sources = append(c.Sources, r.source(source))
	}
	for _, file := range r.sorted(e.get("files"), "write each file as PATH: {content: TEXT}") {
		f := r.file(file)
		r.checkCredentials(f, credentials)
		c.Files = append(c.Files, f)
	}
	for _, command := range r.sorted(e.get("commands"), "write each command as NAME: {command: TEXT}") {
		c.Commands = append(c.Commands, r.command(command))
	}
	c.Services = r.services(e.get("services"))
	c.Findings = r.findings
	return c
}

func (r *reader) source(e Entry) Source {
	s := Source{Entry: e, URL: r.text(rule.InitInvalid, e)}
	switch scheme, _, isURL := strings.Cut(s.URL, "://"); {
	case IsEmpty(e.Node):
		r.invalid(e, "give the URL or the path of a tar or zip archive", "names no archive")
	case isURL && !strings.Contains(scheme, "/") && !mayBeWeb(scheme):
		r.invalid(e, webHint, "is neither a path nor an HTTP or HTTPS URL")
	}
	return s
}

func (r *reader) packages(section Entry) (all []Packages) {
	known := packageManagers()
	for _, manager := range r.entries(section, "name the manager first, as in yum: {nginx: []}") {
		if !slices.Contains(known, manager.Name) {
			r.ignored(manager, managerHint(manager.Name), "is not a package manager that cfn-init knows on Linux")
			continue
		}
		packages := Packages{Entry: manager}
		for _, e := range r.entries(manager, "write each package as NAME: [], or as NAME: VERSION") {
			versions := r.texts(rule.InitInvalid, e)
			if manager.Name == RPM && (len(versions) == 0 || slices.ContainsFunc(versions, isNoRPM)) {
				r.report(rule.InitIgnored, e, "give the package's HTTP URL or its path, or list it under yum", "names no file that rpm can fetch, and cfn-init goes on without it")
			}
			packages.List = append(packages.List, Package{Entry: e, Versions: versions})
		}
		if packages.List != nil {
			all = append(all, packages)
		}
	}
	slices.SortFunc(all, func(a, b Packages) int { return slices.Index(known, a.Name) - slices.Index(known, b.Name) })
	return all
}

// isNoRPM reports a version in place of a file, and a URL of a kind that rpm does not fetch.
func isNoRPM(location string) bool {
	if scheme, _, isURL := strings.Cut(location, "://"); isURL {
		return !ref.In(scheme) && !slices.Contains([]string{"http", "https", "ftp", "file"}, strings.ToLower(scheme))
	}
	return !ref.In(location) && !strings.Contains(location, "/") && !strings.HasSuffix(location, ".rpm")
}

func managerHint(name string) string {
	switch name {
	case "dnf":
		return "write yum, which also serves where the system has dnf"
	case "pip", "pip3", "python3", "easy_install":
		return "write python"
	case "gem", "gems", "ruby":
		return "write rubygems"
	case "apt-get", "deb", "dpkg":
		return "write apt, or install a .deb file with a command"
	}
	return wording.Hint(shown(name), packageManagers())
}

func (r *reader) services(section Entry) (services []Service) {
	known := []string{Systemd, SysVInit}
	for _, manager := range r.entries(section, "name the manager first, as in systemd: {nginx: {ensureRunning: true}}") {
		if !slices.Contains(known, manager.Name) {
			r.ignored(manager, wording.Hint(shown(manager.Name), known), "is not a service manager that cfn-init knows on Linux")
			continue
		}
		for _, e := range r.entries(manager, "write each service as NAME: {ensureRunning: true}") {
			r.record(rule.InitIgnored, e, "enabled", "ensureRunning", "files", "sources", "commands", "packages", "users", "groups")
			services = append(services, Service{
				Entry: e, Manager: manager.Name,
				Enabled: r.boolean(e, "enabled"), EnsureRunning: r.boolean(e, "ensureRunning"), Triggers: r.triggers(e),
			})
		}
	}
	return services
}

func (r *reader) triggers(service Entry) (triggers []Trigger) {
	add := func(section, manager string, list Entry) {
		for _, item := range r.items(rule.InitIgnored, list) {
			triggers = append(triggers, Trigger{Section: section, Manager: manager, Name: item.Text, At: item.At})
		}
	}
	if packages := service.get("packages"); r.isMapping(rule.InitIgnored, packages, "name the manager first, as in yum: [nginx]") {
		for _, manager := range r.entries(packages, "") {
			add("packages", manager.Name, manager)
		}
	}
	for _, section := range []string{"groups", "users", "sources", "files", "commands"} {
		add(section, "", service.get(section))
	}
	return triggers
}
