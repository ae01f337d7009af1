package mime

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	stdmime "mime"
	"mime/quotedprintable"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
)

// MaxSize is the most user data that EC2 takes, counted after gzip and before base64.
const MaxSize = 16384

// Write gives a flat, pure ASCII archive from which cloud-init gets each body
// back unchanged. The same parts always give the same bytes. A Name must be one
// that [CleanName] leaves alone; scripts run in the order of their names.
func Write(parts []Part) ([]byte, error) {
	if len(parts) == 0 {
		return nil, errors.New("an archive needs at least one part")
	}
	written := make([][]byte, len(parts))
	for i, part := range parts {
		if err := part.checkHeaders(); err != nil {
			return nil, err
		}
		written[i] = part.encode()
	}
	boundary := freeBoundary(bytes.Join(written, nil))
	archive := fmt.Appendf(nil, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n\n", boundary)
	for _, text := range written {
		archive = fmt.Appendf(archive, "--%s\n%s\n", boundary, text)
	}
	return fmt.Appendf(archive, "--%s--\n", boundary), nil
}

// Gzip compresses data to the same bytes on every system and Go version.
func Gzip(data []byte) []byte {
	var compressed bytes.Buffer
	// The level is valid and the buffer cannot fail.
	stream, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	stream.ModTime = time.Unix(0, 0)
	_, _ = stream.Write(data)
	_ = stream.Close()
	return compressed.Bytes()
}

// CompressedSize is about what the part adds to a gzipped archive.
func (p Part) CompressedSize() int { return len(Gzip(p.encode())) }

func (p Part) checkHeaders() error {
	parsed, parameters, err := stdmime.ParseMediaType(p.Type)
	switch {
	case err != nil || parsed != p.Type || len(parameters) > 0 || !strings.Contains(p.Type, "/") || strings.HasPrefix(p.Type, "multipart/"):
		return fmt.Errorf("%q is not the media type of a part", p.Type)
	case p.Name != CleanName(p.Name):
		return fmt.Errorf("cloud-init would change the file name %q", p.Name)
	case strings.ContainsFunc(p.MergeType+p.LaunchIndex, func(r rune) bool { return r < ' ' || r > '~' }):
		return errors.New("a merge rule or launch index must be one line of ASCII")
	}
	return nil
}

func (p Part) encode() []byte {
	encoding, body := transferEncode(p.Body, isGzipType(p.Type))
	text := []byte("Content-Type: " + p.Type)
	if firstNonASCII(p.Body) >= 0 && utf8.Valid(p.Body) {
		text = append(text, `; charset="utf-8"`...)
	}
	for _, h := range []struct{ format, value string }{
		{"\nContent-Transfer-Encoding: %s", encoding},
		{"\nContent-Disposition: attachment; filename=%q", p.Name},
		{"\nMerge-Type: %s", p.MergeType},
		{"\nLaunch-Index: %s", p.LaunchIndex},
	} {
		if h.value != "" {
			text = fmt.Appendf(text, h.format, h.value)
		}
	}
	return slices.Concat(text, []byte("\n\n"), body)
}

// transferEncode leaves plain text readable, and gives anything else whichever
// exact encoding compresses best.
func transferEncode(body []byte, binary bool) (encoding string, encoded []byte) {
	if !bytes.ContainsFunc(body, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		return "", body
	}
	const bytesPerLine = 57
	for chunk := range slices.Chunk(body, bytesPerLine) {
		encoded = append(base64.StdEncoding.AppendEncode(encoded, chunk), '\n')
	}
	// In text mode, quoted-printable cannot tell a CR from a line end.
	if !binary && !bytes.ContainsRune(body, '\r') {
		if quoted := quotedPrintable(body); len(Gzip(quoted)) <= len(Gzip(encoded)) {
			return "quoted-printable", quoted
		}
	}
	return "base64", encoded
}

func quotedPrintable(text []byte) []byte {
	var quoted bytes.Buffer
	stream := quotedprintable.NewWriter(&quoted)
	_, _ = stream.Write(text) // The buffer cannot fail.
	_ = stream.Close()
	return bytes.ReplaceAll(quoted.Bytes(), []byte("\r\n"), []byte("\n"))
}

// freeBoundary falls back on a digest of the content, which the content cannot hold.
func freeBoundary(content []byte) string {
	const usual = "BOUNDARY"
	if !bytes.Contains(content, []byte("--"+usual)) {
		return usual
	}
	digest := sha256.Sum256(content)
	return fmt.Sprintf("%x", digest[:16])
}
