package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/reportstore"
)

// printStatusJSON prints what printJSON would. A fleet's reports go out a few at a time,
// since encoding them at once takes several times their size.
func printStatusJSON(out io.Writer, shown any) error {
	const batchSize = 100
	overview, ok := shown.(reportstore.Overview)
	if !ok || len(overview.Reports) <= batchSize {
		return printJSON(out, shown)
	}
	reports := overview.Reports
	overview.Reports = reports[:0]
	var frame strings.Builder
	if err := printJSON(&frame, overview); err != nil {
		return err
	}
	// No string in JSON holds a line break, so this can only be the key.
	const opening = "\n  \"reports\": ["
	before, after, _ := strings.Cut(frame.String(), opening)
	lead := before + opening
	for batch := range slices.Chunk(reports, batchSize) {
		var list strings.Builder
		if err := printJSON(&list, batch); err != nil {
			return err
		}
		entries := strings.TrimSuffix(strings.TrimPrefix(list.String(), "["), "\n]\n")
		if _, err := io.WriteString(out, lead+strings.ReplaceAll(entries, "\n", "\n  ")); err != nil {
			return err
		}
		lead = ","
	}
	_, err := io.WriteString(out, "\n  "+after)
	return err
}
