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
		if resource.Note != "" {
			fmt.Fprintf(&out, "  %s\n", resource.Note)
		}
		for _, c := range resource.Cases {
			if c.When != "" {
				fmt.Fprintf(&out, "  %s\n", paint(bold, "When "+c.When))
			}
			result := Result{Outcome: c.Outcome, OldBytes: c.OldBytes, NewBytes: c.NewBytes, Changes: c.Changes, Omitted: c.Omitted}
			out.WriteString(indented(result.changesText(paint) + result.summary() + "\n\n"))
		}
		if resource.Action == Changed && len(resource.Cases) == 0 && resource.Note == "" && resource.Effects[0].Update != Fails {
			out.WriteString("  Its user data is written differently, and cannot be evaluated. If the bytes differ:\n")
		}
		out.WriteString(effectsText(resource.Effects, paint))
	}
	for _, change := range r.Metadata {
		out.WriteString(change.text(paint))
	}
	for _, skipped := range r.Skipped {
		fmt.Fprintf(&out, "Not compared: %s\n", skipped)
	}
	return out.String() + r.summary() + "\n"
}

func (c MetadataChange) text(paint func(code, s string) string) string {
	text := fmt.Sprintf("%s (%s)\n", paint(yellow, "~ "+c.LogicalID), c.Resource)
	if c.When != "" {
		text += "  " + paint(bold, "When "+c.When) + "\n"
	}
	text += indented(Result{Changes: c.Changes}.changesText(paint))
	if c.Omitted > 0 {
		text += fmt.Sprintf("  %d more are not shown.\n\n", c.Omitted)
	}
	return text + effectsText(c.Effects, paint)
}

func indented(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString("  ")
		}
		out.WriteString(line)
	}
	return out.String()
}

func effectsText(effects []Effect, paint func(code, s string) string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "  %s\n", paint(bold, "Effect"))
	for _, effect := range effects {
		fmt.Fprintf(&out, "    The %s %s %s.\n", effect.Name, effect.LogicalID, effect.Summary)
		if effect.Detail != "" {
			fmt.Fprintf(&out, "      %s\n", effect.Detail)
		}
	}
	return out.String() + "\n"
}

func (r TemplateResult) summary() string {
	const rest = ". Other properties are not compared."
	changed, withMetadata := 0, map[string]bool{}
	for _, resource := range r.Resources {
		if resource.Effects[0].Update != Fails {
			changed++
		}
	}
	for _, change := range r.Metadata {
		withMetadata[change.LogicalID] = true
	}
	switch {
	case changed == 0 && len(r.Resources) > 0:
		return "No change to the user data that can be evaluated, but the update would fail."
	case changed > 0 && len(withMetadata) > 0:
		return fmt.Sprintf("User data differs in %s, and metadata in %d%s", wording.Count(changed, "resource"), len(withMetadata), rest)
	case changed > 0:
		return "User data differs in " + wording.Count(changed, "resource") + rest
	case len(withMetadata) > 0:
		return "Metadata differs in " + wording.Count(len(withMetadata), "resource") + ", and user data in none" + rest
	case len(r.Skipped) > 0:
		return "No change to the user data that can be evaluated."
	}
	return "No change to any user data" + rest
}
