package ccdoc

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// scope is the distributions on which a module's keys have a meaning.
type scope uint8

const (
	everywhere scope = iota
	someDistributions
	amazonOnly
)

// module is one of cloud-init's modules, and the keys that give it work.
type module struct {
	// names has its name, and then any other that does the same work.
	names string
	// list is where current images list it.
	list  string
	scope scope
	// keys leaves out those that only set how it works, such as disable_root.
	keys string
}

func (m module) allNames() []string { return strings.Fields(m.names) }

func (m module) isIn(list []string) bool {
	return slices.ContainsFunc(m.allNames(), func(name string) bool { return slices.Contains(list, name) })
}

var (
	earlyFiles    = module{names: "write_files", list: initList}
	deferredFiles = module{names: "write_files_deferred", list: finalList}
	// sinceDeferral shows an image to have cloud-init 21.4 or later. An older one
	// ignores defer, and writes every file early.
	sinceDeferral = module{names: "install_hotplug keyboard"}
)

var modules = [...]module{
	{"seed_random", initList, everywhere, "random_seed"},
	{"bootcmd", initList, everywhere, "bootcmd"},
	{"growpart", initList, everywhere, "growpart"},
	{"resizefs", initList, everywhere, "resize_rootfs"},
	{"disk_setup", initList, everywhere, "disk_setup fs_setup"},
	{"mounts", initList, everywhere, "mounts swap"},
	{"set_hostname update_hostname", initList, everywhere, "hostname fqdn"},
	{"update_etc_hosts", initList, everywhere, "manage_etc_hosts"},
	{"ca_certs", initList, everywhere, "ca_certs ca-certs"},
	{"rsyslog", initList, everywhere, "rsyslog"},
	{"users_groups", initList, everywhere, "users user groups"},
	{"ssh", initList, everywhere, "ssh_authorized_keys ssh_keys"},
	{"resolv_conf", initList, someDistributions, "manage_resolv_conf"},
	{"selinux", initList, amazonOnly, "selinux"},

	{"locale", configList, everywhere, "locale"},
	{"set_passwords", configList, everywhere, "password chpasswd ssh_pwauth"},
	{"ntp", configList, everywhere, "ntp"},
	{"timezone", configList, everywhere, "timezone"},
	{"disable_ec2_metadata", configList, everywhere, "disable_ec2_metadata"},
	{"runcmd", configList, everywhere, "runcmd"},
	{"apk_configure", configList, someDistributions, "apk_repos"},
	{"apt_configure", configList, someDistributions, "apt apt_sources"},
	{"byobu", configList, someDistributions, "byobu_by_default"},
	{"grub_dpkg", configList, someDistributions, "grub_dpkg grub-dpkg"},
	{"keyboard", configList, someDistributions, "keyboard"},
	{"raspberry_pi", configList, someDistributions, "rpi"},
	{"rh_subscription", configList, someDistributions, "rh_subscription"},
	{"snap", configList, someDistributions, "snap"},
	{"spacewalk", configList, someDistributions, "spacewalk"},
	{"ssh_import_id", configList, someDistributions, "ssh_import_id"},
	{"ubuntu_pro ubuntu_advantage", configList, someDistributions, "ubuntu_pro ubuntu_advantage"},
	{"wireguard", configList, someDistributions, "wireguard"},
	{"yum_add_repo", configList, someDistributions, "yum_repos"},
	{"zypper_add_repo", configList, someDistributions, "zypper"},

	{"package_update_upgrade_install", finalList, everywhere, "packages package_update package_upgrade apt_update apt_upgrade"},
	{"package_update_upgrade_install", finalList, amazonOnly, "repo_update repo_upgrade"},
	{"ansible", finalList, everywhere, "ansible"},
	{"chef", finalList, everywhere, "chef"},
	{"mcollective", finalList, everywhere, "mcollective"},
	{"puppet", finalList, everywhere, "puppet"},
	{"salt_minion", finalList, everywhere, "salt_minion"},
	// The module runcmd only writes the script that this one runs.
	{"scripts_user", finalList, everywhere, "runcmd"},
	{"phone_home", finalList, everywhere, "phone_home"},
	{"power_state_change", finalList, everywhere, "power_state"},
	{"fan", finalList, someDistributions, "fan"},
	{"landscape", finalList, someDistributions, "landscape"},
	{"lxd", finalList, someDistributions, "lxd"},
	{"ubuntu_drivers", finalList, someDistributions, "drivers"},
}

// modulesAskedBy gives the modules that must all run for a top-level key of config
// to have its effect. There are none if it asks for nothing.
func modulesAskedBy(key string, value *yamlx.Node, config Config) []module {
	if !asksForWork(key, value, config) {
		return nil
	}
	var asked []module
	if key == "write_files" {
		for _, file := range value.Items {
			m := earlyFiles
			if isDeferred(file) {
				m = deferredFiles
			}
			if !slices.Contains(asked, m) {
				asked = append(asked, m)
			}
		}
	}
	for _, m := range modules {
		if slices.Contains(strings.Fields(m.keys), key) {
			asked = append(asked, m)
		}
	}
	return asked
}

func isDeferred(file *yamlx.Node) bool { return isSet(file.Get("defer")) }

func asksForWork(key string, value *yamlx.Node, config Config) bool {
	isOff := func(setting string) bool { return value.Get(setting) != nil && !isSet(value.Get(setting)) }
	switch key {
	case "ssh_pwauth": // false turns passwords off.
		return isSet(value) || value.Type() == yamlx.Bool
	case "hostname", "fqdn":
		return isSet(value) && !isSet(config.root.Get("preserve_hostname"))
	case "users": // The image asks for the default user already.
		return slices.ContainsFunc(asList(key, value).Items, func(user *yamlx.Node) bool { return isSet(user) && user.Text != "default" }) || len(value.Pairs) > 0
	case "chpasswd":
		return isSet(value.Get("list")) || isSet(value.Get("users"))
	case "swap":
		return isSet(value.Get("size"))
	case "growpart":
		return isSet(value) && !isOff("mode")
	case "power_state":
		return isSet(value.Get("mode")) && !isOff("condition")
	case "apt":
		value = value.Without("preserve_sources_list")
	}
	if value.Kind == yamlx.Mapping {
		// A name alone makes a group.
		return !isOff("enabled") && slices.ContainsFunc(value.Pairs, func(p yamlx.Pair) bool { return key == "groups" || isSet(p.Value) })
	}
	return isSet(value)
}

// isSet is false for a value that is absent or empty, or is a word for "no".
func isSet(value *yamlx.Node) bool {
	switch {
	case value == nil, value.Type() == yamlx.Null:
		return false
	case value.Kind == yamlx.Scalar:
		return !slices.Contains([]string{"", "false", "no", "off", "0", "none", "unchanged"}, strings.ToLower(strings.TrimSpace(value.Text)))
	}
	return len(value.Pairs) > 0 || slices.ContainsFunc(value.Items, isSet)
}
