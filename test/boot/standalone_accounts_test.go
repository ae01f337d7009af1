package boot

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	sshLogin = "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error "
	// sshWithKey takes a user at 127.0.0.1 and a command.
	sshWithKey = "systemctl start ssh; " + sshLogin + "-o BatchMode=yes -i /root/key "
	// sampleHash has the form of a hash, and is that of no password.
	sampleHash = "$6$salt$0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmn"
	// shadowFields hides the hashes that have a random salt.
	shadowFields = `sed 's/\$y\$[^:]*/salted/' /etc/shadow`
	// keyLines sorts each file, as cloud-init writes keys in no fixed order.
	keyLines = `for file in $(find /root /home /srv /etc/ssh -path '*authorized_keys*' -type f | sort); do echo $file; sort $file; done`
)

// passwordLogin prints the name of a user whom sshd lets in with a password.
func passwordLogin(user, password string) string {
	return "printf '#!/bin/sh\\necho %s\\n' '" + password + "' >/run/ask; chmod +x /run/ask; systemctl start ssh; SSH_ASKPASS=/run/ask SSH_ASKPASS_REQUIRE=force " +
		sshLogin + "-o PreferredAuthentications=password " + user + "@127.0.0.1 id -un"
}

func (m machine) wantOutput(script, want string) {
	m.t.Helper()
	if got := m.sh(script); got != want {
		m.t.Errorf("%s\nprints %q, want %q", script, got, want)
	}
}

func textFiles(files map[string]string) map[string]container.File {
	made := map[string]container.File{}
	for name, text := range files {
		made[name] = container.File{Data: []byte(text)}
	}
	return made
}

func TestStandaloneAccountsAreThoseOfCloudInit(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		public, private := sshKey(t)
		files := textFiles(map[string]string{
			"/usr/share/zoneinfo/Test/Zone": "TZif",
			"/root/.ssh/authorized_keys":    "# kept\nssh-ed25519 AAAAkept kept\n" + public + " stale",
		})
		files["/root/key"] = container.File{Data: private, Mode: 0o600}
		theirs, ours := comparison{
			launch: launch{
				instance: fakeaws.InstanceConfig{PublicKey: public + " launch"},
				guest:    container.Config{Files: files},
				userData: archive(t, config(`
hostname: web1
fqdn: web1.example.com
manage_etc_hosts: true
timezone: Test/Zone
groups: [ops, {audit: [root, daemon]}, {backstage: sys}]
user: {gecos: The default user}
users:
- default
- plain,other
- name: alice
  uid: 2001
  gecos: -Alice A.
  homedir: /srv/alice
  shell: /bin/bash
  primary_group: staffers
  groups: ops, fresh
  expiredate: "2090-01-31"
  inactive: "5"
  no_log_init: true
  lock_passwd: false
  plain_text_passwd: "open:sesame"
  sudo: ["ALL=(ALL) ALL", "ALL=(root) NOPASSWD:/usr/bin/id"]
  ssh_authorized_keys: ["`+public+`", 'from="10.0.0.0/8",command="echo a b" ssh-ed25519 AAAAalice a comment']
- {name: bob, passwd: "`+sampleHash+`", lock-passwd: false, no_user_group: true, sudo: false, uid: "2002"}
- {name: carol, hashed_passwd: "`+sampleHash+`", create_groups: false, groups: [ops], sudo: "ALL=(ALL) NOPASSWD:ALL"}
- {name: service, system: true, shell: /usr/sbin/nologin}
- {name: homeless, no_create_home: true}
- {name: former, ssh_redirect_user: true}
- {name: games, shell: /bin/bash, ssh-authorized-keys: [ssh-ed25519 AAAAgames]}
ssh_authorized_keys: [ssh-ed25519 AAAAextra extra]
ssh_pwauth: true
ssh_genkeytypes: [ecdsa, ed25519]
ssh_quiet_keygen: true
ssh_publish_hostkeys: {enabled: false}
ssh_fp_console_blacklist: [ecdsa-sha2-nistp256]
ssh_key_console_blacklist: [ssh-ed25519]
chpasswd:
  users:
  - {name: plain, password: secret-one, type: text}
  - {name: other, password: "`+sampleHash+`"}
  - {name: homeless, type: RANDOM}
  list: |
    root:secret-two
    former:`+sampleHash+`
`)),
			},
			varying: []string{"/etc/shadow", "/root/.ssh/authorized_keys", "/*/*/.ssh/authorized_keys"},
		}.run(t, image)
		for _, script := range []string{
			shadowFields, keyLines, "sed 1d /etc/sudoers.d/90-cloud-init-users", "uname -n", "sshd -T | grep -i ^passwordauth",
			sshWithKey + "debian@127.0.0.1 sudo id -un", sshWithKey + "alice@127.0.0.1 sudo id -un", passwordLogin("alice", "open:sesame"),
		} {
			sameOutput(theirs, ours, script)
		}

		console, notes := ours.Console(), strings.Join(ours.status().Notes, "\n")
		for script, shown := range map[string]bool{
			"ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key": true, "cat /etc/ssh/ssh_host_ed25519_key.pub": false,
			"ssh-keygen -lf /etc/ssh/ssh_host_ecdsa_key": false, "cat /etc/ssh/ssh_host_ecdsa_key.pub": true,
		} {
			if strings.Contains(console, strings.Fields(ours.sh(script))[1]) != shown {
				t.Errorf("want %s on the console: %v\n%s", script, shown, console)
			}
		}
		if !strings.Contains(notes, "games already exists, and keeps its own shell") {
			t.Errorf("the notes are\n%s", notes)
		}
		random := ours.sh("sed s/homeless:// /var/lib/liftoff/instances/*/random-passwords")
		ours.wantOutput("chage -d 20000 homeless; "+passwordLogin("homeless", random)+" 2>/dev/null", "homeless")
		logs := console + notes + ours.sh("journalctl -o cat; find /var/log/liftoff -type f -exec cat {} +")
		for _, secret := range []string{random, "sesame", "secret-one", "secret-two", sampleHash} {
			if strings.Contains(logs, secret) {
				t.Errorf("%s is in a log", secret)
			}
		}
	})
}

// These settings exclude those of the test above.
func TestStandaloneGivenHostKeysAndOtherChoicesAreThoseOfCloudInit(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		made, err := image.Command(t.Context(), "sh", "-ec", `cd /tmp; for type in ecdsa ed25519; do ssh-keygen -qt $type -N '' -C '' -f $type; done
			ssh-keygen -qs ecdsa -I web -h ed25519.pub; for file in ecdsa ed25519 ed25519.pub ed25519-cert.pub; do cat $file; printf @@; done`).Output()
		if err != nil {
			t.Fatal(err)
		}
		keys := strings.Split(string(made), "@@")
		c := comparison{
			launch: launch{
				instance: fakeaws.InstanceConfig{PublicKey: "ssh-ed25519 AAAAlaunch launch"},
				guest: container.Config{Files: textFiles(map[string]string{
					"/etc/ssh/sshd_config": "AuthorizedKeysFile /etc/ssh/shared /etc/ssh/authorized_keys/%u\nPasswordAuthentication yes\nUsePAM yes\n",
				})},
				userData: archive(t, config(`
hostname: db.example.com
prefer_fqdn_over_hostname: true
manage_etc_hosts: localhost
system_info: {default_user: {name: operations, groups: [adm]}}
password: "`+sampleHash+`"
chpasswd: {expire: false}
ssh_pwauth: false
allow_public_ssh_keys: false
ssh_authorized_keys: [ssh-ed25519 AAAAextra extra]
disable_root_opts: command="echo $USER, not $DISABLE_USER"
ssh: {emit_keys_to_console: false}
no_ssh_fingerprints: true
ssh_deletekeys: false
ssh_keys:
  ecdsa_private: `+strconv.Quote(keys[0])+`
  ed25519_private: `+strconv.Quote(keys[1])+`
  ed25519_public: `+strconv.Quote(keys[2])+`
  ed25519_certificate: `+strconv.Quote(keys[3]))),
			},
			varying: []string{"/etc/hosts"},
		}
		if image.Name == container.Debian12 {
			// cloud-init 22.4 keeps these from other users, and later versions do not.
			c.different = []string{"/etc/ssh/ssh_host_ed25519_key*.pub"}
		}
		theirs, ours := c.run(t, image)
		for _, script := range []string{
			"cat /etc/ssh/ssh_host_*", "uname -n", "awk 'NF { $1 = $1; print }' /etc/hosts", "sed 1d /etc/sudoers.d/90-cloud-init-users",
			"systemctl start ssh; ssh-keyscan -c -t ed25519 127.0.0.1 2>/dev/null | grep -v '^#'",
		} {
			sameOutput(theirs, ours, script)
		}
		if strings.Contains(ours.Console(), "SSH HOST KEY") {
			t.Errorf("the console has\n%s", ours.Console())
		}
	})
}

func TestStandaloneWithoutUserDataLetsTheLaunchKeyIn(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		public, private := sshKey(t)
		files := textFiles(map[string]string{"/etc/hostname": "baked\n"})
		files["/root/key"] = container.File{Data: private, Mode: 0o600}
		m := alone(launch{
			instance: fakeaws.InstanceConfig{PublicKey: public},
			guest:    container.Config{Files: files, Prepare: func(root string) error { return os.RemoveAll(filepath.Join(root, "etc/cloud/cloud.cfg")) }},
		}).boot(t, image)
		m.wantVerdict(report.Success)
		m.wantOutput(sshWithKey+"admin@127.0.0.1 'sudo id -un; uname -n; sudo passwd -S admin | cut -d\\  -f2'", "root\nip-10-0-0-10\nL")
		m.sh("grep -q 'command=.*admin.*root' /root/.ssh/authorized_keys")

		const served = "systemctl start ssh; ssh-keyscan 127.0.0.1 2>/dev/null | grep -v '^#' | cut -d' ' -f2,3"
		first := m.sh(served)
		if baked, err := os.ReadFile(filepath.Join(image.Root, "etc/ssh/ssh_host_ed25519_key.pub")); err != nil || first == "" || strings.Contains(string(baked), first) {
			t.Errorf("sshd has the key %q, and the image %q (%v)", first, baked, err)
		}
		m.sh("echo renamed >/etc/hostname")
		m.restart()
		m.settle()
		m.wantOutput(served, first)
		m.wantFile("/etc/hostname", "renamed\n")

		ctx := guesttest.Context(t)
		m.must(m.Shutdown(ctx))
		m.account = newAccount()
		m.must(m.StartAs(ctx, m.cloud.Launch(fakeaws.InstanceConfig{ID: "i-0c10e", Stack: m.stack, PublicKey: public})))
		m.wantVerdict(report.Success)
		if clone := m.sh(served); clone == first || clone == "" {
			t.Errorf("the clone has the host key %q", clone)
		}
		m.wantOutput("uname -n; wc -l </home/admin/.ssh/authorized_keys; grep -c ^admin /etc/sudoers.d/90-*", "ip-10-0-0-10\n1\n1")
	})
}

func TestStandaloneOnAnImageLikeAmazonLinux(t *testing.T) {
	image := onOne(t)
	m := alone(launch{
		instance: fakeaws.InstanceConfig{PublicKey: "ssh-ed25519 AAAAlaunch launch"},
		guest: container.Config{Files: textFiles(map[string]string{
			"/usr/lib/os-release":                    "ID=\"amzn\"\nID_LIKE=\"fedora\"\n",
			"/etc/cloud/cloud.cfg":                   "",
			"/etc/ssh/sshd_config.d/10-harden.conf":  "passwordauthentication=no\nMatch User root\n  PasswordAuthentication no\n",
			"/etc/cloud/cloud.cfg.d/zz-rehearse.cfg": "",
		})},
		userData: archive(t, config(`
bootcmd: ["rm /etc/hostname /etc/cloud/templates/*", "systemctl start --job-mode=ignore-dependencies ssh"]
create_hostname_file: false
manage_etc_hosts: true
groups: {late: [ec2-user]}
password: let-me-in
chpasswd: {expire: false}
ssh_pwauth: yes
disable_root: false
`)),
	}).boot(t, image)
	m.wantVerdict(report.Success)
	m.wantOutput(passwordLogin("ec2-user", "let-me-in"), "ec2-user")
	m.wantOutput("uname -n; id -Gn ec2-user; grep ip- /etc/hosts; test ! -e /etc/hostname",
		fakeaws.Hostname+"\nec2-user late\n127.0.0.1 "+fakeaws.Hostname+" ip-10-0-0-10")
	m.wantOutput("ssh-keyscan 127.0.0.1 2>/dev/null | grep -v '^#' | cut -d' ' -f3 | grep -cFf - /etc/ssh/ssh_host_*.pub -h", "1\n1\n1")
	m.wantFile("/root/.ssh/authorized_keys", "ssh-ed25519 AAAAlaunch launch\n")
}

func TestStandaloneFollowsNoPlantedLinkAndNeedsNoOpenSSH(t *testing.T) {
	image := onOne(t)
	m := alone(launch{
		instance: fakeaws.InstanceConfig{PublicKey: "ssh-ed25519 AAAAlaunch launch"},
		guest: container.Config{Files: textFiles(map[string]string{"/etc/hostname": "baked\n", "/srv/target/authorized_keys": "untouched\n"}), Prepare: func(root string) error {
			return exec.CommandContext(t.Context(), "rm", "-r", root+"/usr/bin/ssh-keygen", root+"/usr/sbin/sshd", root+"/etc/ssh").Run()
		}},
		userData: archive(t, config(`
preserve_hostname: true
bootcmd:
- useradd -m folder && runuser -u folder -- ln -s /srv/target /home/folder/.ssh
- useradd -m file && runuser -u file -- sh -c 'mkdir ~/.ssh; ln -s /srv/target/authorized_keys ~/.ssh/'
users:
- {name: folder, ssh_authorized_keys: [ssh-ed25519 AAAAfolder]}
- {name: file, ssh_authorized_keys: [ssh-ed25519 AAAAfile]}
- {name: typo, sudo: "ALL=(ALL NOPASSWD:ALL"}
- default
`)),
	}).boot(t, image)
	r := m.wantVerdict(report.Failure, "user folder", "/home/folder/.ssh is a symbolic link")
	m.wantOutput("stat -c '%U %a' /srv/target /srv/target/*; cat /srv/target/* /etc/hostname", "root 755\nroot 644\nuntouched\nbaked")
	m.wantOutput("grep ALL /etc/sudoers.d/90-*; cat /home/debian/.ssh/authorized_keys", "debian ALL=(ALL) NOPASSWD:ALL\nssh-ed25519 AAAAlaunch launch")
	if strings.Contains(r.Text(), "host key") {
		t.Errorf("a missing OpenSSH is held against it:\n%s", r.Text())
	}
}
