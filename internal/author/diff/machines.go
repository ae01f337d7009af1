package diff

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// maxMachines bounds the kinds of instance that are followed through their metadata.
const maxMachines = 500

// machine is what the old template has made of the instances of one user data, in one case.
type machine struct {
	userData *cfntemplate.UserData
	in       []cfntemplate.Case
	// booted has the runs of cfn-init in the old user data, and boots those in the new.
	booted, boots []initmeta.Call

	// files has what cfn-init wrote for cfn-hup, by path.
	files    map[string][]byte
	hooks    []hupconf.Hook
	interval time.Duration
	// started is whether anything starts cfn-hup, and unsure whether it may have other hooks.
	started, unsure bool
	// stack is the one that cfn-hup.conf names, and empty if that file is not seen.
	stack string
}

// hupWordEnd leaves out a longer name, and a script of init's with a verb that starts nothing.
const hupWordEnd = `(?:[ \t]*(?:$|[\r;&|"')\]>#])|[ \t]+[-\d\\])`

var (
	// startsHup finds the program where a command begins, or the service with a verb that starts it.
	startsHup = lazyregexp.New(`(?m)^(?:[^#\n]*(?:[;&|(]|\b(?:sudo|nohup|exec|setsid|then|do|else|root|liftoff)\s)|\s*-\s|(?:/bin/)?(?:ba)?sh -c|@reboot)?[ \t\["']*(?:\S*/)?cfn-hup` + hupWordEnd +
		`|^[^#\n]*(?:(?:start|--now)\b[^#\n;&|]*\bcfn-hup(?:\.service)?(?:$|[\s;&|"')\]])|\bcfn-hup\b[^#\n;&|]*(?:start|--now)\b)`)
	namesHooks = lazyregexp.New(`hooks\.(d|conf)\b`)
)

func (m machine) watches(id string) bool {
	return slices.ContainsFunc(m.hooks, func(hook hupconf.Hook) bool { return hook.Path.Resource == id })
}

func (m machine) allows(c cfntemplate.Case) bool {
	return !slices.ContainsFunc(m.in, func(own cfntemplate.Case) bool { return own.Excludes(c) || c.Excludes(own) })
}

// machines is about the user data that both sides have, since only its instances outlast the update.
func (t *templates) machines() (all []machine) {
	if !slices.ContainsFunc(slices.Concat(t.before.Resources, t.after.Resources), hasInit) {
		return nil
	}
	for _, u := range t.after.UserData() {
		if !t.before.holds(u) {
			continue
		}
		for _, old := range t.before.evaluator.UserData(t.before.Resource(u.Owner.ID).UserData) {
			m := machine{userData: u, in: []cfntemplate.Case{old.Case}}
			parts := t.before.scripts(old)
			for _, part := range parts {
				m.noteScript(string(part.Body))
			}
			m.booted, m.boots = initCalls(parts), initCalls(t.after.scripts(t.after.evaluator.UserDataIn(u, old.Case)))
			if all = append(all, t.boot(m)...); len(all) > maxMachines {
				t.skip(cfntemplate.Gap{At: u.Owner.At, What: "what metadata does to the instances of further resources"})
				return all
			}
		}
	}
	return all
}

// scripts has the parts of a user data, with the steps of a plan in its place.
func (s side) scripts(value *cfntemplate.Value) (parts []mime.Part) {
	u, _ := s.read(value) // What is past the limits runs nothing that can be seen.
	for _, part := range u.document.Parts {
		if !userdata.IsPlan(part) {
			parts = append(parts, part)
			continue
		}
		p, _ := plan.FromBoothook(part.Body)
		for _, step := range p.Steps {
			parts = append(parts, asScript(step.Run+step.Script))
		}
	}
	return parts
}

func asScript(text string) mime.Part { return mime.Part{Type: mime.TypeScript, Body: []byte(text)} }

func initCalls(parts []mime.Part) (calls []initmeta.Call) {
	for _, command := range selfsignal.InitCommands(parts) {
		if call, _ := initmeta.ReadCall(command.Words); call.File == "" {
			calls = append(calls, call)
		}
	}
	return calls
}

// boot gives the machine once for each case of the metadata that its user data has run.
func (t *templates) boot(blank machine) []machine {
	machines := []machine{blank}
	for _, call := range blank.booted {
		var next []machine
		for _, structure := range t.before.metadata(t.before.Resource(call.Resource)) {
			metadata, _ := initmeta.Read(structure.Root)
			configs, _ := metadata.Expand(call.ConfigSets)
			for _, m := range machines {
				if m.allows(structure.Case) && len(next) < cfntemplate.MaxCases {
					next = append(next, m.after(configs, structure.Case))
				}
			}
		}
		if next != nil {
			machines = next
		}
	}
	for i := range machines {
		machines[i].readFiles()
	}
	return machines
}

// after is the machine once the configs have run.
func (m machine) after(configs []*initmeta.Config, in cfntemplate.Case) machine {
	files := map[string][]byte{}
	maps.Copy(files, m.files)
	m.files, m.in = files, append(slices.Clone(m.in), in)
	for _, config := range configs {
		for _, file := range config.Files {
			switch known := len(file.Content) > 0 && file.Context == nil; {
			case known && (hupconf.IsHookFile(hupconf.Dir, file.Name) || file.Name == path.Join(hupconf.Dir, hupconf.MainFile)):
				m.files[file.Name] = file.Content
			case namesHooks().MatchString(file.Name):
				m.unsure = true
			case strings.HasPrefix(string(file.Content), "#!") || strings.HasPrefix(file.Name, "/etc/cron"):
				m.noteScript(string(file.Content))
			}
		}
		for _, command := range config.Commands {
			if command.Run != nil {
				m.noteScript(strings.Join(command.Run.Args(), " "))
			}
		}
		m.started = m.started || slices.ContainsFunc(config.Services, runsHup)
	}
	return m
}

func runsHup(service initmeta.Service) bool {
	return strings.TrimSuffix(service.Name, ".service") == "cfn-hup" && (len(service.Triggers) > 0 || service.EnsureRunning != nil && *service.EnsureRunning)
}

func (m *machine) noteScript(text string) {
	m.started, m.unsure = m.started || startsHup().MatchString(text), m.unsure || namesHooks().MatchString(text)
}

func (m *machine) readFiles() {
	var hookFiles []hupconf.File
	// In this order hooks.conf comes before hooks.d, as it must.
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		if file := (hupconf.File{Name: name, Data: m.files[name]}); hupconf.IsHookFile(hupconf.Dir, name) {
			hookFiles = append(hookFiles, file)
		} else {
			main, problems := hupconf.ReadMain(file)
			m.stack, m.interval, m.started = main.Stack, main.Interval, m.started && problems.Err() == nil
		}
	}
	hooks, problems := hupconf.ReadHooks(hookFiles...)
	m.hooks, m.started = hooks, m.started && problems.Err() == nil
	m.unsure = m.unsure || slices.ContainsFunc(hooks, func(hook hupconf.Hook) bool { return ref.In(hook.Path.Text) })
}
