package ccdoc_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
)

const (
	debianLists = `
cloud_init_modules: [bootcmd, write-files, growpart, mounts, set_hostname, update_hostname, users-groups, ssh]
cloud_config_modules: [set-passwords, apt-configure, ntp, runcmd, ubuntu-advantage]
cloud_final_modules: [package-update-upgrade-install, write-files-deferred, scripts-user, install-hotplug, power-state-change]
system_info: {distro: debian}`
	eksLists = `
cloud_init_modules: [bootcmd, write-files]
cloud_config_modules: [keyboard, yum-add-repo, runcmd]
cloud_final_modules: [scripts-user]
system_info: {distro: amazon}`
	oldAmazonLists = `
cloud_init_modules: [write-files]
cloud_config_modules: [package-update-upgrade-install, runcmd]
cloud_final_modules: [scripts-user]
system_info: {distro: amazon}`

	everyBoot = "cloud_final_modules: [[scripts-user, always]]\n"
	noLists   = "cloud_init_modules: []\ncloud_config_modules: []\ncloud_final_modules:\n"
)

func TestModulesReadsEveryFormOfEntry(t *testing.T) {
	got := mustParse(t, "a.yaml", "cloud_final_modules: [a-b, [cc_c, always], {name: d.py, frequency: once}, ~, [], ' e ']\ncloud_init_modules:").Modules()
	if want := (map[string][]string{"cloud_final_modules": {"a_b", "c", "d", "e"}, "cloud_init_modules": {}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNotRun(t *testing.T) {
	for _, c := range []struct{ name, user, image, want, says string }{
		{"image lacks it", "packages: [jq]", eksLists, "error", "the image does not run the module package_update_upgrade_install"},
		{"user adds it", "packages: [jq]\ncloud_config_modules: [package-update-upgrade-install]", eksLists, "", ""},
		{"user drops it", everyBoot + "package_upgrade: true", debianLists, "error", "cloud_final_modules replaces"},
		{"image has it in another list", everyBoot + "packages: [jq]", oldAmazonLists, "", ""},
		{"user drops that other list", "cloud_config_modules: []\npackages: [jq]", oldAmazonLists, "error", "cloud_config_modules replaces"},
		{"unknown image", everyBoot + "packages: [jq]\nusers: [a]", "{}", "error", "packages does nothing"},
		{"nothing known", "packages: [jq]\nansible: {package_name: a}", "{}", "", ""},
		{"scripts on every boot", everyBoot + "runcmd: [a]\nwrite_files: [{path: /a}]\nfinal_message: hi", debianLists, "", ""},
		{"runcmd is not written", "cloud_config_modules: [ntp]\nruncmd: [a]", debianLists, "error", "module runcmd"},
		{"runcmd is not run", "cloud_final_modules: [runcmd]\nruncmd: [a]", debianLists, "error", "module scripts_user"},
		{"deferred files", everyBoot + "write_files: [{path: /a, defer: true}, {path: /b, defer: true}]", debianLists, "error", "write_files with defer"},
		{"only deferred files", "cloud_init_modules: []\nwrite_files: [{path: /a, defer: true}]", debianLists, "", ""},
		{"a new image defers in vain", "write_files: [{path: /a, defer: true}]", eksLists, "error", "write_files_deferred"},
		{"an old image may ignore defer", "write_files: [{path: /a, defer: true}]", oldAmazonLists, "warning", "early or not at all"},
		{"either module will do", "cloud_init_modules: [update_hostname]\nhostname: a", debianLists, "", ""},
		{"old name", "ubuntu_pro: {token: a}", debianLists, "", ""},
		{"another distribution's", "apt: {proxy: a}\nrepo_upgrade: all", eksLists, "note note", "another distribution"},
		{"Amazon's on Debian", everyBoot + "repo_upgrade: all", debianLists, "note", "another distribution"},
		{"this distribution's", "cloud_config_modules: []\napt: {proxy: a}", debianLists, "error", "apt_configure"},
		{"some distribution's", "cloud_config_modules: []\napt: {proxy: a}", "{}", "warning", "apt_configure"},
		{"false is work", noLists + "ssh_pwauth: false", debianLists, "error", "set_passwords"},
		{"no work", noLists + `packages: []
package_update: false
package_reboot_if_required: true
repo_upgrade: none
runcmd:
bootcmd: [~]
write_files: []
ntp: {enabled: false, servers: [a]}
ssh_pwauth: unchanged
chpasswd: {expire: true}
users: [default]
growpart: {mode: "off", devices: [/]}
swap: {filename: /a, size: 0}
ca_certs: {trusted: []}
hostname: a
preserve_hostname: true
disable_root: true
power_state: {mode: reboot, condition: false}`, debianLists, "", ""},
	} {
		found := ccdoc.NotRun(mustParse(t, "a.yaml", c.user), mustParse(t, "cloud.cfg", c.image), nil)
		var severities []string
		for _, f := range found {
			severities = append(severities, string(f.Severity))
			if f.Rule != rule.ModuleNotRun.ID || f.File != "a.yaml" || f.Line == 0 || !strings.Contains(f.Message, c.says) {
				t.Errorf("%s: want %q in %s", c.name, c.says, f)
			}
		}
		if strings.Join(severities, " ") != c.want {
			t.Errorf("%s: want %q, got\n%s", c.name, c.want, found)
		}
	}
}

func TestNotRunBelievesWhatWasSeenToRun(t *testing.T) {
	user := mustParse(t, "a.yaml", noLists+"packages: [jq]\ntimezone: UTC").WithBoothookFallback()
	found := ccdoc.NotRun(user, ccdoc.Config{}, func(module string) bool { return module == "timezone" })
	if len(found) != 1 || !strings.HasPrefix(found[0].Message, "packages ") {
		t.Errorf("got\n%s", found)
	}
}

func TestAfterInit(t *testing.T) {
	const user = "bootcmd: [a]\nwrite_files: [{path: /a}]\nruncmd: [a]\npackages: [a]\n"
	for name, c := range map[string]struct{ user, image, want string }{
		"the usual lists":           {user, debianLists, "runcmd packages"},
		"an unknown image":          {user, "{}", "runcmd packages"},
		"a module that is not run":  {user, eksLists, "runcmd"},
		"a module that is moved up": {"packages: [a]\ncloud_init_modules: [package-update-upgrade-install]", debianLists, ""},
		"a deferred file":           {"write_files: [{path: /a, defer: true}]", debianLists, "write_files"},
	} {
		keys := ccdoc.AfterInit(mustParse(t, "a.yaml", c.user), mustParse(t, "cloud.cfg", c.image))
		if got := strings.Join(keys, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestImageCondition(t *testing.T) {
	const amazon = "power_state: {mode: reboot, condition: test -f /run/a}"
	for _, c := range []struct{ user, image, want string }{
		{"power_state: {mode: poweroff}", amazon, "test -f /run/a"},
		{"power_state: {mode: reboot}", "power_state: {condition: [test, -f, /a]}", "test -f /a"},
		{"power_state: {mode: reboot}", "power_state: {condition: false}", "false"},
		{"power_state: {mode: reboot}", "power_state: {condition: true}", ""},
		{"power_state: {mode: reboot}", "{}", ""},
		{"power_state: {mode: reboot, condition: false}", amazon, ""},
		{"power_state: {delay: now}", amazon, ""},
		{"power_state:", amazon, ""},
		{"{}", amazon, ""},
	} {
		user, image := mustParse(t, "a.yaml", c.user), mustParse(t, "cloud.cfg", c.image)
		if got := ccdoc.ImageCondition(user.WithPowerCondition(), image); got != "" {
			t.Errorf("%s with a condition added: got %q", c.user, got)
		}
		if got := ccdoc.ImageCondition(user, image); got != c.want {
			t.Errorf("%s on %s: got %q", c.user, c.image, got)
		}
	}
}

func FuzzNotRun(f *testing.F) {
	f.Add(everyBoot+"packages: [a]\npower_state: {mode: halt}\napt: 1\nusers: a", debianLists)
	f.Fuzz(func(t *testing.T, userText, imageText string) {
		user, _ := parse("a.yaml", userText)
		image, _ := parse("cloud.cfg", imageText)
		ccdoc.NotRun(user, image, nil)
		if found := ccdoc.NotRun(user, image, func(string) bool { return true }); len(found) > 0 {
			t.Errorf("every module ran, and yet:\n%s", found)
		}
		if got := ccdoc.ImageCondition(user.WithPowerCondition(), image); got != "" {
			t.Errorf("the image's condition %q still merges in", got)
		}
	})
}
