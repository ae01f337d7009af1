// Package metadata checks the AWS::CloudFormation::Init of a template's resources: each
// by itself, and against the calls of cfn-init that are meant to run it.
package metadata

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

const (
	// maxExamined bounds the bytes of commands and files that are read, over all cases.
	maxExamined = 3 << 20
	// maxCalls bounds the calls that are followed, and maxSuggestions the searches for a name that was meant.
	maxCalls, maxSuggestions = 500, 100
	// maxExpansions bounds the work of following calls through config sets.
	maxExpansions = 500
)

// Boot is one user data in one case.
type Boot struct {
	UserData *cfntemplate.UserData
	Value    *cfntemplate.Value
	Parts    []mime.Part
	Machine  machine.Facts
	// Unseen says that it may run commands which are not in the Parts.
	Unseen bool
	// Aside says that it is not being checked. It counts only for which metadata is run.
	Aside bool
}

// Result is what Check found. Its findings may repeat, and have the evaluator's placeholders.
type Result struct {
	Findings diag.Findings
	// Gaps and Undefined are those of the metadata's evaluation.
	Gaps      []cfntemplate.Gap
	Undefined []cfntemplate.Reference
	// NotRun has the place of the Init metadata that nothing runs, by logical id, even where a plan allows that.
	NotRun map[string]diag.Position
}

// Check takes every case of each user data in the template. If some are Aside, it
// checks only the metadata that the others run or stand beside.
func Check(template *cfntemplate.Template, evaluator *cfntemplate.Evaluator, boots []Boot) Result {
	c := checker{template: template, evaluator: evaluator, fromCDK: template.IsFromCDK(), holders: map[string]*holder{}, mayRun: map[string]bool{}, concerned: map[string]bool{}}
	c.NotRun = map[string]diag.Position{}
	c.whole.Add(string(template.Text))
	var holders []*holder
	for _, r := range template.Resources {
		if h := c.read(r); h != nil {
			holders, c.holders[r.ID] = append(holders, h), h
		}
	}
	for _, b := range boots {
		c.machine = b.Machine
		c.checkBoot(b)
	}
	if len(holders) > 0 {
		c.findOtherCallers()
	}
	all := !slices.ContainsFunc(boots, func(b Boot) bool { return b.Aside })
	for _, check := range []func(*holder){c.checkHolder, c.checkRun} {
		for _, h := range holders {
			start := len(c.Findings)
			// Metadata that is of no concern may still run some that is.
			if check(h); !all && !c.concerned[h.ID] {
				c.Findings = c.Findings[:start]
			}
		}
	}
	return c.Result
}

type checker struct {
	Result

	template  *cfntemplate.Template
	evaluator *cfntemplate.Evaluator
	fromCDK   bool
	// holders and mayRun are by logical id.
	holders map[string]*holder
	mayRun  map[string]bool
	// concerned has the resources that a boot which is not Aside runs or stands beside.
	concerned map[string]bool
	// whole has the text of the template, any part of which may prepare for a command.
	whole script.Whole
	// machine is that of the boot that is being read.
	machine machine.Facts
	// hasUserData, hasUnseen and hasWindows each speak of some user data in the template.
	hasUserData, hasUnseen, hasWindows bool

	examined, calls, suggestions, expansions int
}

// holder is a resource with Init metadata.
type holder struct {
	*cfntemplate.Resource

	variants []*variant
	// onLinux says that the shell of some user data runs it.
	onLinux bool
	// machines has what is known of each instance whose user data runs it.
	machines []machine.Facts
	// allowed has the rules that the plans of those user data accept.
	allowed []string
}

// variant is a resource's metadata in one case.
type variant struct {
	*cfntemplate.Structure
	*initmeta.Metadata

	findings diag.Findings
	// called says that some boot is sure to run cfn-init on it, and reached has the configs that then run.
	called  bool
	reached map[*initmeta.Config]reach
}

// reach is how surely a config runs.
type reach int

const (
	maybe reach = iota
	// inStep is a sure run after cloud-init has finished, and inScript one that it waits for.
	inStep
	inScript
)

func (c *checker) report(r rule.Rule, at diag.Position, hint, format string, args ...any) {
	c.Findings = append(c.Findings, r.At(at, hint, format, args...))
}

// read is nil for a resource whose metadata has no key that is, or is meant as, the Init key.
func (c *checker) read(r *cfntemplate.Resource) *holder {
	found := false
	for _, metadata := range cfntemplate.Find(r.Node, "Metadata") {
		for _, pair := range metadata.Pairs {
			found = found || wording.Closest(pair.Key.Text, []string{initmeta.InitKey}) != ""
		}
	}
	if !found || r.Get("Metadata") == nil {
		return nil
	}
	h := &holder{Resource: r}
	for _, structure := range c.evaluator.Structures(r, r.Get("Metadata")) {
		v := &variant{Structure: structure, reached: map[*initmeta.Config]reach{}}
		v.Metadata, v.findings = initmeta.Read(structure.Root)
		h.variants = append(h.variants, v)
		c.Gaps, c.Undefined = append(c.Gaps, structure.Gaps...), append(c.Undefined, structure.Undefined...)
	}
	return h
}

// affords reports whether a text is still within what is read, and notes the first that is not.
func (c *checker) affords(text *cfntemplate.Value) bool {
	before := c.examined
	if c.examined += len(text.Data); before <= maxExamined && c.examined > maxExamined {
		c.Gaps = append(c.Gaps, cfntemplate.Gap{At: text.At, What: fmt.Sprintf("Init metadata past the first %d MiB", maxExamined>>20)})
	}
	return c.examined <= maxExamined
}

func (c *checker) checkHolder(h *holder) {
	start := len(c.Findings)
	windows := !h.onLinux && (c.hasWindows || slices.ContainsFunc(h.variants, (*variant).looksLikeWindows))
	read := map[textKey]bool{}
	for _, v := range h.variants {
		c.add(v.findings, v.called)
		var written script.Provided
		for _, config := range v.Configs {
			c.checkOrder(config)
			if !windows && (v.hasSets() || config.Name == initmeta.DefaultConfig) {
				c.add(config.Findings, v.reached[config] != maybe)
				c.checkRPMs(config)
				c.checkTexts(h, v, config, read, &written)
			}
		}
		if !windows {
			c.checkHooks(h, v)
		}
	}
	c.checkTriggers(h)
	c.checkUnlisted(h)
	c.Findings = append(c.Findings[:start], rule.Without(worstOfEach(c.Findings[start:]), h.allowed)...)
}

// add makes warnings of the errors, unless the boot is sure to meet them.
func (c *checker) add(findings diag.Findings, sure bool) {
	for _, f := range findings {
		if !sure && f.Severity == diag.Error {
			f.Severity = diag.Warning
		}
		c.Findings = append(c.Findings, f)
	}
}

// worstOfEach gives once what several cases have found.
func worstOfEach(findings diag.Findings) (once diag.Findings) {
	index := map[diag.Finding]int{}
	for _, f := range findings {
		key := diag.Finding{Rule: f.Rule, Position: f.Position, Message: f.Message}
		if i, seen := index[key]; !seen {
			index[key], once = len(once), append(once, f)
		} else if f.Severity == diag.Error {
			once[i] = f
		}
	}
	return once
}

func (v *variant) hasSets() bool { return len(v.ConfigSets) != 1 || v.ConfigSets[0].Node != nil }

func (v *variant) looksLikeWindows() bool {
	for node := range v.Root.Get(initmeta.InitKey).All() {
		for _, pair := range node.Pairs {
			key := pair.Key.Text
			if key == "msi" || key == "windows" || strings.Index(key, `:\`) == 1 || strings.Index(key, ":/") == 1 {
				return true
			}
		}
	}
	return false
}

// hint asks about the nearest known name, and is otherwise plain.
func (c *checker) hint(typed string, known func() []string, plain string) string {
	if c.suggestions++; c.suggestions <= maxSuggestions && len(typed) < 200 {
		if meant := wording.Closest(typed, known()); meant != "" {
			return "did you mean " + meant + "?"
		}
	}
	return plain
}
