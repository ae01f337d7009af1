package diff

import (
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wording"
)

const bold, red, green, yellow, cyan = "1", "31", "32", "33", "36"

var (
	headings = map[Section]string{
		Envelope: "Faults", Parts: "Parts", RunOrder: "Run order", CloudConfig: "Merged cloud-config", NodeConfig: "NodeConfig",
		Settings: "Bottlerocket settings", Plan: "Plan", Metadata: "Metadata",
	}
	signs       = map[Action]string{Added: "+", Removed: "-", Changed: "~", Reordered: "~"}
	signColours = map[string]string{"+": green, "-": red, "~": yellow, "@": cyan}
)

// Text is the change set for people.
func (r Result) Text(colour bool) string {
	if r.Outcome == Identical {
		return "No change: the user data is the same, byte for byte.\n"
	}
	paint := painter(colour)
	var out strings.Builder
	fmt.Fprintf(&out, "%s%s\n\n%s\n", r.changesText(paint), r.summary(), paint(bold, "Effect"))
	for _, effect := range r.Effects {
		fmt.Fprintf(&out, "  %-21s %s.\n  %-21s %s\n", effect.Name, effect.Summary, "", effect.Detail)
	}
	return out.String()
}

func painter(colour bool) func(code, s string) string {
	return func(code, s string) string { return printable.Paint(colour, code, s) }
}

func (r Result) changesText(paint func(code, s string) string) string {
	var out strings.Builder
	for i, change := range r.Changes {
		if i == 0 || change.Section != r.Changes[i-1].Section {
			fmt.Fprintln(&out, paint(bold, headings[change.Section]))
		}
		sign := signs[change.Action]
		fmt.Fprintf(&out, "  %s%s\n", paint(signColours[sign], sign+" "+change.Path), change.values())
		for _, note := range change.Notes {
			fmt.Fprintf(&out, "      %s\n", note)
		}
		for _, line := range change.Diff {
			fmt.Fprintf(&out, "      %s\n", paint(signColours[line[:1]], line))
		}
		if i+1 == len(r.Changes) || change.Section != r.Changes[i+1].Section {
			out.WriteString("\n")
		}
	}
	return out.String()
}

func (c Change) values() string {
	switch {
	case c.Action == Reordered:
		return fmt.Sprintf(": reordered\n      was %s\n      now %s", c.Old, c.New)
	case c.Old != "" && c.Old == c.New:
		return ": " + c.New + " (what differs is not shown)"
	case c.Old != "" && c.New != "":
		return ": " + c.Old + " -> " + c.New
	case c.Old+c.New != "":
		return ": " + c.Old + c.New
	}
	return ""
}

func (r Result) summary() string {
	size := fmt.Sprintf("%d -> %d bytes", r.OldBytes, r.NewBytes)
	switch {
	case r.Outcome == BytesOnly:
		return "Only the bytes differ (" + size + "): a new instance boots the same, but AWS sees an update."
	case r.Omitted > 0:
		return fmt.Sprintf("%s, of which %d are not shown (%s).", wording.Count(len(r.Changes)+r.Omitted, "change"), r.Omitted, size)
	}
	return fmt.Sprintf("%s (%s).", wording.Count(len(r.Changes), "change"), size)
}
