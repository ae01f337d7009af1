package script

import (
	"path"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Provided has the files and variables that the rest of the user data holds for its scripts.
// The zero value is empty.
type Provided struct {
	files map[string]*source
	// planned says how each variable of the plan is delivered.
	planned map[string]delivery
	// preset are the names that may be set before a script starts.
	preset map[string]bool
}

// delivery is how a variable of the plan gets to a command.
type delivery int

const (
	notPlanned delivery = iota
	toStepsOnly
	byEnvFile
)

// source is a text that may turn out to be run as a script.
type source struct {
	text   string
	locate yamlx.Locator
	// read keeps a file that is run twice from being checked twice.
	read bool
}

// startupFile matches the files from which systemd or a login takes variables.
var startupFile = lazyregexp.New(`/systemd/|profile|bashrc|^/etc/environment$`)

// AddFile takes a file that is in place before the scripts run.
func (p *Provided) AddFile(name string, content []byte, locate yamlx.Locator) {
	if p.files == nil {
		p.files = map[string]*source{}
	}
	p.files[path.Join("/", name)] = &source{text: string(content), locate: locate}
	if startupFile().MatchString(name) {
		p.AddSettings(string(content))
	}
}

// Forget drops a file whose content is not known after all.
func (p *Provided) Forget(name string) { delete(p.files, path.Join("/", name)) }

// AddPlan takes the names of the plan's variables and secrets.
func (p *Provided) AddPlan(given plan.Plan) {
	p.planned = map[string]delivery{}
	for name := range given.Secrets {
		p.planned[name] = toStepsOnly
	}
	for _, step := range given.Steps {
		for name := range step.Env {
			p.planned[name] = toStepsOnly
		}
	}
	for name := range given.Env {
		p.planned[name] = byEnvFile
	}
}

var assignment = lazyregexp.New(`\b([A-Za-z_]\w*)=`)

// AddSettings takes a text whose assignments may be in force when a script starts.
func (p *Provided) AddSettings(text string) {
	if p.preset == nil {
		p.preset = map[string]bool{}
	}
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		p.preset[match[1]] = true
	}
}
