package build

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// dynamicReference starts text that CloudFormation replaces wherever a template holds it.
const dynamicReference = "{{resolve:"

// fitDeferred writes an archive that holds marks. It compresses as few parts as
// it can, those that gain most first, so that the rest stay readable.
func (f fitter) fitDeferred(archive []mime.Part) []byte {
	f.settleMarks(archive)
	type candidate struct {
		index, gain int
		compressed  mime.Part
	}
	var candidates []candidate
	for i, part := range archive {
		if f.rewritten || f.marks.areIn(part.Body) {
			continue
		}
		switch compressed, ok := part.Compress(); {
		case !ok:
		case bytes.Contains(part.Body, []byte(dynamicReference)):
			archive[i] = compressed
		default:
			candidates = append(candidates, candidate{i, userdata.Size(part) - userdata.Size(compressed), compressed})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.gain, a.gain) })
	excess := f.marks.filledSize(f.writeMarked(archive)) - f.room
	for _, c := range candidates {
		if excess > 0 && c.gain > 0 {
			archive[c.index], excess = c.compressed, excess-c.gain
		}
	}
	if f.findings.HasErrors() {
		return nil
	}
	return f.checkDeferred(f.writeMarked(archive))
}

func (f fitter) settleMarks(archive []mime.Part) {
	random := f.marks.prefix
	f.marks.settle(archive)
	for i, s := range f.shares {
		f.shares[i].part.Body = bytes.ReplaceAll(s.part.Body, []byte(random), []byte(f.marks.prefix))
	}
}

// writeMarked declares the encoding of a part that is all one mark: CloudFormation applies it.
func (f fitter) writeMarked(archive []mime.Part) []byte {
	text := f.write(archive)
	for _, part := range archive {
		if body := "\n\n" + string(part.Body); f.marks.isEncoded(part.Body) {
			text = bytes.Replace(text, []byte(body), []byte("\nContent-Transfer-Encoding: base64"+body), 1)
		}
	}
	return text
}

// checkDeferred gives nil for text that would not reach an instance as it is.
func (f fitter) checkDeferred(text []byte) []byte {
	if bytes.Contains(text, []byte(dynamicReference)) {
		f.fail(rule.UnwritablePart, f.home, "fetch the value under secrets or pass it as a {ref: NAME}; if it is meant as text, split it in two",
			"the user data holds %s…}}, which CloudFormation would take for a dynamic reference", dynamicReference)
		return nil
	}
	size, room := f.marks.filledSize(text), f.room
	if *f.filledSize = size; size <= room {
		return text
	}
	hint := downloadHint
	if !f.rewritten {
		hint += "; or fill the refs with --set, since what holds one is not compressed"
		if f.hasStepFiles {
			hint += ", as a step's file is not, though a part is"
		}
	}
	f.fail(rule.TooLarge, f.home, hint, "the user data may be %d bytes once CloudFormation has filled its refs, %d more than the %d that there is room for; largest: %s",
		size, size-room, room, largest(f.shares, f.deferredSize))
	return nil
}

// deferredSize is about the least that a part can add.
func (f fitter) deferredSize(part mime.Part) int {
	if f.marks.areIn(part.Body) || f.rewritten || f.toml {
		return f.marks.filledSize(part.Body)
	}
	if compressed, ok := part.Compress(); ok {
		return min(userdata.Size(compressed), userdata.Size(part))
	}
	if part.Type == "" { // A file, which the merged config holds.
		return userdata.CompressedSize(part) * 4 / 3
	}
	return userdata.Size(part)
}
