package script

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/rule"
)

func (c *checker) checkPackages(cmd command, looped bool) {
	isApt, upgrades := cmd.is("apt-get", "apt"), cmd.has("upgrade", "dist-upgrade", "full-upgrade")
	changes := upgrades || cmd.has("install", "reinstall", "remove", "purge", "autoremove", "erase", "groupinstall", "localinstall") || !isApt && cmd.has("update")
	if !changes || !isApt && !cmd.is("yum", "dnf", "zypper") || cmd.mayHideOptions() {
		return
	}
	agrees := cmd.hasLetter("y") || cmd.has("--yes", "--assume-yes", "--assumeyes", "--non-interactive", "--no-confirm", "-n") || isApt && cmd.has("-qq")
	switch {
	case !agrees && !c.mentions("Assume-Yes", "assumeyes", "yes |"):
		c.report(rule.PackagePrompt, cmd.at, "add -y", "%s will ask for confirmation", cmd.name)
	case isApt && upgrades && !c.mentions("DEBIAN_FRONTEND"):
		c.report(rule.PackagePrompt, cmd.at, "export DEBIAN_FRONTEND=noninteractive, and add "+keepConffiles, "an upgrade may ask about changed configuration files")
	}
	if cmd.is("apt-get") && !looped && !c.mentions("Lock::Timeout", "/var/lib/dpkg/lock", "retry") {
		hint := "add -o DPkg::Lock::Timeout=300"
		if !c.underCFNInit() {
			hint += ", or list the packages under packages: in cloud-config"
		}
		c.report(rule.PackageLock, cmd.at, hint, "apt-get does not wait for a lock that is held")
	}
}

// mentions searches the script once for each text, however many commands ask.
func (c *checker) mentions(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		if _, searched := c.mentioned[text]; !searched {
			c.mentioned[text] = strings.Contains(c.text, text) || strings.Contains(strings.Join(c.Env, "\n"), text) || c.outer != nil && c.outer.mentions(text)
		}
		return c.mentioned[text]
	})
}
