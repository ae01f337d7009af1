package metadata

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var mustacheTag = lazyregexp.New(`\{\{.*?\}\}\}?`)

// content gives a file's text as far as it is known, and the places of its lines.
func (v *variant) content(file initmeta.File) (*cfntemplate.Value, yamlx.Locator) {
	node := file.Node.Get("content")
	if node.Text != string(file.Content) {
		return &cfntemplate.Value{At: node.At, Data: file.Content}, func(int, int) diag.Position { return node.At }
	}
	text := v.Text(node)
	if file.Context != nil {
		return &cfntemplate.Value{At: node.At, Data: mustacheTag().ReplaceAll(text.Data, []byte(ref.Unknown))}, text.Locate
	}
	return text, text.Locate
}

// hupFiles are those that one resource's metadata writes for cfn-hup. Each is named by its index.
type hupFiles struct {
	locators []yamlx.Locator
}

func (f *hupFiles) add(text *cfntemplate.Value, locate yamlx.Locator) hupconf.File {
	f.locators = append(f.locators, locate)
	return hupconf.File{Name: strconv.Itoa(len(f.locators) - 1), Data: text.Data}
}

func (f *hupFiles) locate(at diag.Position) diag.Position {
	i, _ := strconv.Atoi(at.File)
	return f.locators[i](at.Line, 0)
}

// checkHooks reads each config's hooks together, as cfn-hup would.
func (c *checker) checkHooks(h *holder, v *variant) {
	var files hupFiles
	var hooks []hupconf.Hook
	var problems hupconf.Problems
	ownStack := true
	for _, config := range v.Configs {
		mains, hookFiles := c.hupFilesOf(v, config, &files)
		for _, file := range mains {
			main, more := hupconf.ReadMain(file)
			problems, ownStack = append(problems, more...), ownStack && (main.Stack == "" || c.evaluator.IsOwnStack(main.Stack))
		}
		if hookFiles != nil {
			found, more := hupconf.ReadHooks(hookFiles...)
			// Whether there is any hook at all depends on files that may come from elsewhere.
			hooks, problems = append(hooks, found...), append(problems, slices.DeleteFunc(more, func(p hupconf.Problem) bool { return p.At.Line == 0 })...)
		}
	}
	for _, p := range problems {
		message := p.Message
		if p.Fatal {
			message = "cfn-hup cannot start: " + message
		}
		c.report(rule.InitHook, files.locate(p.At), p.Hint, "%s", message)
	}
	for _, hook := range hooks {
		if ownStack && !c.template.Rewritten {
			c.checkWatched(h, hook, files.locate(hook.PathAt))
		}
		c.checkCallsIn(h, v, hook.Action, func(int, int) diag.Position { return files.locate(hook.ActionAt) })
	}
}

func (c *checker) hupFilesOf(v *variant, config *initmeta.Config, files *hupFiles) (mains, hooks []hupconf.File) {
	for _, file := range config.Files {
		// cfn-hup may be given another folder than its default.
		dir := strings.TrimSuffix(path.Dir(file.Name), "/"+hupconf.HooksDir)
		isMain := path.Base(file.Name) == hupconf.MainFile
		isHooks := hupconf.IsHookFile(dir, file.Name) && (dir == hupconf.Dir || config.Node.Get("files").Get(path.Join(dir, hupconf.MainFile)) != nil)
		if !isMain && !isHooks || len(file.Content) == 0 {
			continue
		}
		text, locate := v.content(file)
		if !c.affords(text) {
			continue
		}
		switch {
		case isMain:
			mains = append(mains, files.add(text, locate))
		case path.Base(file.Name) == hupconf.HooksFile:
			hooks = slices.Insert(hooks, 0, files.add(text, locate))
		default:
			hooks = append(hooks, files.add(text, locate))
		}
	}
	return mains, hooks
}

func (c *checker) checkWatched(h *holder, hook hupconf.Hook, at diag.Position) {
	watched := c.template.Resource(hook.Path.Resource)
	switch {
	case ref.In(hook.Path.Text):
	case watched == nil && len(c.template.Gaps) == 0:
		c.report(rule.InitHook, at, c.hint(hook.Path.Resource, c.template.Names, "write Resources."+h.ID+" in the path"),
			"hook %q watches %s, and the template has no such resource", hook.Name, hook.Path.Resource)
	// A key that a later version of the template adds is what post.add is for.
	case watched != nil && !watched.Opaque && hook.Path.Part == hupconf.Metadata && (hook.Has(hupconf.PostUpdate) || !hook.Has(hupconf.PostAdd)):
		nodes := []*yamlx.Node{watched.Node}
		for _, key := range append([]string{"Metadata"}, hook.Path.Keys...) {
			next, known, open := step(nodes, key)
			if nodes = next; nodes == nil && !open {
				c.report(rule.InitHook, at, c.hint(key, func() []string { return known }, "watch Resources."+h.ID+".Metadata."+initmeta.InitKey),
					"hook %q watches a key that %s lacks: %s", hook.Name, watched.ID, key)
			}
			if nodes == nil {
				return
			}
		}
	}
}

// step gives what the nodes have under a key in any branch, their other keys, and whether they may have more.
func step(nodes []*yamlx.Node, key string) (next []*yamlx.Node, known []string, open bool) {
	for _, node := range nodes {
		next, open = append(next, cfntemplate.Find(node, key)...), open || mayHide(node)
		for _, pair := range node.Pairs {
			known = append(known, pair.Key.Text)
		}
	}
	return next, known, open
}
