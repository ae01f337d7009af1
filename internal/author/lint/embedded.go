package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Subject is the resource that a finding is about, in a file that may have many.
type Subject struct {
	// Name is an address, an object's name or a construct's path.
	Name string
	// Apart says that the file does not show the user data line by line, or must not. An excerpt
	// then comes from Lines, if there are any, at Line and Column.
	Apart        bool
	Lines        []string
	Line, Column int
}

// Subjects has the subject of each finding that has one.
type Subjects map[diag.Finding]Subject

// Embedded checks user data that was found inside another file, and adds to subjects.
// The launch is for user data of whose launch the file says nothing.
func Embedded(u embedded.UserData, objects assets.Source, launch nodeconfig.Launch, standalone bool, subjects Subjects) diag.Findings {
	subject := Subject{Name: u.Name, Apart: u.Locate == nil || u.Sensitive}
	switch {
	case u.Absent:
		return nil
	case u.Unknown != "":
		note := rule.NotEvaluated.At(u.At, "lint the file that it is made from, or its value once that is known", "%s: the user data is not checked, since it is %s", u.Name, u.Unknown)
		subjects[note] = subject
		return diag.Findings{note}
	case u.Launch.Target != "":
		launch = u.Launch
	}
	locate := yamlx.InFile(evaluated)
	findings := UserDataOn(u.Data, objects, locate, launch, machine.Facts{
		Distribution: cmp.Or(machine.OfParameter(u.Image), machine.OfFamily(u.Image), machine.OfFamily(u.Family)),
		Tokens:       machine.OfHTTPTokens(string(u.Tokens)),
	})
	if standalone {
		findings = append(findings, Standalone(u.Data, locate)...)
	}
	if findings = Sort(findings); len(findings) > 0 && subject.Apart && !u.Sensitive {
		if text := textfile.Decode(userdata.Unwrap(u.Data).Text); utf8.Valid(text) {
			subject.Lines = strings.Split(string(text), "\n")
		}
	}
	for i, f := range findings {
		subject.Line, subject.Column = f.Line, f.Column
		findings[i] = inHolder(f, u)
		subjects[findings[i]] = subject
	}
	return findings
}

// inHolder moves a finding from the user data's own lines to the file around it.
func inHolder(f diag.Finding, u embedded.UserData) diag.Finding {
	if u.Sensitive {
		f.Message, f.Hint = withoutQuotations(f), "the value is sensitive, so nothing of it is shown; lint the file that it is made from to see more"
	}
	name, cited := u.Name, u.Locate
	if u.Locate == nil {
		name, cited = fmt.Sprintf("%s, line %d", u.Name, max(f.Line, 1)), yamlx.InFile("user data")
	}
	f.Position, f.Message, f.Hint = u.Position(f.Line, f.Column), name+": "+citeTemplate(f.Message, cited), citeTemplate(f.Hint, cited)
	return f
}

// withoutQuotations is the manual's first sentence about the rule, since any message may quote the user data.
func withoutQuotations(f diag.Finding) string {
	rules := rule.Desk()
	i := slices.IndexFunc(rules, func(r rule.Rule) bool { return r.ID == f.Rule })
	if i < 0 {
		return f.Rule
	}
	sentence, _, _ := strings.Cut(rules[i].Doc, ". ")
	return strings.TrimSuffix(sentence, ".")
}
