package lint

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/tftemplate"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// TerraformTemplate checks what templatefile can make of a file. A finding stands only
// if every rendering that has its line has it too, since conditions may exclude each other.
func TerraformTemplate(name string, data []byte, launch nodeconfig.Launch, standalone bool) diag.Findings {
	template, findings := tftemplate.Parse(name, data)
	if template == nil {
		if findings.HasErrors() {
			return findings
		}
		// It is most likely for another tool, whose ${NAME} a shell reads as well.
		return append(findings, checkText(data, yamlx.InFile(name), launch, standalone)...)
	}
	renderings := template.Renderings()
	if renderings == nil {
		return diag.Findings{rule.NotEvaluated.At(diag.Position{File: name, Line: 1}, planHint, "the template has too many branches to check each")}
	}
	var checked []checkedRendering
	for _, r := range renderings {
		// Yielding nothing under some condition is how a part is switched off.
		if len(renderings) == 1 || strings.TrimSpace(string(r.Data)) != "" {
			checked = append(checked, checkRendering(r, launch, standalone))
		}
	}
	restore, reported := template.Restorer(), map[ruleOnLine]bool{}
	for _, c := range checked {
		for _, f := range c.findings {
			if !reported[keyOf(f)] && !slices.ContainsFunc(checked, func(other checkedRendering) bool { return other.refutes(f) }) {
				f.Message, f.Hint = restore(f.Message), restore(f.Hint)
				findings = append(findings, f)
			}
		}
		for key := range c.found {
			reported[key] = true
		}
	}
	return findings
}

const planHint = "lint the plan, from terraform show -json"

func checkText(data []byte, locate yamlx.Locator, launch nodeconfig.Launch, standalone bool) diag.Findings {
	findings := UserDataFor(data, locate, launch)
	if standalone {
		findings = append(findings, Standalone(data, locate)...)
	}
	return findings
}

type ruleOnLine struct {
	rule string
	line int
}

func keyOf(f diag.Finding) ruleOnLine { return ruleOnLine{f.Rule, f.Line} }

type checkedRendering struct {
	*tftemplate.Rendering

	findings diag.Findings
	found    map[ruleOnLine]bool
	// unparsed says that a fault of syntax may have hidden any other.
	unparsed bool
}

func (c checkedRendering) refutes(f diag.Finding) bool {
	return c.Shows(f.Line) && !c.found[keyOf(f)] && (!c.unparsed || isSyntax(f))
}

func checkRendering(r *tftemplate.Rendering, launch nodeconfig.Launch, standalone bool) checkedRendering {
	findings := checkText(r.Data, yamlx.InFile(evaluated), launch, standalone)
	c := checkedRendering{Rendering: r, found: map[ruleOnLine]bool{}, unparsed: slices.ContainsFunc(findings, isSyntax)}
	if text := string(r.Data); ref.In(text) {
		var open openText
		open = newOpenText(r.Data, len(ref.Replace(text, "")), func(line int) bool { return ref.In(open.line(line)) })
		findings = open.sure(findings)
	}
	for _, f := range findings {
		switch f.Rule {
		case rule.NotEvaluated.ID:
			f.Hint = planHint
		case mime.RuleNoMarker:
			if ref.Starts(string(r.Data)) {
				continue
			}
			f.Severity = diag.Warning
			f.Hint += "; a part of a cloudinit_config needs no marker if it has a content_type"
		case rule.TooLarge.ID:
			if f.Severity == diag.Warning {
				f.Hint = "pass it through base64gzip(), or a cloudinit_config with gzip"
			}
		}
		f.Position, f.Message, f.Hint = r.Locate(f.Line, f.Column), citeTemplate(f.Message, r.Locate), citeTemplate(f.Hint, r.Locate)
		c.findings, c.found[keyOf(f)] = append(c.findings, f), true
	}
	return c
}
