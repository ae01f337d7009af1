package ccdoc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The keys that list the modules of cloud-init's three stages.
const (
	initList   = "cloud_init_modules"
	configList = "cloud_config_modules"
	finalList  = "cloud_final_modules"
)

var moduleLists = [...]string{initList, configList, finalList}

// Modules gives the modules, with underscores and without cc_, that a config's three
// module lists name, by list key. A list that the config lacks is absent.
func (c Config) Modules() map[string][]string {
	lists := map[string][]string{}
	for _, key := range moduleLists {
		list := c.root.Get(key)
		if list == nil {
			continue
		}
		// Even a null replaces the image's list. Of a mapping, cloud-init takes the keys.
		lists[key] = []string{}
		entries := slices.Clone(list.Items)
		for _, pair := range list.Pairs {
			entries = append(entries, pair.Key)
		}
		for _, entry := range entries {
			if name := moduleName(entry); name != "" {
				lists[key] = append(lists[key], name)
			}
		}
	}
	return lists
}

// moduleName reads an entry in any of its forms: name, [name, frequency] or {name: name}.
func moduleName(entry *yamlx.Node) string {
	if len(entry.Items) > 0 {
		entry = entry.Items[0]
	} else if name := entry.Get("name"); name != nil {
		entry = name
	}
	if entry.Type() != yamlx.Str {
		return ""
	}
	name := strings.ReplaceAll(strings.TrimSpace(entry.Text), "-", "_")
	return strings.TrimPrefix(strings.TrimSuffix(name, ".py"), "cc_")
}

// NotRun finds the keys of user that ask for work whose module is in none of the
// lists in force: a list of user's replaces image's of the same name. Where neither
// has the list in which a module usually stands, nothing is said of that module, so
// the zero image stands for one that is not known. ran, which may be nil, vouches
// for modules that were seen to run all the same.
//
// A finding is an Error only if the work is sure to be lost. It is a Note if the key
// is meant for another distribution, and a Warning if that cannot be told.
func NotRun(user, image Config, ran func(module string) bool) diag.Findings {
	user = user.Unwrap()
	lists := listsInForce{user.Modules(), image.Modules()}
	var findings diag.Findings
	for _, pair := range user.Tree().Pairs {
		for _, m := range modulesAskedBy(pair.Key.Text, pair.Value, user) {
			if lists.omit(m) && (ran == nil || !slices.ContainsFunc(m.allNames(), ran)) {
				findings = append(findings, lists.explain(m, pair, image))
			}
		}
	}
	return findings
}

// AfterInit gives the keys of user that ask for work in the config or the final stage.
// Those stages take the user data from what the network stage has stored.
func AfterInit(user, image Config) (keys []string) {
	user = user.Unwrap()
	lists := listsInForce{user.Modules(), image.Modules()}
	early, known := lists.get(initList)
	isLate := func(m module) bool {
		return !lists.omit(m) && !m.isIn(early) && (known || m.list != initList)
	}
	for _, pair := range user.Tree().Pairs {
		if slices.ContainsFunc(modulesAskedBy(pair.Key.Text, pair.Value, user), isLate) {
			keys = append(keys, pair.Key.Text)
		}
	}
	return keys
}

// LeavesOut reports whether the config's own cloud_final_modules keeps a module of
// that stage, such as scripts_user, from running, and where that list is.
func (c Config) LeavesOut(finalModule string) (diag.Position, bool) {
	if !(listsInForce{user: c.Modules()}).omit(module{names: finalModule, list: finalList}) {
		return diag.Position{}, false
	}
	return c.root.Get(finalList).At, true
}

// listsInForce has the results of [Config.Modules] for user data and for an image.
type listsInForce struct{ user, image map[string][]string }

func (l listsInForce) get(key string) (modules []string, known bool) {
	if modules, known = l.user[key]; !known {
		modules, known = l.image[key]
	}
	return modules, known
}

func (l listsInForce) omit(m module) bool {
	_, known := l.get(m.list)
	return known && !slices.ContainsFunc(moduleLists[:], func(key string) bool {
		modules, _ := l.get(key)
		return m.isIn(modules)
	})
}

// imageListOf is the key under which the image lists a module, or "".
func (l listsInForce) imageListOf(m module) string {
	for _, key := range moduleLists {
		if m.isIn(l.image[key]) {
			return key
		}
	}
	return ""
}

func (l listsInForce) explain(m module, asking yamlx.Pair, image Config) diag.Finding {
	name, subject, at := m.allNames()[0], asking.Key.Text, asking.Key.At
	if m == deferredFiles {
		subject, at = "write_files with defer", asking.Value.Items[slices.IndexFunc(asking.Value.Items, isDeferred)].At
	}
	list := l.imageListOf(m)
	_, imageKnown := l.image[m.list]
	imageLacks := imageKnown && list == ""
	if list == "" {
		list = m.list
	}
	f := rule.ModuleNotRun.At(at, fmt.Sprintf("add %s to that list, or remove the list", name),
		"%s does nothing: the user data's %s replaces the image's, and lacks the module %s", subject, list, name)
	if imageLacks {
		f.Message, f.Hint = fmt.Sprintf("%s does nothing: the image does not run the module %s", subject, name), "do that work in runcmd or a script"
	}
	distro := image.root.Get("system_info").Get("distro")
	switch {
	case m.scope != everywhere && imageLacks, m.scope == amazonOnly && distro != nil && distro.Text != "amazon":
		f.Severity, f.Message, f.Hint = diag.Note, subject+" does nothing on this image, and is taken to be meant for another distribution", ""
	case m.scope != everywhere && l.imageListOf(m) == "":
		f.Severity = diag.Warning
	case m == deferredFiles && imageLacks && l.imageListOf(sinceDeferral) == "":
		f.Severity, f.Message = diag.Warning, "the image does not run the module "+name+", so a file with defer is written early or not at all"
	}
	return f
}
