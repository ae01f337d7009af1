package build

import (
	"fmt"

	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/mime"
)

// addRegistries writes containerd's hosts files, keeping back those that CloudFormation completes.
func (b *builder) addRegistries() {
	files, findings := b.spec.EKS.HostsFiles(b.spec.Positions)
	b.findings = append(b.findings, findings...)
	var known []ccdoc.File
	for _, file := range files {
		if b.marks.areIn(file.Content) {
			b.deferredFiles = append(b.deferredFiles, file)
		} else {
			known = append(known, file)
		}
	}
	b.configs = append(b.configs, ccdoc.Origin{Config: ccdoc.WriteFiles(known...)})
}

// deferredFilesPart is a part of its own, which leaves the merged config free to be compressed, or nothing.
func (b *builder) deferredFilesPart() []mime.Part {
	if len(b.deferredFiles) == 0 {
		return nil
	}
	body := []byte(appendingConfig + "write_files:\n")
	for _, file := range b.deferredFiles {
		body = fmt.Appendf(body, "- path: %q\n  encoding: b64\n  content: \"%s\"\n", file.Path, b.marks.base64(string(file.Content)))
	}
	part := mime.Part{Type: mime.TypeCloudConfig, Body: body}
	b.shares = append(b.shares, share{"the mirrors that are refs", part})
	return []mime.Part{part}
}
