// Package userdata answers the questions about a part that several of its readers have.
package userdata

import (
	"bytes"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// IsPlan reports whether the part is the boothook that carries a plan.
func IsPlan(part mime.Part) bool { return part.Type == mime.TypeBoothook && plan.IsBoothook(part.Body) }

// IsInclude reports whether the part lists URLs to fetch.
func IsInclude(part mime.Part) bool {
	return part.Type == mime.TypeInclude || part.Type == mime.TypeIncludeOnce
}

// AsksForNothing reports whether dropping the part loses nothing.
func AsksForNothing(part mime.Part) bool { return !IsInclude(part) && OnlyComments(part.Body) }

// OnlyComments does not count a #! line with arguments, which can be a whole program.
func OnlyComments(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' || bytes.HasPrefix(line, []byte("#!")) && bytes.ContainsAny(line, " \r") {
			return false
		}
	}
	return true
}

// Within locates places in a part's body, given how to locate them in the whole.
func Within(part mime.Part, locate yamlx.Locator) yamlx.Locator {
	return func(line, column int) diag.Position {
		if part.Encoded {
			return locate(part.Line, 0)
		}
		return locate(part.Line+line-1, column)
	}
}
