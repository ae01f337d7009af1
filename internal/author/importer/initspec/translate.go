package initspec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// Metadata has room for far more than user data, which the translation must share with the scripts.
const (
	maxBytes   = 24 << 10
	maxConfigs = 100
)

// Translate gives what takes the place of the call.
func Translate(in Input) Result {
	if in.Keep {
		return keep(in, nil)
	}
	// A trial comes first, so that no variable is asked for on behalf of metadata that stays.
	trial := in
	trial.Variable = func(word string) (string, bool) { return strings.ToUpper(word), false }
	t := translate(trial)
	if t.obstacles == nil {
		t = translate(in)
	}
	if t.obstacles != nil {
		return keep(in, t.obstacles)
	}
	return t.Result
}

// translation gathers a Result, which is of no use if there are obstacles.
type translation struct {
	Result

	in        Input
	metadata  *initmeta.Metadata
	obstacles []Note
	// past is the most that what has run so far may have done.
	past reach
	// names are those of steps and of files beside the spec, in lower case.
	names map[string]bool
	// written has the paths on the instance, and variables the names that were asked for.
	written, variables map[string]bool
	// rendered are the files with a stack value in them.
	rendered []initmeta.File
}

func newTranslation(in Input) *translation {
	t := &translation{in: in, names: map[string]bool{}, written: map[string]bool{}, variables: map[string]bool{}}
	for _, name := range in.Taken {
		t.names[strings.ToLower(name)] = true
	}
	if in.Preceded {
		t.past = anything
	}
	return t
}

func translate(in Input) *translation {
	t := newTranslation(in)
	configs := t.configs()
	if t.findHelpers(configs); t.obstacles != nil {
		return t
	}
	for _, config := range configs {
		t.findUnknowns(config)
		t.packages(config)
		t.accounts(config)
		t.sources(config)
		t.files(config)
		t.commands(config)
		t.services(config)
		if t.size() > maxBytes {
			t.refuse(config.At, "%s takes the files and steps past what user data can hold", config.Path)
			break
		}
	}
	t.findCaptures()
	return t
}

// configs gives those that the call runs, in order.
func (t *translation) configs() []*initmeta.Config {
	call, _ := initmeta.ReadCall(t.in.Words)
	switch cases := t.in.Metadata; {
	case call.Open || call.File != "" || call.Resource == "" || slices.ContainsFunc(call.ConfigSets, ref.In):
		t.refuse(t.in.At, "what this call of cfn-init runs is known only on the instance")
		return nil
	case len(cases) == 0:
		t.refuse(t.in.At, "the metadata of %s cannot be read from this template", call.Resource)
		return nil
	}
	var findings diag.Findings
	t.metadata, findings = initmeta.Read(t.in.Metadata[0])
	if t.metadata.Open || t.dependsOnConditions() {
		t.refuse(t.in.At, "the metadata of %s depends on a condition or a parameter", call.Resource)
		return nil
	}
	configs, more := t.metadata.Expand(call.ConfigSets)
	for _, finding := range append(findings, more...) {
		if finding.Severity == diag.Error {
			t.refuse(finding.Position, "%s", finding.Message)
		} else {
			t.note(finding.Position, "%s", finding.Message)
		}
	}
	if len(configs) > maxConfigs {
		t.refuse(t.metadata.At, "the call runs more than %d configs", maxConfigs)
	}
	if t.obstacles != nil {
		return nil
	}
	for _, config := range t.metadata.Configs {
		if !slices.Contains(configs, config) && t.metadata.ConfigSets[0].Node != nil {
			t.note(config.At, "%s is not translated, since this call of cfn-init does not run it", config.Path)
		}
	}
	return configs
}

func (t *translation) dependsOnConditions() bool {
	for _, other := range t.in.Metadata[1:] {
		for _, key := range []string{initmeta.InitKey, initmeta.AuthenticationKey} {
			if a, b := t.in.Metadata[0].Get(key), other.Get(key); (a == nil) != (b == nil) || a != nil && !a.Equal(b) {
				return true
			}
		}
	}
	return false
}

func (t *translation) size() (bytes int) {
	for _, file := range t.Files {
		bytes += len(file.Path) + len(file.Content)
	}
	for _, step := range t.Steps {
		bytes += len(step.Name) + len(step.Run) + len(step.Script)
	}
	return bytes
}

func (t *translation) note(at diag.Position, format string, args ...any) {
	t.Notes = appendNew(t.Notes, Note{at, fmt.Sprintf(format, args...)})
}

// refuse gives a reason for the metadata to stay.
func (t *translation) refuse(at diag.Position, format string, args ...any) {
	t.obstacles = appendNew(t.obstacles, Note{at, "the metadata stays, and a step calls liftoff's cfn-init: " + fmt.Sprintf(format, args...)})
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

var notInName = lazyregexp.New(`[^A-Za-z0-9_.]+`)

// plainName is valid for a step, and for a file on any system.
func plainName(text string) string {
	name := notInName().ReplaceAllString(text, "-")
	if name = strings.Trim(name[:min(len(name), 56)], "-_."); name == "" {
		return "init"
	}
	return name
}

// unique numbers a name that is taken. Letter case does not tell files apart everywhere.
func (t *translation) unique(stem, extension string) string {
	name := stem + extension
	for n := 2; t.names[strings.ToLower(name)]; n++ {
		name = stem + "-" + strconv.Itoa(n) + extension
	}
	t.names[strings.ToLower(name)] = true
	return name
}

func (t *translation) stepName(config *initmeta.Config, what string) string {
	if config.Name != initmeta.DefaultConfig {
		what = config.Name + "-" + what
	}
	return t.unique(plainName(what), "")
}

// addStep adds inline shell, if there is any, which has words from [words].
func (t *translation) addStep(config *initmeta.Config, what string, does reach, lines []string) {
	if len(lines) > 0 {
		step := Step{Name: t.stepName(config, what)}
		step.Run, step.Secrets = t.fill(strings.Join(lines, "\n"))
		t.Steps, t.past = append(t.Steps, step), max(t.past, does)
	}
}
