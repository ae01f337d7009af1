package diff

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// TemplateResult is the change set for the user data and the Init metadata of two CloudFormation templates,
// or for the user data in a Terraform plan or two manifests.
type TemplateResult struct {
	Outcome   Outcome          `json:"outcome"`
	Resources []ResourceChange `json:"resources"`
	Metadata  []MetadataChange `json:"metadata,omitempty"`
	// Skipped says what could not be evaluated, and so may hide a change.
	Skipped []string `json:"skipped"`
}

// ResourceChange is a resource whose user data is not the same, or whose update AWS refuses.
type ResourceChange struct {
	LogicalID string `json:"logical_id"`
	Resource  string `json:"resource"`
	// Action is Added or Removed if the resource itself is.
	Action Action `json:"action"`
	// Cases is empty then, and where the user data cannot be evaluated.
	Cases   []Case   `json:"cases"`
	Effects []Effect `json:"effects"`
	// Note says why the changes in a plan or a manifest are not shown.
	Note string `json:"note,omitempty"`
}

// Case is the change set under some conditions. Its sizes leave out what is known only at deploy time.
type Case struct {
	When     string   `json:"when,omitempty"`
	Outcome  Outcome  `json:"outcome"`
	OldBytes int      `json:"old_bytes"`
	NewBytes int      `json:"new_bytes"`
	Changes  []Change `json:"changes"`
	Omitted  int      `json:"omitted,omitempty"`
}

type side struct {
	*cfntemplate.Template

	evaluator *cfntemplate.Evaluator
}

// holds reports whether this side has a place for user data under the same logical id.
func (s side) holds(u *cfntemplate.UserData) bool {
	r := s.Resource(u.Owner.ID)
	return r != nil && r.UserData != nil
}

func (s side) read(value *cfntemplate.Value) (UserData, error) {
	u, err := Read(value.Data)
	if err != nil {
		return u, err
	}
	return u.With(s.Assets)
}

type templates struct {
	TemplateResult

	before, after side
	skipped       map[cfntemplate.Gap]bool
}

// CompareTemplates pairs resources by logical id. A reference that values does not
// fill is taken to have the same value on both sides. Its errors are mime's limits.
func CompareTemplates(before, after *cfntemplate.Template, values map[string]string) (TemplateResult, error) {
	// A value is the same on both sides, so a secret one is not needed and must not be shown.
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name, _ string) bool { return before.Parameters[name].NoEcho || after.Parameters[name].NoEcho })
	inputs := cfntemplate.Inputs{Values: values}
	t := templates{TemplateResult{Identical, []ResourceChange{}, nil, []string{}}, side{before, before.Evaluator(inputs)}, side{after, after.Evaluator(inputs)}, map[cfntemplate.Gap]bool{}}
	for _, gap := range slices.Concat(before.Gaps, after.Gaps) {
		t.skip(gap)
	}
	for _, old := range t.before.UserData() {
		if !t.after.holds(old) && old.Node != nil {
			t.add(old, Removed, nil, []Effect{effectOn(old.Owner, Delete, "is deleted", "Its DeletionPolicy may keep it outside the stack.")})
		}
	}
	for _, u := range t.after.UserData() {
		if !t.before.holds(u) {
			if u.Node != nil {
				t.add(u, Added, nil, append([]Effect{effectOn(u.Owner, Create, "is created", "")}, t.launcherEffects(u)...))
			}
			continue
		}
		cases, unseen, err := t.cases(t.before.Resource(u.Owner.ID).UserData, u)
		if err != nil {
			return TemplateResult{}, fmt.Errorf("%s: %w", printable.Line(u.Owner.ID), err)
		}
		if len(cases) > 0 || unseen {
			t.add(u, Changed, cases, append([]Effect{ownEffect(u.Owner)}, t.launcherEffects(u)...))
		}
	}
	t.addRefusals()
	t.addMetadata()
	return t.TemplateResult, nil
}

func (t *templates) skip(gap cfntemplate.Gap) {
	if !t.skipped[gap] {
		t.skipped[gap], t.Skipped = true, append(t.Skipped, gap.At.String()+": "+printable.Line(gap.What))
	}
}

// skipNewDefaults tells of each Default that changes a value, unless the update gives or keeps a value.
func (t *templates) skipNewDefaults(value *cfntemplate.Value, changes string) {
	for _, use := range value.References {
		old, current := t.before.Parameters[use.Name].Default, t.after.Parameters[use.Name].Default
		if old != nil && current != nil && old.Text != current.Text {
			t.skip(cfntemplate.Gap{At: current.At, What: "the new Default of " + use.Name + ", which changes " + changes})
		}
	}
}

func (t *templates) add(u *cfntemplate.UserData, action Action, cases []Case, effects []Effect) {
	t.Resources = append(t.Resources, ResourceChange{printable.Line(u.Owner.ID), u.Owner.Type, action, append([]Case{}, cases...), effects, ""})
	if len(cases) == 0 || slices.ContainsFunc(cases, func(c Case) bool { return c.Outcome == Different }) {
		t.Outcome = Different
	} else if t.Outcome == Identical {
		t.Outcome = BytesOnly
	}
}

// cases compares the two sides in each case that either has, and gives each change set once.
// unseen says that what could not be evaluated is not written the same.
func (t *templates) cases(old, current *cfntemplate.UserData) (cases []Case, unseen bool, err error) {
	var pairs [][2]*cfntemplate.Value
	for _, b := range t.after.evaluator.UserData(current) {
		pairs = append(pairs, [2]*cfntemplate.Value{t.before.evaluator.UserDataIn(old, b.Case), b})
	}
	for _, a := range t.before.evaluator.UserData(old) {
		pairs = append(pairs, [2]*cfntemplate.Value{a, t.after.evaluator.UserDataIn(current, a.Case)})
	}
	compared, shown, everywhere := map[[2]string]bool{}, map[string]bool{}, true
	for _, pair := range pairs {
		a, b := pair[0], pair[1]
		t.skipNewDefaults(b, "user data if the update uses it")
		if a.Gap != nil || b.Gap != nil {
			for _, value := range pair {
				if value.Gap != nil {
					t.skip(*value.Gap)
				}
			}
			unseen = !old.Node.Equal(current.Node)
			continue
		}
		key := [2]string{string(a.Data), string(b.Data)}
		if everywhere = everywhere && key[0] != key[1]; compared[key] || bytes.Equal(a.Data, b.Data) {
			continue
		}
		compared[key] = true
		c, err := t.compare(a, b)
		if err != nil {
			return nil, false, err
		}
		if gist := gistOf(c.Changes); !shown[gist] {
			shown[gist], cases = true, append(cases, c)
		}
	}
	if everywhere && len(cases) == 1 {
		cases[0].When = ""
	}
	return cases, unseen, nil
}

// gistOf is the same for change sets that differ only in the lines around their changes.
func gistOf(changes []Change) string {
	var gist bytes.Buffer
	for _, change := range changes {
		change.Diff = slices.DeleteFunc(slices.Clone(change.Diff), func(line string) bool { return line[0] == ' ' || line[0] == '@' })
		fmt.Fprintf(&gist, "%q", change)
	}
	return gist.String()
}

var variable = lazyregexp.New(`\$\{[\w:.]+\}`)

// escapeLiterals writes a ${Name} that the instance gets as it is the way Fn::Sub does, as
// ${!Name}, wherever it could be taken for one that CloudFormation fills.
func (t *templates) escapeLiterals(text string) string {
	return variable().ReplaceAllStringFunc(text, func(written string) string {
		if name := written[len("${") : len(written)-1]; t.before.Defines(name) || t.after.Defines(name) {
			return "${!" + name + "}"
		}
		return written
	})
}

func (t *templates) compare(a, b *cfntemplate.Value) (Case, error) {
	before, err := t.before.read(a)
	if err != nil {
		return Case{}, err
	}
	after, err := t.after.read(b)
	if err != nil {
		return Case{}, err
	}
	result := Compare(before, after)
	t.restore(result.Changes)
	when := b.Case.String()
	if when == "" {
		when = a.Case.String()
	}
	return Case{printable.Line(when), result.Outcome, a.KnownBytes(), b.KnownBytes(), result.Changes, result.Omitted}, nil
}

// restore writes placeholders as people know them.
func (t *templates) restore(changes []Change) {
	restore := func(text *string) {
		*text = printable.Line(cfntemplate.RestoreBoth(t.escapeLiterals(*text), t.before.evaluator, t.after.evaluator))
	}
	for i := range changes {
		change := &changes[i]
		restore(&change.Path)
		restore(&change.Old)
		restore(&change.New)
		for _, lines := range [][]string{change.Notes, change.Diff} {
			for j := range lines {
				if ref.In(lines[j]) || strings.Contains(lines[j], "${") {
					restore(&lines[j])
				}
			}
		}
	}
}
