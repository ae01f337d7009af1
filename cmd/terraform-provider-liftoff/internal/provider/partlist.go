package provider

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

// hookFile is the input that brings lifecycle_hook in.
const hookFile = "lifecycle_hook"

type partList struct {
	files  []build.File
	byFile map[string]part
	// order has the findings about the order of the scripts.
	order diag.Findings
	// incomplete means that something of a block is unknown.
	incomplete bool
}

func newPartList(blocks []partBlock, diagnostics *tfdiag.Diagnostics) partList {
	if len(blocks) > mime.MaxParts {
		diagnostics.AddError("Too many parts", fmt.Sprintf("User data may have %d at most.", mime.MaxParts))
		return partList{}
	}
	list := partList{byFile: map[string]part{}}
	var parts []part
	for i, block := range blocks {
		unknown := block.Content.IsUnknown() || block.ContentType.IsUnknown() || block.MergeType.IsUnknown()
		if list.incomplete = list.incomplete || unknown || block.Filename.IsUnknown(); unknown {
			continue
		}
		p, err := newPart(i, block)
		if err != nil {
			diagnostics.AddAttributeError(path.Root("part").AtListIndex(i), "Invalid content_type or merge_type",
				detail(err.Error(), "a content_type is a media type such as text/x-shellscript or text/cloud-config"))
		}
		// A block that a condition has left empty is routine.
		if !p.isBlank() {
			parts, list.byFile[p.file.Name] = append(parts, p), p
		}
	}
	if !list.incomplete {
		parts, list.order = inRunOrder(parts)
	}
	for _, p := range parts {
		list.files = append(list.files, build.File(p.file))
	}
	return list
}

func (l partList) build(chosen settings) (outcome, []problem) {
	files := l.files
	if chosen.lifecycleHook != "" {
		hook, findings := hookUserData(chosen.lifecycleHook)
		if findings.HasErrors() {
			findings[0].Message = hide(findings[0].Message, []string{chosen.lifecycleHook})
			return outcome{}, []problem{{findings[0], path.Root(hookFile)}}
		}
		files = append([]build.File{{Name: hookFile, Data: hook}}, files...)
	}
	chosen.Confined = true
	built := build.Files(files, chosen.Options, build.Refuse)
	var problems []problem
	for _, finding := range l.withOrder(built.Findings, chosen) {
		if !l.isOurDoing(finding) {
			problems = append(problems, l.locate(finding))
		}
	}
	if l.incomplete {
		return outcome{}, problems
	}
	o, more := newOutcome(built, chosen)
	return o, append(problems, more...)
}

// withOrder adds the findings about the order of the blocks, and sorts.
func (l partList) withOrder(findings diag.Findings, chosen settings) diag.Findings {
	for _, finding := range l.order {
		if !slices.Contains(chosen.Allow, finding.Rule) {
			findings = append(findings, finding)
		}
	}
	return lint.Sort(findings)
}

// hookUserData has only a plan that names the hook. The composer has no option
// for that, but it carries a plan over.
func hookUserData(name string) ([]byte, diag.Findings) {
	spec := compose.File{Data: []byte("version: 1\nsignal: {lifecycle_hook: {ref: hook}}\n")}
	return compose.Spec(spec, nil, compose.Options{Set: map[string]string{"hook": name}})
}

// isOurDoing tells a finding about how the blocks were handed over, and not about them.
func (l partList) isOurDoing(finding diag.Finding) bool {
	p, inPart := l.byFile[finding.File]
	switch {
	case l.incomplete && (!inPart && finding.Rule != rule.UnknownRule.ID || finding.Rule == rule.MissingCluster.ID):
		return true // A block that was left out may mend it.
	case finding.Severity != diag.Note:
		return false
	}
	unencoded := finding.Rule == mime.RuleNonASCII || finding.Rule == mime.RuleNonASCIIComment
	return finding.File == hookFile || unencoded && p.headerLines > 0
}

var mergeRuleKey = regexp.MustCompile(`merge_(how|type)`)

var positionInPart = regexp.MustCompile(`((part\[\d+\]/[\w.()-]+):|on line )(\d+)`)

// locate counts lines from the start of the content, also where a message names a second place.
func (l partList) locate(finding diag.Finding) problem {
	recount := func(position string) string {
		match := positionInPart.FindStringSubmatch(position)
		line, _ := strconv.Atoi(match[3])
		return match[1] + strconv.Itoa(max(line-l.byFile[cmp.Or(match[2], finding.File)].headerLines, 1))
	}
	finding.Message = positionInPart.ReplaceAllStringFunc(finding.Message, recount)
	finding.Hint = positionInPart.ReplaceAllStringFunc(finding.Hint, recount)

	p, inPart := l.byFile[finding.File]
	if !inPart {
		return newProblem(finding, path.Empty())
	}
	argument, inHeaders := "content", finding.Line <= p.headerLines
	switch {
	case finding.Line == 0 && (finding.Rule == rule.RunOrder.ID || finding.Rule == mime.RuleDuplicateName):
		argument = "filename"
	case finding.Rule == rule.InvalidMergeRule.ID && !mergeRuleKey.Match(p.file.Data):
		argument, inHeaders = "merge_type", true
	case inHeaders && finding.Line > 0:
		argument = "content_type"
	}
	if finding.Line -= p.headerLines; inHeaders {
		finding.Line, finding.Column = 0, 0
	}
	return newProblem(finding, path.Root("part").AtListIndex(p.index).AtName(argument))
}
