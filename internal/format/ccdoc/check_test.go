package ccdoc_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func TestCheckNamesTheKeyThatWasMeant(t *testing.T) {
	for text, meant := range map[string]string{
		"write_file: []":                         "write_files",
		"write-files: []":                        "write_files",
		"RunCmd: []":                             "runcmd",
		"run_cmd: []":                            "runcmd",
		"rucnmd: []":                             "runcmd",
		"pakages: []":                            "packages",
		"npt: {}":                                "ntp",
		"cacerts: {}":                            "ca_certs",
		"ssh-authorized-keys: []":                "ssh_authorized_keys",
		"write_files: [{path: /a, contents: x}]": "content",
		"users: [default, {name: a, group: wheel}]":  "groups",
		"user: {ssh_authorised_keys: []}":            "ssh_authorized_keys",
		"ntp: {server: [a]}":                         "servers",
		"disk_setup: {/dev/xvdb: {tabletype: gpt}}":  "table_type",
		"apt: {sources: {mine: {keyserevr: a}}}":     "keyserver",
		"yum_repos: {mine: {base_url: 'https://a'}}": "baseurl",
	} {
		found := ccdoc.Check(mustParse(t, "a.yaml", text))
		if len(found) != 1 || found[0].Rule != rule.MisspeltKey.ID || found[0].Severity != diag.Error ||
			found[0].Line != 1 || !strings.Contains(found[0].Hint, `"`+meant+`"`) {
			t.Errorf("%s: want a near miss of %s, got\n%s", text, meant, found)
		}
	}
}

func TestCheckLetsTheRestPass(t *testing.T) {
	for text, ruleID := range map[string]string{
		"repo_upgrade: security\nrepo_update: true": "",
		"runcmd:\nntp:": "",
		"users: {names: {shell: /bin/sh}}\ngroups: [{user: [a]}]": "",
		"disk_setup: {layouts: {layout: true}}":                   "",
		"yum_repos: {a: {BaseURL: b, gpgcakey: c, priority: 1}}":  "",
		"write_files: [{path: /a, content: !!binary aGk=}]":       "",
		"app: {tier: web}":                      rule.UnknownKey.ID,
		"ssl: true":                             rule.UnknownKey.ID,
		"_users: &users [a]\nusers: *users":     rule.UnknownKey.ID,
		"users: [{name: a, home: /a}]":          rule.UnknownKey.ID,
		"users: [{name: a, lock-passwd: true}]": rule.DeprecatedKey.ID,
		"apt_update: false":                     rule.DeprecatedKey.ID,
		"chpasswd: {list: 'a:hunter2'}":         rule.DeprecatedKey.ID,
		"mounts: hunter2":                       rule.WrongType.ID,
	} {
		found := ccdoc.Check(mustParse(t, "a.yaml", text))
		var rules []string
		for _, f := range found {
			rules = append(rules, f.Rule)
		}
		if strings.Join(rules, " ") != ruleID || found.HasErrors() || strings.Contains(found.String(), "hunter2") {
			t.Errorf("%s: want %q, no error and no value, got\n%s", text, ruleID, found)
		}
	}
}

func TestCheckAcceptsFurtherKeysOnlyAtTheirPath(t *testing.T) {
	config := mustParse(t, "a.yaml", "ntp: {server: a}\nwrite_files: [{owners: b}]")
	found := ccdoc.Check(config, "write_files.owners", "server")
	if len(found) != 1 || !strings.Contains(found[0].Message, `"server" in ntp`) {
		t.Errorf("got\n%s", found)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("users: [{name: a, grups: b}]\napt: {sources: {a: {key: 1}}}")
	f.Fuzz(func(t *testing.T, text string) {
		config, _ := parse("a.yaml", text)
		for _, found := range ccdoc.Check(config) {
			either := found.Rule == rule.MisplacedKey.ID
			if !either && (found.Severity == diag.Error) != (found.Rule == rule.MisspeltKey.ID) || found.Line == 0 {
				t.Errorf("%q gives %s", text, found)
			}
		}
	})
}
