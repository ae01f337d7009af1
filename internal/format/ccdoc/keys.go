package ccdoc

import (
	"strings"
	"sync"
)

// forms is the set of YAML types that a key takes.
type forms uint8

const (
	textForm forms = 1 << iota
	boolForm
	intForm
	listForm
	mapForm

	anyForm = textForm | boolForm | intForm | listForm | mapForm
)

// keyRows names the keys under each path. A list adds nothing to a path, and *
// stands for a name that the author chooses. The keys under a path that has no
// row are not checked.
var keyRows = [...]struct {
	under string
	forms forms
	names string
}{
	{"", listForm, `bootcmd runcmd packages write_files fs_setup mounts mount_default_fields
		ssh_authorized_keys ssh_genkeytypes ssh_import_id ssh_fp_console_blacklist ssh_key_console_blacklist
		cloud_init_modules cloud_config_modules cloud_final_modules`},
	{"", mapForm, `apk_repos apt yum_repos zypper snap rh_subscription spacewalk ubuntu_pro ubuntu_advantage landscape
		ansible chef mcollective puppet salt_minion device_aliases disk_setup growpart swap grub_dpkg grub-dpkg
		ca_certs ca-certs chpasswd ssh ssh_keys ssh_publish_hostkeys random_seed ntp resolv_conf wireguard fan updates
		autoinstall drivers keyboard lxd rpi rsyslog output reporting phone_home power_state system_info vendor_data`},
	{"", boolForm, `package_update package_upgrade package_reboot_if_required apt_update apt_upgrade apt_reboot_if_required
		create_hostname_file prefer_fqdn_over_hostname preserve_hostname manage_resolv_conf disable_ec2_metadata
		allow_public_ssh_keys disable_root no_ssh_fingerprints ssh_deletekeys ssh_quiet_keygen`},
	{"", textForm, "hostname fqdn timezone locale_configfile password authkey_hash disable_root_opts byobu_by_default final_message yum_repo_dir"},
	{"", textForm | boolForm, "locale manage_etc_hosts resize_rootfs ssh_pwauth"},
	{"", textForm | boolForm | intForm, "apt_pipelining"},
	{"", textForm | listForm | mapForm, "groups users"},
	{"", textForm | mapForm, "user"},
	{"", textForm | listForm, "merge_how merge_type"},
	{"", intForm, "launch-index"},
	{"", anyForm, "migrate version"},
	// Amazon Linux's own.
	{"", anyForm, "repo_update repo_upgrade repo_upgrade_exclude repo_releasever repo_additions amazonlinux_repo_https selinux"},
	// cloud-init reads these, though its validator refuses them in user data.
	{"", anyForm, `datasource datasource_list network manual_cache_clean unverified_modules vendor_data2 syslog_fix_perms resize_rootfs_tmp
		apt_sources apt_mirror apt_mirror_search apt_mirror_search_dns apt_preserve_sources_list apt_custom_sources_list
		apt_proxy apt_http_proxy apt_https_proxy apt_ftp_proxy add_apt_repo_match debconf_selections`},

	{"write_files", textForm, "path content owner encoding"},
	{"write_files", textForm | intForm, "permissions"},
	{"write_files", boolForm, "append defer"},
	{"write_files", mapForm, "source"},
	{"write_files.source", textForm, "uri"},
	{"write_files.source", mapForm, "headers"},

	{"users", textForm, "name gecos homedir shell primary_group selinux_user snapuser expiredate inactive passwd hashed_passwd plain_text_passwd"},
	{"users", boolForm, "system lock_passwd create_groups no_create_home no_log_init no_user_group ssh_redirect_user"},
	{"users", listForm, "doas ssh_authorized_keys ssh_import_id"},
	{"users", textForm | listForm | mapForm, "groups"},
	{"users", textForm | listForm | boolForm, "sudo"},
	{"users", textForm | intForm, "uid"},
	{"chpasswd", boolForm, "expire"},
	{"chpasswd", listForm, "users"},
	{"chpasswd", textForm | listForm, "list"},
	{"chpasswd.users", textForm, "name password type"},

	{"ssh", boolForm, "emit_keys_to_console"},
	{"ssh_publish_hostkeys", boolForm, "enabled"},
	{"ssh_publish_hostkeys", listForm, "blacklist"},
	{"ssh_keys", textForm, `rsa_private rsa_public rsa_certificate dsa_private dsa_public dsa_certificate
		ecdsa_private ecdsa_public ecdsa_certificate ed25519_private ed25519_public ed25519_certificate`},
	{"ca_certs", boolForm, "remove_defaults remove-defaults"},
	{"ca_certs", listForm, "trusted"},

	{"disk_setup.*", textForm, "table_type"},
	{"disk_setup.*", textForm | boolForm | listForm, "layout"},
	{"disk_setup.*", boolForm, "overwrite"},
	{"fs_setup", textForm, "device filesystem label replace_fs"},
	{"fs_setup", textForm | intForm, "partition"},
	{"fs_setup", textForm | listForm, "cmd extra_opts"},
	{"fs_setup", boolForm, "overwrite"},
	{"swap", textForm, "filename"},
	{"swap", textForm | intForm, "size maxsize"},
	{"growpart", textForm | boolForm, "mode"},
	{"growpart", listForm, "devices"},
	{"growpart", boolForm, "ignore_growroot_disabled"},

	{"apt", textForm, "conf sources_list add_apt_repo_match proxy http_proxy https_proxy ftp_proxy"},
	{"apt", boolForm, "preserve_sources_list generate_mirrorlists"},
	{"apt", listForm, "primary security disable_suites"},
	{"apt", mapForm, "sources debconf_selections"},
	{"apt.primary", textForm, "uri key keyid keyserver"},
	{"apt.primary", listForm, "arches search"},
	{"apt.primary", boolForm, "search_dns"},
	{"apt.sources.*", textForm, "source filename key keyid keyserver"},
	{"apt.sources.*", boolForm, "append"},
	{yumRepo, textForm, "name baseurl metalink mirrorlist"},
	{yumRepo, anyForm, "enabled gpgcheck gpgkey"},

	{"ntp", boolForm, "enabled"},
	{"ntp", textForm, "ntp_client"},
	{"ntp", listForm, "servers pools peers allow"},
	{"ntp", mapForm, "config"},
	{"ntp.config", textForm, "confpath check_exe service_name template"},
	{"ntp.config", listForm, "packages"},
	{"resolv_conf", listForm, "nameservers searchdomains sortlist"},
	{"resolv_conf", textForm, "domain"},
	{"resolv_conf", mapForm, "options"},
	{"rsyslog", textForm, "config_dir config_filename check_exe"},
	{"rsyslog", listForm, "configs packages"},
	{"rsyslog", textForm | listForm, "service_reload_command"},
	{"rsyslog", mapForm, "remotes"},
	{"rsyslog", boolForm, "install_rsyslog"},
	{"snap", listForm | mapForm, "assertions commands"},
	{"keyboard", textForm, "layout model variant options"},

	{"phone_home", textForm, "url"},
	{"phone_home", textForm | listForm, "post"},
	{"phone_home", intForm, "tries"},
	{"power_state", textForm, "mode message"},
	{"power_state", textForm | intForm, "delay"},
	{"power_state", intForm, "timeout"},
	{"power_state", textForm | boolForm | listForm, "condition"},
}

// yumRepo takes any option of yum's, in any letter case.
const yumRepo = "yum_repos.*"

// knownKeys is keyRows by path and name.
var knownKeys = sync.OnceValue(func() map[string]map[string]forms {
	known := map[string]map[string]forms{}
	for _, row := range keyRows {
		if known[row.under] == nil {
			known[row.under] = map[string]forms{}
		}
		for name := range strings.FieldsSeq(row.names) {
			known[row.under][name] = row.forms
		}
	}
	for path, like := range map[string]string{"user": "users", "ca-certs": "ca_certs", "apt.security": "apt.primary"} {
		known[path] = known[like]
	}
	return known
})

// deprecation is a key that still works, since a version of cloud-init.
type deprecation struct{ path, since, instead string }

var deprecations = [...]deprecation{
	{"apt_update", "22.2", "use package_update"},
	{"apt_upgrade", "22.2", "use package_upgrade"},
	{"apt_reboot_if_required", "22.2", "use package_reboot_if_required"},
	{"grub-dpkg", "22.2", "use grub_dpkg"},
	{"chpasswd.list", "22.2", "use chpasswd.users"},
	{"ca-certs", "22.3", "use ca_certs"},
	{"ca-certs.remove-defaults", "22.3", "use remove_defaults"},
	{"ca_certs.remove-defaults", "22.3", "use remove_defaults"},
	{"ubuntu_advantage", "24.1", "use ubuntu_pro"},
	{"system_info", "24.2", "set it in the image's own config"},
}
