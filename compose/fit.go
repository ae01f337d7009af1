package compose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const (
	ruleInputLimit = yamlx.RuleLimit
	downloadHint   = "keep large content out of user data: make a script a step with url and sha256, or bake it into the image"
)

// share is one input's content, under the name that its author knows.
type share struct {
	name string
	part mime.Part
}

func fileShare(name string, content []byte) share { return share{name, mime.Part{Body: content}} }

// fit writes the archive, and compresses it only if EC2 would not take it otherwise.
func (b *builder) fit(parts []mime.Part) []byte {
	if slices.ContainsFunc(parts, func(p mime.Part) bool { return b.marks.areIn(p.Body) }) {
		return b.fitDeferred(parts)
	}
	return b.compressToFit(b.write(parts))
}

// write reports why, if it returns nil.
func (b *builder) write(parts []mime.Part) []byte {
	archive, err := mime.Write(parts)
	switch {
	case err != nil:
		b.fail(ruleUnwritable, b.home, "check the part's type and headers", "%v", err)
		return nil
	case len(parts) > mime.MaxParts || len(archive) > mime.MaxInput:
		// The agent could not read it back.
		b.fail(ruleInputLimit, b.home, downloadHint, "the user data has more than %d parts or %d MiB", mime.MaxParts, mime.MaxInput>>20)
		return nil
	}
	return archive
}

func (b *builder) compressToFit(text []byte) []byte {
	switch room := b.room(); {
	case b.marks.areIn(text):
		return b.checkDeferred(text)
	case len(text) <= room:
		return text
	case b.isRewritten():
		b.fail(ruleTooLarge, b.home, downloadHint, "the user data is %d bytes, %d more than the %d that %s leaves room for, and it takes no gzip; largest: %s",
			len(text), len(text)-room, room, b.launch.Target, largest(b.shares, func(p mime.Part) int { return len(p.Body) }))
		return nil
	}
	compressed := mime.Gzip(text)
	if len(compressed) > mime.MaxSize {
		b.fail(ruleTooLarge, b.home, downloadHint, "the user data is %d bytes after gzip, %d more than the %d that EC2 takes; largest after gzip: %s",
			len(compressed), len(compressed)-mime.MaxSize, mime.MaxSize, largest(b.shares, userdata.CompressedSize))
		return nil
	}
	return compressed
}

// largest gives each large input's part of the budget, and the sum of the rest.
func largest(shares []share, sizeOf func(mime.Part) int) string {
	const shown = 8
	type sized struct {
		name string
		size int
	}
	sizes := make([]sized, len(shares))
	for i, s := range shares {
		sizes[i] = sized{s.name, sizeOf(s.part)}
	}
	slices.SortStableFunc(sizes, func(a, b sized) int { return b.size - a.size })
	if len(sizes) > shown {
		rest := sized{name: fmt.Sprintf("%d others", len(sizes)-shown)}
		for _, s := range sizes[shown:] {
			rest.size += s.size
		}
		sizes = append(sizes[:shown], rest)
	}
	var budget []string
	for _, s := range sizes {
		budget = append(budget, fmt.Sprintf("%s %d (%d%% of the limit)", s.name, s.size, 100*s.size/mime.MaxSize))
	}
	return strings.Join(budget, ", ")
}
