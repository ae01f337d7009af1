package mime_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/mime"
)

func TestWrittenScriptsReadBackUnchanged(t *testing.T) {
	fragment := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", "\r\n", "\r", " ", "\t", "=", "=3D", "é", "한글", "--BOUNDARY", "--BOUNDARY--\n", strings.Repeat("x", 73),
	}))
	rapid.Check(t, func(t *rapid.T) {
		var parts []mime.Part
		for i, fragments := range rapid.SliceOfN(rapid.SliceOf(fragment), 1, 3).Draw(t, "bodies") {
			parts = append(parts, mime.Part{Type: mime.TypeScript, Name: fmt.Sprint(i), Body: []byte("#!/bin/sh\n" + strings.Join(fragments, ""))})
		}
		written, err := mime.Write(parts)
		if err != nil || bytes.ContainsFunc(written, func(r rune) bool { return r > '~' || r == '\r' }) {
			t.Fatalf("wrote %q, %v", written, err)
		}
		document, err := mime.Read(mime.Gzip(written))
		if err != nil || len(document.Problems) > 0 || len(document.Parts) != len(parts) {
			t.Fatalf("read %+v, %v", document, err)
		}
		for i, part := range document.Parts {
			if part.Name != parts[i].Name || !bytes.Equal(part.Body, parts[i].Body) {
				t.Fatalf("got %q, want %q", part.Body, parts[i].Body)
			}
		}
	})
}

func TestWriteKeepsTextOutOfHeaders(t *testing.T) {
	for _, part := range []mime.Part{
		{Type: "text/plain\nX: y"},
		{Type: "multipart/mixed"},
		{Type: mime.TypeScript, Name: `a"b`},
		{Type: mime.TypeCloudConfig, MergeType: "dict()\nX: y"},
	} {
		if written, err := mime.Write([]mime.Part{part}); err == nil {
			t.Errorf("wrote %q", written)
		}
	}
}

func ExampleWrite() {
	archive, _ := mime.Write([]mime.Part{{Type: mime.TypeScript, Name: "01-hello.sh", Body: []byte("#!/bin/sh\necho hello\n")}})
	fmt.Printf("%s", archive)
	// Output:
	// MIME-Version: 1.0
	// Content-Type: multipart/mixed; boundary="BOUNDARY"
	//
	// --BOUNDARY
	// Content-Type: text/x-shellscript
	// Content-Disposition: attachment; filename="01-hello.sh"
	//
	// #!/bin/sh
	// echo hello
	//
	// --BOUNDARY--
}
