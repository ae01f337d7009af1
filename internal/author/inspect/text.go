package inspect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const (
	pageWidth = 80
	maxName   = 28

	bold, red, green, faint = "1", "31", "32", "2"
)

// Text is the report for a terminal of 80 columns. Only users' own lines run longer.
func (r Report) Text(colour bool) (string, error) {
	p := &page{colour: colour}
	p.order(r)
	p.losses(r)
	if r.Config != "" {
		p.block("Merged cloud-config", strings.TrimPrefix(r.Config, "#cloud-config\n"))
	}
	if r.NodeConfig != "" {
		p.block("Merged NodeConfig", r.NodeConfig)
	}
	if r.Settings != "" {
		p.block("Bottlerocket settings", r.Settings)
	}
	if r.Plan != nil {
		pairs := planPairs(*r.Plan, func(step plan.Step) yamlx.Pair {
			return pair("file", text("("+wording.Count(len(step.Script), "byte")+")"))
		})
		pairs = append(pairs, filePairs(r.Plan.Files, func(file plan.File) *yamlx.Node { return text("(" + wording.Count(len(file.Content), "byte") + ")") })...)
		written, err := yamlx.Write(mapping(pairs...))
		if err != nil {
			return "", err
		}
		p.block("Plan", string(written))
	}
	p.size(r)
	return p.String(), nil
}

type page struct {
	strings.Builder
	colour bool
}

func (p *page) paint(style, text string) string {
	return printable.Paint(p.colour && text != "", style, text)
}

func (p *page) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

func (p *page) heading(title string) {
	if p.Len() > 0 {
		p.line("")
	}
	p.line("%s", p.paint(bold, title))
}

func (p *page) block(title, body string) {
	p.heading(title)
	for line := range strings.Lines(printable.Text(body)) {
		p.line("  %s", strings.TrimSuffix(line, "\n"))
	}
}

// wrapped continues lead with prose, whose later lines are indented as far.
func (p *page) wrapped(lead, prose string) {
	indent := width(lead)
	line, used := lead, indent
	for word := range strings.FieldsSeq(printable.Line(prose)) {
		if used > indent && used+width(word) > pageWidth {
			p.line("%s", line)
			line, used = strings.Repeat(" ", indent), indent
		}
		line, used = line+word+" ", used+width(word)+1
	}
	p.line("%s", line)
}

func (p *page) order(r Report) {
	p.heading("Run order")
	if len(r.Order) == 0 {
		p.line("  nothing runs")
	}
	names, kinds := 0, 0
	for _, action := range r.Order {
		names, kinds = max(names, width(shortened(action.Name))), max(kinds, len(action.Kind))
	}
	for i, action := range r.Order {
		if i > 0 && r.Order[i-1].Stage == action.Stage {
			action.Stage = ""
		}
		lead := fmt.Sprintf("  %-7s  %-*s  %-*s  ", action.Stage, names, shortened(action.Name), kinds, action.Kind)
		if slices.ContainsFunc(strings.Fields(action.Detail), func(word string) bool { return width(lead+word) > pageWidth }) {
			// A URL cannot be broken, so it gets the width of the page.
			p.line("%s", lead)
			lead = strings.Repeat(" ", len("  network    "))
		}
		p.wrapped(lead, action.Detail)
	}
}

// losses shows the dropped parts, and each other finding that is more than a note.
func (p *page) losses(r Report) {
	dropped := slices.DeleteFunc(slices.Clone(r.Parts), func(part Part) bool { return !part.Dropped })
	names, told := 0, map[string]bool{}
	for _, part := range dropped {
		names, told[part.Reason] = max(names, width(shortened(part.label()))), true
	}
	for i, part := range dropped {
		if i == 0 {
			p.heading("Dropped")
		}
		p.wrapped(fmt.Sprintf("  %-*s  ", names, shortened(part.label())), part.Reason)
	}
	problems := slices.DeleteFunc(slices.Clone(r.Findings), func(f diag.Finding) bool { return f.Severity == diag.Note || told[f.Message] })
	for i, finding := range problems {
		if i == 0 {
			p.heading("Problems")
		}
		p.wrapped(fmt.Sprintf("  line %-4d ", finding.Line), finding.Message)
	}
}

func (p *page) size(r Report) {
	p.heading("Size")
	size, style := r.Size, green
	summary := fmt.Sprintf("%s of %s bytes", thousands(size.Bytes), thousands(size.Limit))
	if size.Gzip {
		summary += " after gzip"
	}
	if size.Reserved > 0 {
		summary += fmt.Sprintf(", %s held back for the platform", thousands(size.Reserved))
	}
	if free := size.Limit - size.Reserved - size.Bytes; free >= 0 {
		summary += fmt.Sprintf(", %s free", thousands(free))
	} else {
		summary, style = summary+fmt.Sprintf(", %s too many for EC2", thousands(-free)), red
	}
	p.line("  %s", summary)
	if size.InTemplate > 0 {
		p.line("  up to %s bytes in a template, once CloudFormation has filled the refs", thousands(size.InTemplate))
	}

	rows := append(slices.Clone(r.Parts), Part{Name: "(envelope)", Share: size.Envelope}, Part{Name: "total", Share: size.Bytes})
	names := 0
	for _, row := range rows {
		names = max(names, width(shortened(row.label())))
	}
	const figures = len("  " + "  1,234,567  100%  ")
	cells := min(pageWidth-figures-names-2, 40)
	for i, row := range rows {
		filled := min((row.Share*cells+size.Limit-1)/size.Limit, cells)
		bar := p.paint(style, strings.Repeat("█", filled))
		if i == len(rows)-1 {
			bar += p.paint(faint, strings.Repeat("░", cells-filled))
		} else if i == len(r.Parts) && row.Share == 0 {
			continue
		}
		p.line("  %-*s  %9s  %3d%%  %s", names, shortened(row.label()), thousands(row.Share), (100*row.Share+size.Limit/2)/size.Limit, bar)
	}
	if len(r.UnfilledRefs) > 0 {
		p.wrapped("  ", "Approximate, since --set does not fill "+list(slices.Clone(r.UnfilledRefs))+".")
	}
}

func width(text string) int { return utf8.RuneCountInString(text) }

func shortened(name string) string {
	runes := []rune(printable.Line(name))
	if len(runes) > maxName {
		runes = append(runes[:maxName-1], '…')
	}
	return string(runes)
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
