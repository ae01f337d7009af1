package build

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/mime"
)

const maxStem = 64

// numberedParts names scripts 01-name, 02-name, …, since cloud-init runs them in
// name order and a digit sorts before "runcmd". Boothooks count on their own.
func (b *builder) numberedParts() []mime.Part {
	width := max(2, len(strconv.Itoa(len(b.pieces))))
	var scripts, boothooks int
	parts := make([]mime.Part, len(b.pieces))
	for i, p := range b.pieces {
		stem := shortName(p.stem)
		switch {
		case p.RenderedType() == mime.TypeBoothook:
			boothooks++
			p.Name = fmt.Sprintf("%0*d-%s", width, boothooks, stem)
		// What a template yields may show only once it is rendered.
		case p.isScript() || p.RenderedType() == "":
			scripts++
			p.Name = fmt.Sprintf("%0*d-%s", width, scripts, stem)
		default:
			p.Name = mime.CleanName(p.DeclaredName)
		}
		parts[i] = p.Part
	}
	return parts
}

// shortName is safe as a file's name and as a word of shell.
func shortName(stem string) string {
	stem = cmp.Or(mime.CleanName(stem), "part")
	return stem[:min(len(stem), maxStem)]
}

// withoutNumber undoes the numbering, so that building built user data changes nothing.
func withoutNumber(name string) string {
	number, stem, _ := strings.Cut(name, "-")
	if stem != "" && len(number) >= 2 && strings.Trim(number, "0123456789") == "" {
		return stem
	}
	return name
}
