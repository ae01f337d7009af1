package mime

import (
	"bytes"
	"slices"

	"github.com/liftoff/liftoff/internal/format/partenc"
)

const typeGzip = "application/x-gzip"

// Compress gives a gzip part that means to cloud-init what p does, for an archive
// that cannot be gzipped as a whole. ok is false if there is none: such a part takes
// its type from its first line, loses its merge rule, and must be ASCII, for which a
// script goes into a self-decoding wrapper.
func (p Part) Compress() (compressed Part, ok bool) {
	body := p.Body
	if firstNonASCII(body) >= 0 || bytes.ContainsRune(body, '\r') {
		if body, ok = partenc.Wrap(body); !ok {
			return Part{}, false
		}
	}
	if p.Type == TypeBoothook {
		body = slices.Concat([]byte(boothookMarker+"\n"), body)
	}
	if markerType(body) != p.Type || p.MergeType != "" || p.LaunchIndex != "" {
		return Part{}, false
	}
	return Part{Type: typeGzip, Name: p.Name, Body: Gzip(body)}, true
}
