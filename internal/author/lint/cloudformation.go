package lint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// CloudFormation checks a template, and each user data in it as UserDataFor and,
// if asked, Standalone do. A managed node group's launch is read from the template.
// What a stub stands for is checked too, if it is among the objects, which may be nil.
func CloudFormation(name string, data []byte, objects assets.Source, launch nodeconfig.Launch, standalone bool) diag.Findings {
	template, findings := cfntemplate.Parse(name, data)
	if template == nil {
		return findings
	}
	template.Assets = objects
	return append(findings, stack.Check(template, func(userData *cfntemplate.UserData, value *cfntemplate.Value, facts machine.Facts) diag.Findings {
		return checkEvaluated(value, objects, launchIn(userData, launch), facts, standalone)
	})...)
}

func launchIn(userData *cfntemplate.UserData, given nodeconfig.Launch) nodeconfig.Launch {
	if given.Target != "" || !slices.ContainsFunc(userData.Launchers, func(r *cfntemplate.Resource) bool { return r.Is(cfntemplate.NodeGroup) }) {
		return given
	}
	return nodeconfig.Launch{Target: nodeconfig.Managed, CustomImage: len(userData.Owner.Images()) > 0}
}

// evaluated names the user data while it is checked. Checks count lines on from a
// place, so they work in the user data's own lines, which are then mapped to the template's.
const evaluated = "liftoffuserdata"

var citedPlace = lazyregexp.New(evaluated + `:(\d+)(?::\d+)?|\bline (\d+)\b`)

func checkEvaluated(value *cfntemplate.Value, objects assets.Source, launch nodeconfig.Launch, facts machine.Facts, standalone bool) diag.Findings {
	locate := yamlx.InFile(evaluated)
	findings := UserDataOn(value.Data, objects, locate, launch, facts)
	if standalone {
		findings = append(findings, Standalone(value.Data, locate)...)
	}
	if value.IsOpen() {
		findings = append(withoutGuesses(value, findings), checkOpenPlan(value.Data, locate, facts)...)
	}
	for i := range findings {
		f := &findings[i]
		if f.Rule == rule.TooLarge.ID && value.KnownBytes() > mime.MaxSize {
			f.Severity = diag.Error // Nothing compresses it on the way.
		}
		f.Position, f.Message, f.Hint = value.Locate(f.Line, f.Column), citeTemplate(f.Message, value.Locate), citeTemplate(f.Hint, value.Locate)
	}
	return findings
}

func citeTemplate(text string, locate yamlx.Locator) string {
	if !strings.Contains(text, "line ") && !strings.Contains(text, evaluated) {
		return text
	}
	return citedPlace().ReplaceAllStringFunc(text, func(cited string) string {
		match := citedPlace().FindStringSubmatch(cited)
		line, _ := strconv.Atoi(match[1] + match[2])
		if match[1] != "" {
			return locate(line, 0).String()
		}
		return "line " + strconv.Itoa(locate(line, 0).Line)
	})
}

// checkOpenPlan stands in for UserDataFor, which takes a placeholder in a plan for damage.
func checkOpenPlan(data []byte, locate yamlx.Locator, facts machine.Facts) diag.Findings {
	document, _ := mime.Read(data)
	i := slices.IndexFunc(document.Parts, userdata.IsPlan)
	if i < 0 {
		return nil
	}
	boothook := document.Parts[i]
	at := userdata.Within(boothook, locate)(plan.Line(boothook.Body), 0)
	p, err := plan.FromBoothook(boothook.Body)
	if err != nil {
		return diag.Findings{rule.InvalidPlan.At(at, "build it again from its spec", "%v", err)}
	}
	c := Checker{Machine: facts}
	c.AddPlan(p)
	for _, step := range p.Steps {
		c.AddStep(step, func(int, int) diag.Position { return at })
	}
	return c.Findings(false)
}
