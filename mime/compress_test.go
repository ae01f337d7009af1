package mime_test

import (
	"bytes"
	"testing"

	"github.com/liftoff/liftoff/mime"
)

func TestACompressedPartMeansTheSameOrIsRefused(t *testing.T) {
	const script, config = "#!/bin/sh\necho a\n", "#cloud-config\na: b\n"
	for _, c := range []struct {
		part mime.Part
		ok   bool
	}{
		{mime.Part{Type: mime.TypeScript, Body: []byte(script)}, true},
		{mime.Part{Type: mime.TypeBoothook, Body: []byte(script + "echo é\r\n")}, true},
		{mime.Part{Type: mime.TypeCloudConfig, Body: []byte(config)}, true},
		{mime.Part{Type: mime.TypeCloudConfig, Body: []byte(config + "c: é\n")}, false},
		{mime.Part{Type: mime.TypeCloudConfig, Body: []byte("a: b\n")}, false},
		{mime.Part{Type: mime.TypeCloudConfig, Body: []byte(config), MergeType: "list(append)+dict()+str()"}, false},
		{mime.Part{Type: mime.TypeScript, Body: []byte(script), LaunchIndex: "1"}, false},
		{mime.Part{Type: mime.TypeScriptPerBoot, Body: []byte(script)}, false},
		{mime.Part{Type: mime.TypeNodeConfig, Body: []byte("kind: NodeConfig\n")}, false},
	} {
		c.part.Name = "01-a"
		compressed, ok := c.part.Compress()
		if ok != c.ok {
			t.Errorf("%s %q: ok is %t", c.part.Type, c.part.Body, ok)
		}
		if !ok {
			continue
		}
		archive, _ := mime.Write([]mime.Part{compressed})
		document, err := mime.Read(archive)
		if err != nil || len(document.Problems) > 0 {
			t.Fatal(err, document.Problems)
		}
		if got := document.Parts[0]; got.Type != c.part.Type || got.Name != c.part.Name || !bytes.Equal(got.Body, c.part.Body) {
			t.Errorf("%s %q comes back as %s %q", c.part.Type, c.part.Body, got.Type, got.Body)
		}
	}
}
