package lint

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// writtenFiles are the entries of every write_files.
func (c *Checker) writtenFiles() (entries []*yamlx.Node) {
	for _, config := range c.configs {
		entries = append(entries, config.Get("write_files").List()...)
	}
	return entries
}

// findEarlyHomes reports the first file that makes each home before its user exists.
// useradd then leaves that folder as it is.
func (c *Checker) findEarlyHomes() (findings diag.Findings) {
	// A spec's own files are only in the merged config, and an owner is enough to defer those.
	written := c.writtenFiles()
	files := slices.Concat(written, c.Merged.Tree().Get("write_files").List())
	if len(files) == 0 || slices.ContainsFunc(c.configs, func(config *yamlx.Node) bool { return config.Get("cloud_init_modules") != nil }) {
		return nil
	}
	homes, existing := c.futureHomes(), c.earlyAccounts()
	given, givesAny := c.chowned()
	for i, file := range files {
		name := file.Get("path")
		owner, _, _ := strings.Cut(textOf(file.Get("owner")), ":")
		// An owner that does not exist yet has a finding of its own, with the same fix.
		if givesAny || file.Get("defer").IsTrue() || !existing[owner] {
			continue
		}
		for home := path.Dir(path.Clean("/" + textOf(name))); home != "/"; home = path.Dir(home) {
			if user := homes[home]; !existing[user] && !given[home] && !given[path.Dir(home)] && !given["~"+user] {
				fix := "owner: " + user
				if i < len(written) {
					fix = "defer: true and " + fix
				}
				findings = append(findings, rule.HomeNotYetCreated.At(name.At, "add "+fix+", which writes it once the user exists",
					"this is written before %q is created, so root makes and owns %s, unless the image has it", user, home))
				delete(homes, home)
			}
		}
	}
	return findings
}

// futureHomes has the name of each user that cloud-init makes a home for, by that folder.
func (c *Checker) futureHomes() map[string]string {
	// Of the default users, only Ubuntu's is known to be absent from its image.
	homes := map[string]string{"/home/ubuntu": "ubuntu"}
	add := func(name string, settings *yamlx.Node) {
		if name = strings.TrimSpace(name); name == "" || name == "default" || name == "ec2-user" {
			return
		}
		if !settings.Get("system").IsTrue() && !settings.Get("no_create_home").IsTrue() && !settings.Get("no-create-home").IsTrue() {
			homes[path.Clean(cmp.Or(textOf(settings.Get("homedir")), "/home/"+name))] = name
		}
	}
	addEntry := func(entry *yamlx.Node) {
		add(textOf(entry.Get("name")), entry)
		for name := range strings.SplitSeq(textOf(entry), ",") {
			add(name, nil)
		}
	}
	for _, config := range c.configs {
		addEntry(config.Get("user"))
		if users := config.Get("users"); users != nil {
			addEntry(users)
			for _, entry := range users.Items {
				addEntry(entry)
			}
			for _, pair := range users.Pairs {
				add(pair.Key.Text, pair.Value)
			}
		}
	}
	return homes
}

// chowned has the words of each line that changes an owner. anything says that one ends in a path that is not known.
func (c *Checker) chowned() (words map[string]bool, anything bool) {
	var texts []string
	for _, s := range c.scripts {
		texts = append(texts, string(s.Text))
	}
	for _, file := range c.writtenFiles() {
		texts = append(texts, textOf(file.Get("content")))
	}
	words = map[string]bool{}
	for line := range strings.Lines(strings.ReplaceAll(strings.Join(texts, "\n"), "\\\n", " ")) {
		if !strings.Contains(line, "chown") {
			continue
		}
		last := ""
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\n'\";&|", r) }) {
			last = path.Clean(word)
			words[last] = true
		}
		anything = anything || last == "." || strings.Contains(path.Base(last), "$") || ref.In(path.Base(last))
	}
	return words, anything
}
