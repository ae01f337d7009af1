package partenc

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
)

// The errors of [DecodeFile].
var (
	ErrEncoding = errors.New("unknown encoding")
	ErrBase64   = errors.New("not valid base64")
	ErrGzip     = errors.New("not valid gzip")
	ErrBudget   = errors.New("too large when decompressed")
)

// DecodeFile undoes the encoding of an entry of write_files. What gzip expands to
// comes out of the budget, which the entries share.
func DecodeFile(content []byte, encoding string, budget *int64) (_ []byte, err error) {
	switch encoding = strings.ToLower(strings.TrimSpace(encoding)); encoding {
	case "", "text/plain", "gz", "gzip":
	case "b64", "base64", "gz+b64", "gz+base64", "gzip+b64", "gzip+base64":
		if content, err = base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(content), nil)); err != nil {
			return nil, ErrBase64
		}
	default:
		return nil, ErrEncoding
	}
	if !strings.HasPrefix(encoding, "gz") || len(content) == 0 {
		return content, nil
	}
	content, err = Gunzip(content, *budget+1)
	if *budget -= int64(len(content)); err != nil {
		return nil, ErrGzip
	} else if *budget < 0 {
		return nil, ErrBudget
	}
	return content, nil
}
