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

// DriftOverview is the status of all the drift results in a store. Its JSON is public.
type DriftOverview struct {
	Status report.DriftStatus `json:"drift_status"`
	Cause  string             `json:"cause"`
	// Groups has the drifted first, and the largest first among those.
	Groups  []DriftGroup  `json:"groups"`
	Results []StoredDrift `json:"results"`
	Notes   []string      `json:"notes,omitempty"`

	Awaited
}

// DriftGroup is the instances that differ in the same way, in the words of the first.
type DriftGroup struct {
	Status    report.DriftStatus `json:"drift_status"`
	Cause     string             `json:"cause,omitempty"`
	Count     int                `json:"count"`
	Instances []string           `json:"instance_ids"`
	// Items has only what has drifted.
	Items []report.DriftItem `json:"items,omitempty"`
	// PartlyChecked counts the instances on which some item was not checked.
	PartlyChecked int    `json:"partly_checked,omitempty"`
	Origin        Shared `json:"origin,omitempty"`

	Period

	// drifted counts the items, with those that were too many to store.
	drifted int
}

// SummarizeDrift is Summarize for drift results, where DRIFTED stands for FAILURE and IN_SYNC for SUCCESS.
func SummarizeDrift(contents Contents, expected int, by ...Field) DriftOverview {
	o := DriftOverview{
		Status: report.NotChecked, Groups: foldDrift(contents.Drifts, by...), Results: append([]StoredDrift{}, contents.Drifts...),
		Notes: contents.Notes, Awaited: contents.Awaited,
	}
	with := map[report.DriftStatus]int{}
	for _, result := range o.Results {
		with[result.Status]++
	}
	switch total := len(o.Results); {
	case total == 0 && contents.Others > 0:
		o.Cause = "there is no result that matches yet"
	case total == 0:
		o.Cause = "there is no result yet; liftoff verify --report sends one"
	case with[report.Drifted] > 0:
		o.Status, o.Cause = report.Drifted, fmt.Sprintf("%d of %s drifted", with[report.Drifted], wording.Count(total, "instance"))
	case with[report.NotChecked] > 0:
		o.Cause = fmt.Sprintf("%d of %s could not be checked", with[report.NotChecked], wording.Count(total, "instance"))
	case o.cause() != "":
		o.Cause = o.cause()
	case total < expected:
		o.Cause = fmt.Sprintf("%d of %d instances have reported", total, expected)
	default:
		o.Status, o.Cause = report.InSync, "no drift on "+wording.Count(total, "instance")
	}
	return o
}

func foldDrift(results []StoredDrift, by ...Field) []DriftGroup {
	type likeness struct {
		status               report.DriftStatus
		cause, items, origin string
		drifted              int
	}
	groups, index, general := []DriftGroup{}, map[likeness]int{}, generalizer{}
	for _, r := range results {
		items, shared := r.DriftedItems(), sharedBy(by, r.Origin)
		key := likeness{r.Status, general.text(r.Cause), general.items(items), shared.key(), r.Counts.Drifted()}
		i, seen := index[key]
		if !seen {
			i, index[key] = len(groups), len(groups)
			groups = append(groups, DriftGroup{Status: r.Status, Cause: r.Cause, Items: items, Origin: shared, drifted: max(key.drifted, len(items))})
		}
		groups[i].Count++
		groups[i].include(r.StoredAt)
		groups[i].Instances = append(groups[i].Instances, r.Instance)
		if r.Counts.NotChecked > 0 {
			groups[i].PartlyChecked++
		}
	}
	rank := map[report.DriftStatus]int{report.Drifted: 0, report.NotChecked: 1, report.InSync: 2}
	slices.SortStableFunc(groups, func(a, b DriftGroup) int { return cmp.Or(rank[a.Status]-rank[b.Status], b.Count-a.Count) })
	return groups
}

// Text shows one instance in full, and several by how they differ.
func (o DriftOverview) Text() string { return o.resultsText() + o.text() }

func (o DriftOverview) resultsText() string {
	if len(o.Results) == 1 && o.Results[0].Status == o.Status {
		text := o.Results[0].Text()
		if at := o.Results[0].CheckedAt; !at.IsZero() {
			text += "\nChecked at " + at.UTC().Format(time.RFC3339) + "\n"
		}
		return text
	}
	var out strings.Builder
	out.WriteString(string(o.Status) + "  " + o.Cause + "\n")
	for _, group := range o.Groups {
		title := fmt.Sprintf("%s on %s%s: %s", group.Status, wording.Count(group.Count, "instance"), group.Origin.label(), someOf(group.Instances))
		out.WriteString("\n" + printable.Line(title) + "\n")
		for _, line := range group.details() {
			out.WriteString("  " + printable.Line(line) + "\n")
		}
	}
	return out.String()
}

func (g DriftGroup) details() (lines []string) {
	const mostShown = 10
	if g.Cause != "" {
		lines = append(lines, g.Cause)
	}
	shown := g.Items[:min(len(g.Items), mostShown)]
	for _, item := range shown {
		lines = append(lines, item.Lines()...)
	}
	if more := g.drifted - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more; see --instance %s", more, g.Instances[0]))
	}
	if g.PartlyChecked > 0 && g.Status != report.NotChecked {
		lines = append(lines, "some items were not checked on "+wording.Count(g.PartlyChecked, "instance"))
	}
	return append(lines, g.lines()...)
}
