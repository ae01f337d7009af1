package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

const (
	downloadHint = "keep large content out of user data: with --assets s3://BUCKET/PREFIX, or the spec's key assets, its scripts, files and steps travel in S3"
)

// share is one input's content, under the name that its author knows.
type share struct {
	name string
	part mime.Part
}

func fileShare(name string, content []byte) share { return share{name, mime.Part{Body: content}} }

// fitter writes user data that its consumer has room for, or says what takes the room.
type fitter struct {
	*reporter
	marks                         *marks
	shares                        []share
	target                        string
	room                          int
	rewritten, toml, hasStepFiles bool
	// filledSize takes the size of user data that holds marks.
	filledSize *int
}

func (b *builder) fitter() fitter {
	return fitter{
		reporter: b.reporter, marks: b.marks, shares: b.shares, filledSize: &b.outcome.FilledSize,
		target: b.launch.Target, room: mime.MaxSize - b.launch.Reserve(), rewritten: b.isRewritten(), toml: b.spec.EKS.IsBottlerocket(),
		hasStepFiles: slices.ContainsFunc(b.spec.Steps, func(s spec.Step) bool { return s.File != "" }),
	}
}

// fit writes the archive, and compresses it only if EC2 would not take it otherwise.
func (f fitter) fit(parts []mime.Part) []byte {
	if slices.ContainsFunc(parts, func(p mime.Part) bool { return f.marks.areIn(p.Body) }) {
		return f.fitDeferred(parts)
	}
	return f.compressToFit(f.write(parts))
}

// write reports why, if it returns nil.
func (f fitter) write(parts []mime.Part) []byte {
	archive, err := mime.Write(parts)
	switch {
	case err != nil:
		f.fail(rule.UnwritablePart, f.home, "check the part's type and headers", "%v", err)
		return nil
	case len(parts) > mime.MaxParts || len(archive) > mime.MaxInput:
		// The agent could not read it back.
		f.fail(rule.InputLimit, f.home, downloadHint, "the user data has more than %d parts or %d MiB", mime.MaxParts, mime.MaxInput>>20)
		return nil
	}
	return archive
}

func (f fitter) compressToFit(text []byte) []byte {
	switch room := f.room; {
	case f.marks.areIn(text):
		return f.checkDeferred(text)
	case len(text) <= room:
		return text
	case f.rewritten:
		f.fail(rule.TooLarge, f.home, downloadHint, "the user data is %d bytes, %d more than the %d that %s leaves room for, and it takes no gzip; largest: %s",
			len(text), len(text)-room, room, f.target, largest(f.shares, func(p mime.Part) int { return len(p.Body) }))
		return nil
	}
	compressed := mime.Gzip(text)
	if len(compressed) > mime.MaxSize {
		f.fail(rule.TooLarge, f.home, downloadHint, "the user data is %d bytes after gzip, %d more than the %d that EC2 takes; largest after gzip: %s",
			len(compressed), len(compressed)-mime.MaxSize, mime.MaxSize, largest(f.shares, userdata.CompressedSize))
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
