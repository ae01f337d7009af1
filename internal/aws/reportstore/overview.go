package reportstore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/report"
)

// Overview is the verdict on all the reports in a store. Its JSON is public.
type Overview struct {
	Verdict report.Verdict `json:"verdict"`
	Cause   string         `json:"cause"`
	// Groups has the failures first, and the largest first among those.
	Groups  []Group  `json:"groups"`
	Reports []Stored `json:"reports"`
	// Hooks has no bearing on the verdict.
	Hooks []StoredHooks `json:"hooks,omitempty"`
	Notes []string      `json:"notes,omitempty"`

	Awaited
}

// Group is the instances that ended in the same way, in the words of the first.
type Group struct {
	Verdict   report.Verdict `json:"verdict"`
	Cause     string         `json:"cause"`
	Rule      string         `json:"rule,omitempty"`
	Count     int            `json:"count"`
	Instances []string       `json:"instance_ids"`
	LogTail   []string       `json:"log_tail,omitempty"`
	// LogTailOf is the first instance whose output was kept.
	LogTailOf string `json:"log_tail_of,omitempty"`
	Origin    Shared `json:"origin,omitempty"`
	Elapsed   Spread `json:"elapsed_seconds,omitzero"`

	Period
}

// Summarize is FAILURE if any report is, and SUCCESS once all are, there are at least as many
// as expected and no instance is awaited. Instances that differ in a field of by are not folded together.
func Summarize(contents Contents, expected int, by ...Field) Overview {
	o := Overview{
		Verdict: report.Pending, Groups: fold(contents.Reports, by...), Reports: contents.Reports,
		Hooks: contents.Hooks, Notes: contents.Notes, Awaited: contents.Awaited,
	}
	if o.Reports == nil {
		o.Reports = []Stored{}
	}
	total := len(o.Reports)
	switch {
	case total > 0 && o.Groups[0].Verdict != report.Success:
		o.Verdict, o.Cause = o.Groups[0].Verdict, o.Groups[0].Cause
	case o.cause() != "":
		o.Cause = o.cause()
	case total == 0 && contents.Others > 0:
		o.Cause = "there is no report that matches yet"
	case total == 0:
		o.Cause = "there is no report yet"
	case total < expected:
		o.Cause = fmt.Sprintf("%d of %d instances have reported", total, expected)
	case total == 1:
		o.Verdict, o.Cause = report.Success, o.Groups[0].Cause
	default:
		o.Verdict, o.Cause = report.Success, fmt.Sprintf("all %d instances succeeded", total)
	}
	return o
}

// likeness is equal for boots that ended in the same way.
type likeness struct {
	verdict             report.Verdict
	rule, cause, origin string
}

func likenessOf(r report.Report) likeness {
	if r.Verdict == report.Success {
		return likeness{verdict: r.Verdict}
	}
	return likeness{verdict: r.Verdict, rule: r.Rule, cause: particulars().ReplaceAllString(r.Cause, "*")}
}

func fold(reports []Stored, by ...Field) []Group {
	groups, index, elapsed := []Group{}, map[likeness]int{}, map[int][]report.Seconds{}
	for _, r := range reports {
		key, shared := likenessOf(r.Report), sharedBy(by, r.Origin)
		key.origin = shared.key()
		i, seen := index[key]
		if !seen {
			i, index[key] = len(groups), len(groups)
			groups = append(groups, Group{Verdict: r.Verdict, Cause: r.Cause, Rule: r.Rule, Origin: shared})
		}
		group := &groups[i]
		group.Count++
		group.Instances = append(group.Instances, r.Instance)
		group.include(r.StoredAt)
		if group.LogTail == nil && len(r.LogTail) > 0 {
			group.LogTail, group.LogTailOf = r.LogTail, r.Instance
		}
		// A boothook that fails has not timed the boot.
		if r.Elapsed > 0 {
			elapsed[i] = append(elapsed[i], r.Elapsed)
		}
	}
	for i := range groups {
		groups[i].Elapsed = spreadOf(elapsed[i])
	}
	rank := map[report.Verdict]int{report.Failure: 0, report.Pending: 1, report.Success: 2}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Or(rank[a.Verdict]-rank[b.Verdict], b.Count-a.Count) })
	return groups
}

// Text shows one instance in full, and several by cause.
func (o Overview) Text() string { return o.bootsText() + o.text() + hooksText(o.Hooks) }

func (o Overview) bootsText() string {
	var out strings.Builder
	line := func(format string, args ...any) {
		out.WriteString(printable.Line(strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", "    ")) + "\n")
	}
	if len(o.Reports) == 1 && o.Reports[0].Verdict == o.Verdict {
		out.WriteString(o.Reports[0].Text())
		if at := o.Reports[0].StoredAt; !at.IsZero() {
			out.WriteString("\nReported at " + at.Format(time.RFC3339) + "\n")
		}
		return out.String()
	}
	line("%s  %s", o.Verdict, o.headline())
	for _, group := range o.Groups {
		line("")
		line("%s on %s%s: %s", group.Verdict, wording.Count(group.Count, "instance"), group.Origin.label(), someOf(group.Instances))
		for _, text := range group.details() {
			line("  %s", text)
		}
	}
	return out.String()
}

func (g Group) details() []string {
	times := slices.Concat(g.lines(), g.Elapsed.lines())
	if g.Verdict == report.Success {
		return times
	}
	lines := append([]string{strings.TrimSuffix(g.Cause+" ["+g.Rule+"]", " []")}, times...)
	if len(g.LogTail) > 0 {
		lines = append(lines, "Last output of "+g.LogTailOf)
	}
	for _, text := range g.LogTail {
		lines = append(lines, "  "+text)
	}
	return lines
}

func (o Overview) headline() string {
	if o.Verdict != report.Failure {
		return o.Cause
	}
	failed := 0
	for _, group := range o.Groups {
		if group.Verdict == report.Failure {
			failed += group.Count
		}
	}
	return fmt.Sprintf("%d of %d instances failed", failed, len(o.Reports))
}

func someOf(instances []string) string {
	const shown = 10
	if len(instances) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(instances[:shown], " "), len(instances)-shown)
	}
	return strings.Join(instances, " ")
}
