package script

import (
	"slices"

	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/format/rule"
)

var (
	aptTools = []string{"apt", "apt-get", "apt-cache", "apt-key", "apt-mark", "add-apt-repository", "apt-add-repository", "dpkg", "dpkg-reconfigure"}
	yumTools = []string{"yum", "dnf", "yum-config-manager", "amazon-linux-extras"}
)

// packaging is how a distribution installs software: its manager, and the tools of others that it lacks.
var packaging = map[machine.Distribution]struct {
	manager string
	lacks   []string
}{
	machine.AmazonLinux2:    {"yum", slices.Concat(aptTools, []string{"dnf", "apk", "zypper"})},
	machine.AmazonLinux2023: {"dnf", slices.Concat(aptTools, []string{"amazon-linux-extras", "apk", "zypper"})},
	machine.Debian:          {"apt-get", slices.Concat(yumTools, []string{"apk", "zypper"})},
	machine.Ubuntu:          {"apt-get", slices.Concat(yumTools, []string{"apk", "zypper"})},
}

// image is the distribution that runs the script, and whether another may.
func (c *checker) image() (distribution machine.Distribution, doubtful bool) {
	if c.Machine.Distribution == "" && c.Whole != nil && c.Whole.HasNodeConfig {
		return machine.AmazonLinux2023, true // People build images with nodeadm on others too.
	}
	return c.Machine.Distribution, c.Machine.ByDefault
}

func (c *checker) checkDistribution(run *commandRun) {
	distribution, doubtful := c.image()
	tools, known := packaging[distribution]
	if !known {
		return
	}
	// These are the words given to the image's own package manager, any of which it may install.
	named := map[string]bool{}
	for _, call := range run.calls {
		switch {
		case call.is("apt", "apt-get", "yum", "dnf") && !call.is(tools.lacks...):
			for _, arg := range call.args {
				named[arg] = true
			}
		case !call.is(tools.lacks...), call.guarded, call.tolerated, call.has("--version"), named[call.name], c.Whole.lists(call.name):
		case call.is("yum-config-manager") && named["yum-utils"]:
		case c.mentionedAnywhere("install "+call.name+"\n", "install -y "+call.name+"\n", "alias "+call.name+"=", "/usr/local/bin/"+call.name):
		default:
			r, where := rule.WrongDistribution, string(distribution)
			if doubtful {
				where += ", the likely image,"
			}
			if doubtful || !call.is("amazon-linux-extras") && c.triesOwnManager(tools.lacks) {
				r = r.AsWarning()
			}
			c.report(r, call.at, "install with "+tools.manager+", under the names that packages have there", "%s has no %s", where, call.name)
		}
	}
}

// triesOwnManager reports a script that goes on after a failure, and installs with the right tool as well.
func (c *checker) triesOwnManager(lacking []string) bool {
	return !c.options.Errexit && !c.mentions("set -e", "set -xe", "errexit") &&
		slices.ContainsFunc([]string{"apt", "apt-get", "yum", "dnf"}, func(name string) bool { return !slices.Contains(lacking, name) && c.mentions(name+" ") })
}
