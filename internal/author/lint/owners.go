package lint

import (
	"slices"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// standardAccounts are users and groups that Debian, Ubuntu or Amazon Linux ships.
const standardAccounts = `root daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc nobody nogroup
	adm tty disk kmem dialout cdrom floppy tape sudo audio video dip operator src shadow utmp plugdev staff users wheel ftp
	syslog sshd ssh_keys messagebus dbus chrony _chrony _apt crontab systemd-journal systemd-network systemd-resolve systemd-timesync`

// defaultUsers are made by cloud-init itself, after write_files.
var defaultUsers = []string{"ec2-user", "ubuntu", "debian", "admin", "centos", "fedora", "rocky", "cloud-user"}

type ownedFile struct {
	owner    *yamlx.Node
	deferred bool
}

func (c *Checker) addWrittenFile(entry *yamlx.Node) {
	name, content := textOf(entry.Get("path")), entry.Get("content")
	if encoding := textOf(entry.Get("encoding")); content == nil || encoding == "" || strings.EqualFold(encoding, "text/plain") {
		c.noteUnit(name, []byte(textOf(content)))
	} else {
		// What does not decode holds nothing to find.
		encoded, _ := content.Bytes()
		budget := mime.MaxInput - c.unzipped
		decoded, _ := partenc.DecodeFile(encoded, encoding, &budget)
		c.unzipped = mime.MaxInput - budget
		c.AddFile(ccdoc.File{Path: name, Content: decoded}, func(int, int) diag.Position { return content.At })
	}
	if owner := entry.Get("owner"); textOf(owner) != "" {
		c.owned = append(c.owned, ownedFile{owner, entry.Get("defer").IsTrue()})
	}
}

func (c *Checker) findEarlyOwners() diag.Findings {
	if len(c.owned) == 0 {
		return nil
	}
	created, installsPackages := c.createdAccounts(), slices.ContainsFunc(c.configs, func(n *yamlx.Node) bool { return n.Get("packages") != nil })
	existing := c.earlyAccounts()
	const later = "add defer: true, which writes it once users and packages exist"
	var findings diag.Findings
	for _, file := range c.owned {
		names := strings.Split(file.owner.Text, ":")
		i := slices.IndexFunc(names, func(name string) bool { return !existing[name] && (!file.deferred || !created[name]) })
		switch {
		case i < 0:
		case created[names[i]]:
			findings = append(findings, rule.OwnerNotYetCreated.At(file.owner.At, later, "%q is created only after write_files has run", names[i]))
		case !file.deferred:
			findings = append(findings, rule.UnknownOwner.At(file.owner.At, "unless the image has it, "+later, "%q may not exist when write_files runs", names[i]))
		case !installsPackages && !slices.Contains(defaultUsers, names[i]):
			findings = append(findings, rule.UnknownOwner.At(file.owner.At, "unless the image has it, add it to users", "nothing creates %q", names[i]))
		}
	}
	return findings
}

// earlyAccounts exist before write_files: the standard ones, and any name in a
// boothook or bootcmd that adds accounts.
func (c *Checker) earlyAccounts() map[string]bool {
	names := map[string]bool{"": true, "-1": true, "None": true, "none": true}
	texts := []string{standardAccounts}
	for _, s := range c.scripts {
		if early := s.Kind == script.Boothook || s.Kind == script.Bootcmd; early && addsAccounts(string(s.Text)) {
			texts = append(texts, string(s.Text))
		}
	}
	for name := range strings.FieldsFuncSeq(strings.Join(texts, " "), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'";`, r) }) {
		names[name] = true
	}
	return names
}

func addsAccounts(text string) bool {
	return slices.ContainsFunc([]string{"useradd", "adduser", "groupadd", "addgroup"}, func(tool string) bool { return strings.Contains(text, tool) })
}

// createdAccounts are the names under users, user and groups, in any of their forms.
func (c *Checker) createdAccounts() map[string]bool {
	names := map[string]bool{}
	var add func(*yamlx.Node)
	add = func(node *yamlx.Node) {
		if node == nil {
			return
		}
		for name := range strings.SplitSeq(node.Text, ",") {
			names[strings.TrimSpace(name)] = true
		}
		for _, item := range node.Items {
			add(item)
		}
		if name := node.Get("name"); name != nil {
			add(name)
			return
		}
		for _, pair := range node.Pairs {
			add(pair.Key)
		}
	}
	for _, config := range c.configs {
		add(config.Get("users"))
		add(config.Get("user"))
		add(config.Get("groups"))
	}
	return names
}
