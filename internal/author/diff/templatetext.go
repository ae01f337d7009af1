package diff

import (
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wording"
)

// Text is the change set for people.
func (r TemplateResult) Text(colour bool) string {
	paint := painter(colour)
	var out strings.Builder
	for _, resource := range r.Resources {
		sign := signs[resource.Action]
		fmt.Fprintf(&out, "%s (%s)\n", paint(signColours[sign], sign+" "+resource.LogicalID), resource.Resource)
		for _, c := range resource.Cases {
			if c.When != "" {
				fmt.Fprintf(&out, "  %s\n", paint(bold, "When "+c.When))
			}
			result := Result{Outcome: c.Outcome, OldBytes: c.OldBytes, NewBytes: c.NewBytes, Changes: c.Changes, Omitted: c.Omitted}
			for line := range strings.Lines(result.changesText(paint) + result.summary() + "\n\n") {
				if line != "\n" {
					out.WriteString("  ")
				}
				out.WriteString(line)
			}
		}
		if resource.Action == Changed && len(resource.Cases) == 0 && resource.Effects[0].Update != Fails {
			out.WriteString("  Its user data is written differently, and cannot be evaluated. If the bytes differ:\n")
		}
		fmt.Fprintf(&out, "  %s\n", paint(bold, "Effect"))
		for _, effect := range resource.Effects {
			fmt.Fprintf(&out, "    The %s %s %s.\n", effect.Name, effect.LogicalID, effect.Summary)
			if effect.Detail != "" {
				fmt.Fprintf(&out, "      %s\n", effect.Detail)
			}
		}
		out.WriteString("\n")
	}
	for _, skipped := range r.Skipped {
		fmt.Fprintf(&out, "Not compared: %s\n", skipped)
	}
	refused := 0
	for _, resource := range r.Resources {
		if resource.Effects[0].Update == Fails {
			refused++
		}
	}
	switch {
	case refused > 0 && refused == len(r.Resources):
		out.WriteString("No change to the user data that can be evaluated, but the update would fail.\n")
	case r.Outcome != Identical:
		fmt.Fprintf(&out, "User data differs in %s. Other properties are not compared.\n", wording.Count(len(r.Resources)-refused, "resource"))
	case len(r.Skipped) > 0:
		out.WriteString("No change to the user data that can be evaluated.\n")
	default:
		out.WriteString("No change to any user data. Other properties are not compared.\n")
	}
	return out.String()
}
