package compose

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// dynamicReference starts text that CloudFormation replaces wherever a template holds it.
const dynamicReference = "{{resolve:"

// fitDeferred writes an archive that holds marks. It compresses as few parts as
// it can, those that gain most first, so that the rest stay readable.
func (b *builder) fitDeferred(archive []mime.Part) []byte {
	b.settleMarks(archive)
	type candidate struct {
		index, gain int
		compressed  mime.Part
	}
	var candidates []candidate
	for i, part := range archive {
		if b.isRewritten() || b.marks.areIn(part.Body) {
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
	excess := b.marks.filledSize(b.writeMarked(archive)) - b.room()
	for _, c := range candidates {
		if excess > 0 && c.gain > 0 {
			archive[c.index], excess = c.compressed, excess-c.gain
		}
	}
	if b.findings.HasErrors() {
		return nil
	}
	return b.checkDeferred(b.writeMarked(archive))
}

func (b *builder) settleMarks(archive []mime.Part) {
	random := b.marks.prefix
	b.marks.settle(archive)
	for i, s := range b.shares {
		b.shares[i].part.Body = bytes.ReplaceAll(s.part.Body, []byte(random), []byte(b.marks.prefix))
	}
}

// writeMarked declares the encoding of a part that is all one mark: CloudFormation applies it.
func (b *builder) writeMarked(archive []mime.Part) []byte {
	return bytes.ReplaceAll(b.write(archive), []byte(mime.TypeCloudConfig+"\n\n"+b.marks.prefix),
		[]byte(mime.TypeCloudConfig+"\nContent-Transfer-Encoding: base64\n\n"+b.marks.prefix))
}

// checkDeferred gives nil for text that would not reach an instance as it is.
func (b *builder) checkDeferred(text []byte) []byte {
	if bytes.Contains(text, []byte(dynamicReference)) {
		b.fail(ruleUnwritable, b.home, "fetch the value under secrets or pass it as a {ref: NAME}; if it is meant as text, split it in two",
			"the user data holds %s…}}, which CloudFormation would take for a dynamic reference", dynamicReference)
		return nil
	}
	size, room := b.marks.filledSize(text), b.room()
	if size <= room {
		return text
	}
	hint := downloadHint
	if !b.isRewritten() {
		hint += "; or fill the refs with --set, since what holds one is not compressed"
		if slices.ContainsFunc(b.spec.Steps, func(s specStep) bool { return s.File != "" }) {
			hint += ", as a step's file is not, though a part is"
		}
	}
	b.fail(ruleTooLarge, b.home, hint, "the user data may be %d bytes once CloudFormation has filled its refs, %d more than the %d that there is room for; largest: %s",
		size, size-room, room, largest(b.shares, b.deferredSize))
	return nil
}

// deferredSize is about the least that a part can add.
func (b *builder) deferredSize(part mime.Part) int {
	if b.marks.areIn(part.Body) || b.isRewritten() || b.spec.EKS.IsBottlerocket() {
		return b.marks.filledSize(part.Body)
	}
	if compressed, ok := part.Compress(); ok {
		return min(userdata.Size(compressed), userdata.Size(part))
	}
	if part.Type == "" { // A file, which the merged config holds.
		return userdata.CompressedSize(part) * 4 / 3
	}
	return userdata.Size(part)
}
