// Package partenc knows how one part of user data is encoded: its MIME text, its gzip,
// which is reproducible, and the wrapper that decodes itself.
package partenc

import (
	"bytes"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"
)

// IsGzip reports whether data starts as gzip does.
func IsGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }

// IsGzipType reports whether cloud-init expands a part of that media type.
func IsGzipType(mediaType string) bool {
	switch mediaType {
	case "application/gzip", "application/gzip-compressed", "application/gzipped", "application/x-compress",
		"application/x-compressed", "application/x-gunzip", "application/x-gzip", "application/x-gzip-compressed":
		return true
	}
	return false
}

// Gzip gives the same bytes on every system and Go version.
func Gzip(data []byte) []byte {
	var compressed bytes.Buffer
	// The level is valid and the buffer cannot fail.
	stream, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	stream.ModTime = time.Unix(0, 0)
	_, _ = stream.Write(data)
	_ = stream.Close()
	return compressed.Bytes()
}

// Gunzip stops without an error after limit bytes. With an error, it gives what it could read.
func Gunzip(data []byte, limit int64) ([]byte, error) {
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(stream, limit))
}
