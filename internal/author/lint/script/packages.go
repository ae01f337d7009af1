package script

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

var (
	packagePrompt = rule.Rule{ID: "package-prompt", Severity: diag.Warning,
		Doc: "A package manager will ask a question that nobody can answer, and give up."}
	packageLock = rule.Rule{ID: "package-lock", Severity: diag.Warning,
		Doc: "`apt-get` fails at once if the image's own first-boot updates hold the lock, so the boot fails now and then."}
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
		c.report(packagePrompt, cmd.at, "add -y", "%s will ask for confirmation", cmd.name)
	case isApt && upgrades && !c.mentions("DEBIAN_FRONTEND"):
		c.report(packagePrompt, cmd.at, "export DEBIAN_FRONTEND=noninteractive", "an upgrade may ask about changed configuration files")
	}
	if cmd.is("apt-get") && !looped && !c.mentions("Lock::Timeout", "/var/lib/dpkg/lock", "retry") {
		c.report(packageLock, cmd.at, "add -o DPkg::Lock::Timeout=300, or list the packages under packages: in cloud-config", "apt-get does not wait for a lock that is held")
	}
}

// mentions searches the script once for each text, however many commands ask.
func (c *checker) mentions(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		if _, searched := c.mentioned[text]; !searched {
			c.mentioned[text] = strings.Contains(c.text, text)
		}
		return c.mentioned[text]
	})
}
