package partenc

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"mime/quotedprintable"
	"slices"
	"unicode"
	"unicode/utf8"
)

// This file writes one part of a MIME archive, for package mime and for
// those that budget an archive's size.

// Part has the fields of a mime.Part that are written.
type Part struct {
	Type, Name, MergeType, LaunchIndex string
	Body                               []byte
}

// Encode gives the headers and the body, in ASCII.
func Encode(p Part) []byte {
	encoding, body := transferEncode(p.Body, IsGzipType(p.Type))
	text := []byte("Content-Type: " + p.Type)
	if bytes.ContainsFunc(p.Body, func(r rune) bool { return r > unicode.MaxASCII }) && utf8.Valid(p.Body) {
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
