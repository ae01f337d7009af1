package hupconf

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// Trigger is a kind of change.
type Trigger string

// The triggers.
const (
	// PostAdd is a value that was empty, and now is set.
	PostAdd Trigger = "post.add"
	// PostUpdate is a value that was set, and now is another.
	PostUpdate Trigger = "post.update"
	// PostRemove is a value that was set, and now is empty.
	PostRemove Trigger = "post.remove"
)

// Hook is a command to run when something changes.
type Hook struct {
	Name     string
	Triggers []Trigger
	Path     Path
	// Action is a shell command, and RunAs the user who runs it, if not cfn-hup's own.
	Action, RunAs    string
	PathAt, ActionAt diag.Position
}

// Has reports whether the hook runs on a trigger.
func (h Hook) Has(trigger Trigger) bool { return slices.Contains(h.Triggers, trigger) }

// ReadHooks reads hooks.conf and then the files of hooks.d, which the caller gives in
// that order. Sections of one name merge, and later values win. A hook that lacks a key
// is dropped, and it is fatal if none is left.
func ReadHooks(files ...File) ([]Hook, Problems) {
	d := parse(files...)
	var hooks []Hook
	for _, s := range d.sections {
		if hook, ok := d.hook(s); ok {
			hooks = append(hooks, hook)
		}
	}
	if len(hooks) == 0 && !d.open && !d.problems.fatal() {
		var at diag.Position
		if len(files) > 0 {
			at.File = files[0].Name
		}
		d.problems.fail(at, "write a section with triggers, path and action in "+HooksFile+", or in a file of "+HooksDir, "there is no valid hook")
	}
	return hooks, d.problems
}

func (d *document) hook(s *section) (Hook, bool) {
	for _, key := range []string{"triggers", "path", "action"} {
		if found := d.find(s, key); found == nil || found.text() == "" {
			if !d.open {
				d.problems.warn(s.at, s.lackHint("a hook needs triggers, path and action"), "hook %q has no %s, so it is dropped", s.name, key)
			}
			return Hook{}, false
		}
	}
	hook := Hook{Name: s.name, Triggers: d.triggers(s)}
	hook.Action, hook.ActionAt = d.get(s, "action")
	hook.RunAs, _ = d.get(s, "runas")
	path, at := d.get(s, "path")
	var valid bool
	hook.PathAt = at
	if hook.Path, valid = ParsePath(path); !valid && !ref.In(path) {
		d.problems.fail(at, "write Resources.ID, Resources.ID.PhysicalResourceId, Resources.ID.Metadata or Resources.ID.Metadata.KEY, in that letter case",
			"hook %q cannot watch %q", s.name, path)
	}
	d.open = d.open || !valid && ref.In(path)
	return hook, valid
}

func (d *document) triggers(s *section) (triggers []Trigger) {
	list, at := d.get(s, "triggers")
	for word := range strings.SplitSeq(list, ",") {
		switch trigger := Trigger(strings.ToLower(strings.TrimSpace(word))); {
		case trigger == PostAdd || trigger == PostUpdate || trigger == PostRemove:
			triggers = append(triggers, trigger)
		case trigger != "" && !ref.In(word):
			d.problems.warn(at, "the triggers are post.add, post.update and post.remove, with commas between", "hook %q never runs on %q", s.name, trigger)
		}
	}
	return triggers
}
