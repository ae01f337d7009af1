package assembly_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/internal/author/assembly"
)

// manifest has its metadata inline, as older versions of the CDK write it.
const manifest = `{"artifacts": {"Web": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "Web.json"}, "metadata": {
	"/Web/Server/Resource": [{"type": "aws:cdk:logicalId", "data": "Server1"}, {"type": "aws:cdk:warning", "data": {}}],
	"/Web/Twin": [{"type": "aws:cdk:logicalId", "data": "Twin"}],
	"/Web/Nested/Twin": [{"type": "aws:cdk:logicalId", "data": "Twin"}]}}}}`

func folder(manifest string) fstest.MapFS {
	return fstest.MapFS{"manifest.json": {Data: []byte(manifest)}, "Web.json": {}, "Stale.template.json": {}, "pipe": {Mode: fs.ModeNamedPipe}}
}

func TestRead(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(manifest, ""), "\x00") + "\x00"
	for _, saved := range []string{manifest, "\ufeff" + manifest, strings.ReplaceAll(manifest, "\n", "\r\n"), utf16} {
		templates, err := assembly.Read(folder(saved))
		if got := fmt.Sprint(templates); err != nil || got != "[{Web.json map[Server1:Web/Server/Resource Twin:] []  }]" {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for want, text := range map[string]string{
		"manifest.json: unexpected end":  manifest[:40],
		"Gone.json: file does not exist": strings.Replace(manifest, "Web.json", "Gone.json", 1),
		"outside the folder":             strings.Replace(manifest, "Web.json", "../Web.json", 1),
		"pipe: it is not a file":         strings.Replace(manifest, "Web.json", "pipe", 1),
		"larger than 64 MiB":             strings.Repeat(" ", 64<<20+1),
	} {
		if templates, err := assembly.Read(folder(text)); len(templates) > 0 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want %q", templates, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(manifest)
	f.Add(`{"artifacts": {"a": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "."}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		files := folder(text)
		templates, _ := assembly.Read(files)
		for _, template := range templates {
			if files[template.File] == nil {
				t.Errorf("%q is not in the folder", template.File)
			}
		}
	})
}
