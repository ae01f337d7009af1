package diff

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wording"
)

// hidden stands for a line or a value that may hold a secret.
const hidden = redact.Mark

// A line is searched well past where it is cut, so that no cut disguises a secret.
const maxShown, maxSearched = 400, 4096

var (
	assignment = lazyregexp.New(`^\s*(?:export |- )?["']?([A-Za-z_][\w.-]{0,40})["']?\s*[:=] ?`)
	publicKey  = lazyregexp.New(`\b((?:ssh|ecdsa)-[\w-]+ AAAA)[\w+/]{20,}([\w+/]{10})`)
	digest     = lazyregexp.New(`^[0-9a-fA-F]{64}$`)
)

func isDigest(s string) bool { return digest().MatchString(s) }

// holdsSecret goes by the names on the way to a value.
func (p place) holdsSecret(section Section) bool {
	switch {
	case p.parent == nil:
		return false
	case section == Plan && p.isItem:
		return false // The name of a step says nothing of its script.
	case section == Plan && strings.HasPrefix(p.String(), "secrets."):
		return false // These only say where a value is kept.
	case p.parent.isItem && slices.Contains([]string{"permissions", "owner", "name", "type"}, p.name):
		return false
	}
	return redact.IsName(p.name) || p.parent.holdsSecret(section)
}

// showLine is as much of a line as may be printed. It errs on the side of hiding.
func showLine(line string) string {
	line = redact.URLs(line[:min(len(line), maxSearched)])
	line = publicKey().ReplaceAllString(line, "$1...$2")
	if !redact.MayShow(line) {
		if found := assignment().FindStringSubmatch(line); found != nil && redact.IsName(found[1]) && redact.MayShow(found[1]) {
			return found[0] + hidden
		}
		return hidden
	}
	return shorten(line)
}

// showName is for keys and file names, which are rarely long enough to need the search.
func showName(name string) string {
	if len(name) < len("AKIA0123456789ABCDEF") && !strings.ContainsAny(name, " :=") {
		return name
	}
	return showLine(name)
}

func shorten(line string) string { return wording.Cut(line, maxShown, "...") }
