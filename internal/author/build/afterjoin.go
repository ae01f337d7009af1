package build

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// addAfterJoin writes the scripts and their unit as files, and starts that from a last part.
func (b *builder) addAfterJoin() {
	if len(b.spec.EKS.AfterJoin) == 0 {
		return
	}
	var files []ccdoc.File
	var names []string
	for i, entry := range b.spec.EKS.AfterJoin {
		specPath := fmt.Sprintf("eks.after_join[%d]", i)
		stem, script := b.readAfterJoin(specPath, entry)
		if script == nil {
			continue
		}
		names = append(names, fmt.Sprintf("%02d-%s", i+1, shortName(stem)))
		file := ccdoc.File{Path: path.Join(eks.AfterJoinFolder, names[len(names)-1]), Content: script, Mode: 0o700, Origin: b.spec.Positions.At(specPath)}
		b.shares = append(b.shares, fileShare(specPath, script))
		if b.spec.Assets.IsSet() {
			b.AddAgentFile(specPath, plan.File{Path: file.Path, Mode: &file.Mode, Content: script})
		} else {
			files = append(files, file)
		}
	}
	at := b.spec.Positions.At("eks.after_join")
	b.configs = append(b.configs, ccdoc.Origin{Config: ccdoc.WriteFiles(append(files, eks.AfterJoinFiles(names, at)...)...)})
	b.pieces = append(b.pieces, piece{Part: mime.Part{Type: mime.TypeScript, Body: []byte(eks.AfterJoinStarter)}, source: "eks.after_join", stem: "after-join", at: at})
}

// readAfterJoin reports why, if it returns no script.
func (b *builder) readAfterJoin(specPath string, entry eks.Script) (stem string, script []byte) {
	if (entry.File == "") == (entry.Content == "") {
		b.fail(rule.InvalidValue, b.spec.Positions.At(specPath), "give exactly one of file and content", "%s must have one source", specPath)
		return "", nil
	}
	in := input{name: specPath, data: []byte(entry.Content), locate: b.spec.Positions.Within(specPath + ".content")}
	if stem = "inline"; entry.File != "" {
		name, data, ok := b.folder.readNamed(specPath+".file", entry.File)
		in = input{name: name, data: data, locate: yamlx.InFile(b.folder.shownName(name))}
		if stem = path.Base(name); !ok || b.refusesUnrendered(name, data, in.locate) {
			return "", nil
		}
	}
	script, locate := b.cleanScript(specPath, in, rule.InvalidValue, "entry")
	if script == nil {
		return "", nil
	}
	if !bytes.HasPrefix(script, []byte("#!")) {
		b.fail(rule.InvalidValue, locate(1, 0), "start it with a line such as #!/bin/bash", "after_join takes only scripts, and this has no #! line")
		return "", nil
	}
	b.noteSelfSignals(selfsignal.CallsIn(script), locate)
	b.checker.AddAfterJoin(script, locate)
	return stem, script
}

// awaitAfterJoin keeps SUCCESS from leaving before the scripts have succeeded.
func (b *builder) awaitAfterJoin(p *plan.Plan) {
	if len(b.spec.EKS.AfterJoin) > 0 && !p.AwaitsAfterJoin() {
		p.Checks = append(slices.Clip(p.Checks), plan.Check{Unit: plan.AfterJoinUnit})
	}
}
