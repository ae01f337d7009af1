package ccdoc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/ccdoc"
)

func TestMisplacedKeys(t *testing.T) {
	const sure, unsure, unknown = "error misplaced-key", "warning misplaced-key", "warning unknown-key"
	for text, want := range map[string]string{
		"write_files: [{path: /a, runcmd: [b]}]":            sure,
		"write_files: [{path: /a, runcmd: b}]":              sure,
		"write_files: [{path: /a, hostname: web}]":          sure,
		"users: [default, {name: a, packages: [jq]}]":       sure,
		"chpasswd: {expire: false, ssh_pwauth: true}":       sure,
		"apt: {packages: [jq]}":                             sure,
		"apt: {sources: {a: {source: b}, packages: [jq]}}":  sure,
		"yum_repos: {a: {baseurl: b, packages: [jq]}}":      sure,
		"disk_setup: {/dev/a: {}, fs_setup: [{device: a}]}": sure,
		"puppet: {install: true, write_files: [{path: a}]}": sure,
		"packages: [jq, {runcmd: [a]}]":                     sure,
		"ntp: {power_state: {mode: reboot}}":                sure,

		"write_files: [{path: /a, runcmd: []}]":                   unsure,
		"write_files: [{path: /a, runcmd: ~}]":                    unsure,
		"users: [{name: a, ssh_pwauth: false}]":                   unsure,
		"users: [{name: a, chpasswd: {expire: false}}]":           unsure,
		"users: [{name: a, timezone: UTC}]\ntimezone: UTC":        unsure,
		"salt_minion: {conf: {master: a, runcmd: [b]}}":           unsure,
		"write_files:\n- content: |\n    a\n    runcmd:\n    - b": unsure,
		"bootcmd:\n- |\n  a\n  packages:\n    - b":                unsure,

		"users: [{name: a, password: b}]":        unknown,
		"users: [{name: a, ssh_keys: [b]}]":      unknown,
		"write_files: [{path: /a, user: b}]":     unknown,
		"write_files: [{path: /a, version: 1}]":  unknown,
		"x-shared: &a {runcmd: [b]}\n<<: *a":     unknown,
		"chpasswd: {user: [{name: a, type: b}]}": "error misspelt-key",

		"users: [{name: a, groups: [b], ssh_authorized_keys: [c], ssh_import_id: [d]}]": "",
		"users: {puppet: {shell: /bin/sh}}\ngroups: [{users: [a]}, {packages: [a]}]":    "",
		"apt: {sources: {ansible: {source: a}}, debconf_selections: {locale: a}}":       "",
		"yum_repos: {puppet: {baseurl: a, password: b}}":                                "",
		"packages: [{apt: [a]}, {snap: [b]}]\nrsyslog: {packages: [a]}":                 "",
		"puppet: {version: '7', conf: {agent: {hostname: a}}}":                          "",
		"chef: {initial_attributes: {packages: [a], users: [b]}}":                       "",
		"rh_subscription: {password: a}\nupdates: {network: {when: [boot]}}":            "",
		"autoinstall: {packages: [a], user-data: {runcmd: [b]}}":                        "",
		"datasource: {A: {runcmd: [b]}}":                                                "",
		"system_info: {packages: [a]}":                                                  "note deprecated-key",
		"write_files:\n- path: /a.yaml\n  content: |\n    a: 1\n    packages:\n    - b": "",
		"write_files:\n- content: |\n    #cloud-config\n    runcmd:\n    - b":           "",
		"runcmd:\n- |\n  cat >a <<E\n  packages:\n  - b\n  E":                           "",
	} {
		var got []string
		for _, f := range ccdoc.Check(mustParse(t, "a.yaml", text)) {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\ngives %q, want %q", text, got, want)
		}
	}
}

func TestAKeyThatTheInstalledVersionKnowsIsNotMisplaced(t *testing.T) {
	config := mustParse(t, "a.yaml", "ntp: {packages: [a]}\nchef: {packages: [a]}\napt: {packages: [a]}")
	if found := ccdoc.Check(config, "ntp.packages", "chef.packages"); len(found) != 1 || found[0].Line != 3 {
		t.Errorf("got\n%s", found)
	}
}
