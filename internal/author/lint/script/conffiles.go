package script

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/rule"
)

// keepConffiles has dpkg keep a changed configuration file without asking.
const keepConffiles = "-o Dpkg::Options::=--force-confold"

// conffiles has the package of each configuration file that people often change and dpkg
// asks about. Those with no package are in the images already, so only an upgrade brings them.
// sshd_config and the like are missing because debconf asks about them, and DEBIAN_FRONTEND silences that.
var conffiles = map[string]string{
	"/etc/bash.bashrc": "", "/etc/cloud/cloud.cfg": "", "/etc/crontab": "", "/etc/issue": "", "/etc/issue.net": "",
	"/etc/login.defs": "", "/etc/logrotate.conf": "", "/etc/pam.d/login": "", "/etc/pam.d/sshd": "", "/etc/pam.d/su": "",
	"/etc/rsyslog.conf": "", "/etc/security/limits.conf": "", "/etc/skel/.bashrc": "", "/etc/ssh/ssh_config": "",
	"/etc/sudoers": "", "/etc/sysctl.conf": "", "/etc/systemd/journald.conf": "", "/etc/systemd/resolved.conf": "",
	"/etc/systemd/system.conf": "", "/etc/systemd/timesyncd.conf": "",

	"/etc/apache2/apache2.conf": "apache2", "/etc/apache2/ports.conf": "apache2", "/etc/apache2/sites-available/000-default.conf": "apache2",
	"/etc/caddy/Caddyfile": "caddy", "/etc/containerd/config.toml": "containerd.io", "/etc/dnsmasq.conf": "dnsmasq",
	"/etc/fail2ban/jail.conf": "fail2ban", "/etc/haproxy/haproxy.cfg": "haproxy", "/etc/nftables.conf": "nftables",
	"/etc/nginx/nginx.conf": "nginx", "/etc/nginx/sites-available/default": "nginx", "/etc/redis/redis.conf": "redis-server",
	"/etc/squid/squid.conf": "squid", "/etc/supervisor/supervisord.conf": "supervisor", "/etc/telegraf/telegraf.conf": "telegraf",
	"/etc/tinyproxy/tinyproxy.conf": "tinyproxy", "/etc/unbound/unbound.conf": "unbound", "/etc/vsftpd.conf": "vsftpd",
}

// checkConffiles finds apt meeting a configuration file that the user data has changed before.
func (c *checker) checkConffiles(run *commandRun) {
	if !c.mentions("apt") || c.mentionedAnywhere("force-conf", "DPKG_FORCE") {
		return
	}
	var changed []string
	note := func(paths []string) {
		for _, name := range paths {
			if _, known := conffiles[name]; known && !slices.Contains(changed, name) {
				changed = append(changed, name)
			}
		}
	}
	if c.Whole != nil && c.Kind != Boothook && c.Kind != Bootcmd {
		note(c.Whole.Written)
	}
	installed := map[string]bool{}
	for _, call := range run.calls {
		if note(filesChangedBy(call)); !call.is("apt-get", "apt") || call.fed || call.mayHideOptions() || call.has("-d", "-s", "--download-only", "--dry-run") {
			continue
		}
		for _, name := range changed {
			switch owner := conffiles[name]; {
			case call.has("upgrade", "dist-upgrade", "full-upgrade") && !installed[owner]:
				c.report(rule.PackagePrompt, call.at, "add "+keepConffiles, "if the upgrade has a new %s, dpkg asks whether to keep the changed one, in spite of -y and DEBIAN_FRONTEND", name)
			case call.has("install") && owner != "" && call.has(owner) && !installed[owner] && !c.Whole.lists(owner):
				c.report(rule.PackagePrompt, call.at, "add "+keepConffiles+", or write the file afterwards", "%s is there already, so dpkg asks whether to keep it, in spite of -y and DEBIAN_FRONTEND", name)
			}
		}
		if call.has("install") {
			for _, name := range call.operands() {
				installed[name] = name != ""
			}
		}
	}
}

// filesChangedBy may also have words that are no files.
func filesChangedBy(call invocation) []string {
	operands := call.operands()
	switch {
	case call.is("tee"), call.is("sed") && (call.hasLetter("i") || call.hasPrefix("--in-place")), call.is("curl", "wget") && call.hasLetter("oO"):
		return slices.Concat(call.outputs, operands)
	case (call.is("cp", "mv", "install") || call.is("aws") && call.has("cp")) && len(operands) > 1:
		source, target := operands[len(operands)-2], operands[len(operands)-1]
		return []string{target, strings.TrimSuffix(target, "/") + "/" + path.Base(source)}
	}
	return call.outputs
}
