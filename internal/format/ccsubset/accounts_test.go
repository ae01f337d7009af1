package ccsubset

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const imageWithDefaultUser = `
users: [default]
ssh_pwauth: 0
ssh_genkeytypes: ~
system_info:
  distro: ubuntu
  default_user: {name: cloud, groups: [sudo, adm], shell: /bin/dash, lock_passwd: true, sudo: ["ALL=(ALL) ALL"], ssh_import_id: [x]}
`

func settingsOnImage(user, image string) (Settings, diag.Findings) {
	var roots []*yamlx.Node
	for _, text := range []string{user, image} {
		root, _ := yamlx.Parse([]byte(text), yamlx.InFile("config"))
		if root == nil || root.Kind != yamlx.Mapping {
			root = &yamlx.Node{Kind: yamlx.Mapping}
		}
		roots = append(roots, root)
	}
	return Read(roots[0], roots[1])
}

func TestUsersInEveryForm(t *testing.T) {
	const stock, cloud = "[] /bin/bash [" + FullSudo + "] true", "[adm sudo] /bin/dash [ALL=(ALL) ALL] true"
	for _, c := range []struct{ user, image, system, want string }{
		{"", "", "amzn", "*ec2-user " + stock},
		{"", "", "debian", "*admin " + stock},
		{"", "", "ubuntu", "*ubuntu " + stock},
		{"", "", "fedora", "*fedora " + stock},
		{"", imageWithDefaultUser, "debian", "*cloud " + cloud},
		{"users: []", imageWithDefaultUser, "", ""},
		{"users: b, a", "", "", "a []  [] true; b []  [] true"},
		{"users: [default, [b, a], b]", "", "", "b []  [] true; a []  [] true; *ec2-user " + stock},
		{"users: {a: true, b: false, c: {groups: {x: ~}, lock-passwd: no}}", "", "", "a []  [] true; c [x]  [] false"},
		{"users: [{name: a, shell: /a}, {name: a, shell: /b, sudo: [x, ~]}]", "", "", "a [] /a [x] true"},
		{"users: [cloud]", imageWithDefaultUser, "", "cloud []  [] true"},
		{"users: []\nuser: me", imageWithDefaultUser, "", "*me " + cloud},
		{"user: {name: me, groups: x, sudo: ~}", imageWithDefaultUser, "", "*me [x] /bin/dash [] true"},
		{"system_info: {default_user: {name: me}}", "", "", "*me " + stock},
		{"system_info: {default_user: {name: me}}", "system_info: {default_user: {name: a, shell: /a}}", "", "*me [] /a [] true"},
		{"users: [default, {name: cloud, groups: x, lock_passwd: false}]", imageWithDefaultUser, "", "*cloud [adm sudo x] /bin/dash [ALL=(ALL) ALL] false"},
		{"users: [default, {name: admin, sudo: false}]", "", "debian", "*admin [] /bin/bash [] true"},
	} {
		s, findings := settingsOnImage(c.user, c.image)
		var users []string
		for _, u := range s.Accounts.Users(c.system) {
			if u.Default {
				u.Name = "*" + u.Name
			}
			users = append(users, fmt.Sprintf("%s %v %s %v %v", u.Name, u.Groups, u.Shell, u.Sudo, u.Locked))
		}
		if got := strings.Join(users, "; "); got != c.want || len(findings) > 0 {
			t.Errorf("%q gives %q and %v, want %q", c.user, got, findings, c.want)
		}
	}
}

func TestGroupsPasswordsSSHAndNamesAreRead(t *testing.T) {
	groups := func(s Settings) any { return s.Accounts.Groups }
	passwords := func(s Settings) any { return s.Accounts.Passwords }
	names := func(s Settings) any { return s.Names.Hostname + " " + s.Names.FQDN }
	authentication := func(s Settings) any { return s.SSH.PasswordAuthentication }
	for _, c := range []struct {
		text string
		part func(Settings) any
		want any
	}{
		{"groups: a, b", groups, []Group{{Name: "a"}, {Name: "b"}}},
		{"groups: {a: 'y,x', b: ~}", groups, []Group{{"a", []string{"x", "y"}}, {Name: "b"}}},
		{"password: 0123", passwords, []Password{{Secret: "0123"}}},
		{`chpasswd: {list: "a:b:c\r\n\r\nd:R\r\n"}`, passwords, []Password{{"a", "b:c", false}, {User: "d"}}},
		{"chpasswd: {list: ['a:$y$j9T$salt$hash']}", passwords, []Password{{"a", "$y$j9T$salt$hash", true}}},
		{"hostname: a.b.c", names, "a a.b.c"},
		{"fqdn: a.b.c", names, "a a.b.c"},
		{"{hostname: x.y, fqdn: a.b.c}", names, "x.y a.b.c"},
		{"", authentication, "no"},
		{"ssh_pwauth: unchanged", authentication, ""},
		{"ssh_pwauth: 'True'", authentication, "yes"},
		{"manage_etc_hosts: template", func(s Settings) any { return s.Names.EtcHosts }, HostsFromTemplate},
		{"", func(s Settings) any { return s.SSH.HostKeyTypes }, []string{"ecdsa", "ed25519", "rsa"}},
		{`ssh_authorized_keys: ["# ours\r\nssh-rsa A a\r\nssh-rsa B\r\n"]`, func(s Settings) any { return s.SSH.Keys }, []AuthorizedKey{{"", "ssh-rsa", "A", "a"}, {"", "ssh-rsa", "B", ""}}},
	} {
		if s, findings := settingsOnImage(c.text, imageWithDefaultUser); len(findings) > 0 || !reflect.DeepEqual(c.part(s), c.want) {
			t.Errorf("%q gives %+v and %v, want %+v", c.text, c.part(s), findings, c.want)
		}
	}
}

func TestAccountMistakesAreRefusedOnceAndShowNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"users: [--root]":                                              "users[0] has a name",
		`users: [{name: "a\nb", shell: /bin/sh}]`:                      "users[0].name has a name",
		"groups: {-g: [a]}":                                            "has a name",
		"user: true":                                                   "user must be",
		"users: [{name: a, gecos: 'a:0'}]":                             "gecos must be",
		"users: [{name: a, homedir: home}]":                            "homedir must be",
		"users: [{name: a, uid: -1}]":                                  "uid must be",
		"users: [{name: a, expiredate: soon}]":                         "expiredate must be",
		"users: [{name: a, sudo: true}]":                               "sudo must be",
		`users: [{name: a, sudo: "ALL\nb ALL"}]`:                       "sudo must be",
		`users: [{name: a, plain_text_passwd: "hunter2\nroot:x"}]`:     "plain_text_passwd must be",
		"users: [{name: a, ssh_import_id: [gh:a]}]":                    "ssh_import_id",
		"users: [{name: a, ssh_redirect_user: true}]":                  "no default user",
		"users: [{name: a, system: on, ssh_authorized_keys: ssh-a b}]": "needs a home",
		"{users: [a], password: hunter2}":                              "there is none",
		"chpasswd: {list: hunter2}":                                    "name:password",
		"chpasswd: {users: [{name: a}]}":                               "is incomplete",
		"chpasswd: {users: [{name: a, password: hunter2, type: x}]}":   "type must be",
		"ssh_authorized_keys: [hunter2]":                               "not a public key",
		"disable_root_opts: a b":                                       "disable_root_opts must be",
		"ssh_pwauth: perhaps":                                          "ssh_pwauth must be",
		"ssh_genkeytypes: [../a]":                                      "ssh_genkeytypes must be",
		"ssh_keys: {ecdsa-sk_private: hunter2}":                        "ecdsa-sk_private",
		"system_info: {distro: arch}":                                  "system_info.distro",
		"hostname: a b":                                                "hostname must be",
		"fqdn: " + strings.Repeat("a", 65):                             "more than 64",
		"timezone: ../../etc/shadow":                                   "timezone must be",
	} {
		_, findings := settingsOnImage(text, imageWithDefaultUser)
		if len(findings) != 1 || !findings.HasErrors() || !strings.Contains(findings[0].Message, want) || strings.Contains(fmt.Sprint(findings), "hunter2") {
			t.Errorf("%q gives %v, want one error with %q", text, findings, want)
		}
	}
}

func TestAuthorizedKeySurvivesItsLine(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		want := AuthorizedKey{
			pick("", "restrict", RedirectOptions, `command="ssh-rsa a \" ssh-rsa b",pty`),
			pick("ssh-rsa", "ecdsa-sha2-nistp256", "sk-ssh-ed25519@openssh.com"), pick("AAAA", "AA+/=="),
			pick("", "me@home", `ssh-rsa B "é`),
		}
		if got, _ := ParseAuthorizedKey(pick("", " \t") + want.String() + pick("", "\n", "\r\n")); got != want {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	}
}

func FuzzParseAuthorizedKey(f *testing.F) {
	f.Add(RedirectOptions + " ssh-rsa AAAA a comment")
	f.Add("#ssh-rsa ssh-rsa AAAA")
	f.Fuzz(func(t *testing.T, line string) {
		key, found := ParseAuthorizedKey(line)
		if again, _ := ParseAuthorizedKey(key.String()); found && (again != key || strings.Contains(key.String(), "\n")) {
			t.Errorf("%#v comes back as %#v", key, again)
		}
	})
}
