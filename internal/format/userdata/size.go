package userdata

import (
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/mime"
)

// Size is the length of the part as [mime.Write] writes it, with its headers.
func Size(part mime.Part) int { return len(written(part)) }

// CompressedSize is about what the part adds to a gzipped archive.
func CompressedSize(part mime.Part) int { return len(mime.Gzip(written(part))) }

func written(part mime.Part) []byte {
	return partenc.Encode(partenc.Part{Type: part.Type, Name: part.Name, MergeType: part.MergeType, LaunchIndex: part.LaunchIndex, Body: part.Body})
}
