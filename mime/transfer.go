package mime

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"github.com/liftoff/liftoff/internal/format/partenc"
)

// decodeQuotedPrintable keeps what it cannot decode, and trailing spaces, as Python does.
func decodeQuotedPrintable(text []byte) []byte {
	decoded := make([]byte, 0, len(text))
	for {
		literal, rest, escaped := bytes.Cut(text, []byte("="))
		decoded = append(decoded, literal...)
		if !escaped || len(rest) == 0 {
			return decoded
		}
		octet, err := hex.AppendDecode(nil, rest[:min(2, len(rest))])
		switch {
		case rest[0] == '\n' || rest[0] == '\r':
			_, text, _ = bytes.Cut(rest, []byte("\n"))
		case err == nil:
			decoded, text = append(decoded, octet...), rest[2:]
		default:
			decoded, text = append(decoded, '='), bytes.TrimPrefix(rest, []byte("="))
		}
	}
}

// decodeBase64 forgives white space and missing padding.
func decodeBase64(text []byte) ([]byte, error) {
	compact := make([]byte, 0, len(text))
	for field := range bytes.FieldsSeq(text) {
		compact = append(compact, field...)
	}
	return base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(compact, "="))
}

// gunzip draws on one budget for the whole document, and sets r.err when that runs out.
func (r *reader) gunzip(data []byte) ([]byte, error) {
	plain, err := partenc.Gunzip(data, int64(MaxInput-r.expanded+1))
	if r.expanded += len(plain); r.expanded > MaxInput {
		r.err = errExpands()
		return nil, r.err
	}
	return plain, err
}

func errExpands() error { return fmt.Errorf("the user data expands to more than %d MiB", MaxInput>>20) }
