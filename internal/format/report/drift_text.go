package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/printable"
)

// Text lays the result out for a person. What is in sync is only counted.
func (d Drift) Text() string {
	lines := []string{strings.TrimSuffix(strings.TrimSpace(string(d.Status)+"  "+d.Instance)+": "+d.Counts.String(), ": ")}
	if d.Cause != "" {
		lines = append(lines, "  "+d.Cause)
	}
	var drifted, unchecked []string
	for _, item := range d.Items {
		switch {
		case item.Status.IsDrift():
			drifted = append(drifted, item.Lines()...)
		case item.Status != InSync:
			unchecked = append(unchecked, item.Lines()...)
		}
	}
	if items := slices.Concat(drifted, unchecked); len(items) > 0 {
		lines = append(append(lines, ""), items...)
	}
	if missing := d.Counts.Drifted() + d.Counts.NotChecked - (len(d.Items) - d.count(InSync)); missing > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which liftoff verify shows on the instance", missing))
	}
	if len(d.Notes) > 0 {
		lines = append(lines, "", "Notes")
	}
	for _, note := range d.Notes {
		lines = append(lines, "  "+note)
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(printable.Line(line) + "\n")
	}
	return out.String()
}

// String leaves out each count of zero.
func (c DriftCounts) String() string {
	var parts []string
	add := func(count int, words string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, words))
		}
	}
	add(c.Modified, "modified")
	add(c.Deleted, "deleted")
	add(c.NotChecked, "not checked")
	add(c.InSync, "in sync")
	return strings.Join(parts, ", ")
}

// Lines is the item's headline, and then how it differs. They are not yet safe for a terminal.
func (i DriftItem) Lines() []string {
	lines := []string{fmt.Sprintf("%s  %s %s", i.Status, i.Kind, i.Name)}
	for _, difference := range i.Differences {
		lines = append(lines, "  "+difference.String())
	}
	if i.Detail != "" {
		lines = append(lines, "  "+i.Detail)
	}
	return lines
}

func (d Difference) String() string {
	if d.Expected == "" && d.Actual == "" {
		return d.Property + " differs"
	}
	return fmt.Sprintf("%s: expected %s, actual %s", d.Property, cmp.Or(d.Expected, "none"), cmp.Or(d.Actual, "none"))
}
