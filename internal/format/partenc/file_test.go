package partenc_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"testing"

	"github.com/liftoff/liftoff/internal/format/partenc"
)

func TestDecodeFileRefuses(t *testing.T) {
	for _, c := range []struct {
		content, encoding string
		want              error
	}{
		{"a", "hex", partenc.ErrEncoding}, {"!", "b64", partenc.ErrBase64}, {"YQ==", "gz+b64", partenc.ErrGzip},
		{string(partenc.Gzip([]byte("five!"))), "gzip", partenc.ErrBudget},
	} {
		if got, err := partenc.DecodeFile([]byte(c.content), c.encoding, new(int64(4))); got != nil || !errors.Is(err, c.want) {
			t.Errorf("%s: got %q and %v, want %v", c.encoding, got, err, c.want)
		}
	}
}

func FuzzDecodeFile(f *testing.F) {
	f.Add([]byte("a = 1\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		spaced := func(data []byte) []byte { return base64.StdEncoding.AppendEncode([]byte(" \n"), data) }
		zipped, budget := partenc.Gzip(text), int64(2*len(text))
		for encoding, content := range map[string][]byte{"": text, " B64": spaced(text), "gz": zipped, "gzip+base64": spaced(zipped)} { //nolint:gocritic // cloud-init trims the name.
			if got, err := partenc.DecodeFile(content, encoding, &budget); err != nil || !bytes.Equal(got, text) {
				t.Errorf("%q: got %q and %v", encoding, got, err)
			}
		}
		if budget != 0 {
			t.Errorf("%d bytes of the budget are left", budget)
		}
	})
}
