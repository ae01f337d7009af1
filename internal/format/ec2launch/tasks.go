package ec2launch

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// input is a key of a task's entries. No values means that it takes any.
type input struct {
	key      string
	required bool
	values   []string
}

var (
	frequency = input{"frequency", true, []string{"once", "always"}}
	// knownTasks has, for the tasks whose inputs are a list, what is checked of each entry.
	knownTasks = map[string][]input{
		"executeScript":  {frequency, {"type", true, []string{"powershell", "batch"}}, {"runAs", false, []string{"admin", "localSystem"}}, {"content", true, nil}},
		"executeProgram": {frequency, {"path", true, nil}},
		"writeFile":      {frequency, {"destination", true, nil}},

		"activateWindows": nil, "enableJumboFrames": nil, "enableOpenSsh": nil, "extendRootPartition": nil, "initializeVolume": nil,
		"optimizeEna": nil, "setAdminAccount": nil, "setDnsSuffix": nil, "setHostName": nil, "setWallpaper": nil, "startSsm": nil, "sysprep": nil,
	}
	shellOfType = map[string]Shell{"powershell": PowerShell, "batch": Cmd}

	firstKey   = lazyregexp.New(`\A(?:[ \t]*(?:#.*|---[ \t]*)?\n)*([ \t]*)(?:version|tasks):`)
	firstTask  = lazyregexp.New(`(?m)^[ \t-]*task:[ \t]*["']?(\w+)`)
	versionOne = lazyregexp.New(`(?m)^[ \t]*version:[ \t]*["']?1\.\d\b`)
	noTasks    = lazyregexp.New(`(?m)^[ \t]*tasks:[ \t]*\[`)
)

func taskNames() []string { return slices.Sorted(maps.Keys(knownTasks)) }

// isTaskList goes by the text, so that it holds for invalid YAML too. Other tools' files
// have a version and tasks as well, but neither this version nor these tasks.
func isTaskList(text []byte) bool {
	if !bytes.Contains(text, []byte("tasks")) {
		return false
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		var document struct{ Tasks []struct{ Task string } }
		return json.Unmarshal(text, &document) == nil && len(document.Tasks) > 0 && wording.Closest(document.Tasks[0].Task, taskNames()) != ""
	}
	start := firstKey().FindSubmatch(text)
	if start == nil || !strings.Contains("\n"+string(text), "\n"+string(start[1])+"tasks:") {
		return false
	}
	task := firstTask().FindSubmatch(text)
	return task != nil && wording.Closest(string(task[1]), taskNames()) != "" || versionOne().Match(text) && (task != nil || noTasks().Match(text))
}

func (r *reader) readTasks(locate yamlx.Locator) {
	root, findings := yamlx.Parse(r.Text, locate)
	if r.findings = findings; root == nil {
		return
	}
	if root.Get("version") == nil {
		r.report(rule.WindowsTask, root.At, `start with "version: 1.1"`, "the list of tasks has no version")
	}
	seen := map[string]bool{}
	for _, task := range r.list(root.Get("tasks"), "tasks") {
		name := task.Get("task")
		if name == nil {
			r.report(rule.WindowsTask, task.At, `start it as "- task: executeScript" does`, "this entry names no task")
			continue
		}
		switch inputs, known := knownTasks[name.Text]; {
		case ref.In(name.Text):
		case !known:
			r.report(rule.WindowsTask, name.At, wording.Hint(name.Text, taskNames()), "EC2Launch has no task %.40q", name.Text)
		case seen[name.Text]:
			r.report(rule.WindowsTask, name.At, "give all its inputs to the first", "%s comes a second time, and EC2Launch takes each task once", name.Text)
			fallthrough
		default:
			seen[name.Text], r.Tasks = true, append(r.Tasks, name.Text)
			r.readInputs(name, task.Get("inputs"), inputs)
		}
	}
}

// list reports a node that is there and is no list.
func (r *reader) list(node *yamlx.Node, key string) []*yamlx.Node {
	if node != nil && node.Kind != yamlx.Sequence && !ref.In(node.Text) {
		r.report(rule.WindowsTask, node.At, `start each entry with "- "`, "%s must be a list, not %s", key, node.Describe())
	}
	return node.List()
}

func (r *reader) readInputs(task, given *yamlx.Node, inputs []input) {
	if password := given.Get("password").Get("data"); password != nil && password.Text != "" && !ref.In(password.Text) {
		r.Passwords = append(r.Passwords, password.At)
	}
	if inputs == nil {
		return
	}
	if given == nil {
		r.report(rule.WindowsTask, task.At, "list them under inputs, in line with task", "%s has no inputs", task.Text)
	}
	for _, entry := range r.list(given, "inputs") {
		for _, in := range inputs {
			switch value := entry.Get(in.key); {
			case value == nil && in.required:
				r.report(rule.WindowsTask, entry.At, "add it, or check its spelling and indentation", "this input of %s has no %s", task.Text, in.key)
			case value != nil && in.values != nil && !ref.In(value.Text) && !slices.ContainsFunc(in.values, func(v string) bool { return strings.EqualFold(v, value.Text) }):
				r.report(rule.WindowsTask, value.At, wording.Hint(value.Text, in.values), "%s cannot be %.40q", in.key, value.Text)
			}
		}
		if kind, content := entry.Get("type"), entry.Get("content"); kind != nil && content != nil {
			r.Scripts = append(r.Scripts, Script{shellOfType[strings.ToLower(kind.Text)], content.Text, content.LineAt})
		}
		if program := entry.Get("path"); program != nil {
			words := []string{program.Text}
			for _, argument := range entry.Get("arguments").List() {
				words = append(words, argument.Text)
			}
			r.Scripts = append(r.Scripts, Script{Text: strings.Join(words, " "), LineAt: program.LineAt})
		}
	}
}
