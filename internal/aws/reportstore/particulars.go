package reportstore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/report"
)

// particulars matches what differs between instances that fail for one reason.
// Other numbers, such as an exit status or a server's port, tell causes apart.
var particulars = lazyregexp.New(`(?i)` + strings.Join([]string{
	`\bi-[0-9a-f]{8,17}\b`,
	`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, // request ids
	`\bip(-\d{1,3}){4}\b`,                           // EC2's host names
	`(` + ipv4 + `|\]):\d+->`,                       // the near end of a socket
	ipv4, ipv6,
	`\b\d{4}[-/]\d\d[-/]\d\dT?`,
	`\d\d?:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?`,
	`\b(\d+(\.\d+)? ?(ns|µs|us|ms|milliseconds?|seconds?|minutes?|s|m|h))+\b`,
}, "|"))

const (
	ipv4 = `\b\d{1,3}(\.\d{1,3}){3}\b`
	ipv6 = `\b([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b|\b([0-9a-f]{1,4}:)+(:[0-9a-f]{1,4})+\b`
)

// digests are ids in hex, such as a container's or a request's, which differ between instances.
var digests = lazyregexp.New(`\b[0-9a-f]{12,}\b`)

// generalizer takes the particulars out of text. It remembers its answers, since a fleet repeats itself.
type generalizer map[string]string

func (g generalizer) text(text string) string {
	general, known := g[text]
	if !known {
		general = particulars().ReplaceAllString(text, "*")
		g[text] = general
	}
	return general
}

// items is equal for lists that differ only in their order, digests and particulars.
func (g generalizer) items(items []report.DriftItem) string {
	keys := make([]string, len(items))
	for i, item := range items {
		words := []string{item.Kind, g.text(item.Name), string(item.Status), g.text(item.Detail)}
		for _, difference := range item.Differences {
			text := digests().ReplaceAllString(difference.String(), "*")
			// A check's result is an error message. Elsewhere, what looks like an address may be a version.
			if difference.Property == "result" {
				text = g.text(text)
			}
			words = append(words, text)
		}
		keys[i] = fmt.Sprintf("%q", words)
	}
	slices.Sort(keys)
	return strings.Join(keys, "")
}
