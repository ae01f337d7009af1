package build

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// loadSteps returns the paths of the steps whose file could not be read.
func (b *builder) loadSteps(p *plan.Plan) (unread []string) {
	for i, step := range b.spec.Steps {
		if path := fmt.Sprintf("steps[%d]", i); step.File != "" {
			if step.Script = b.readScript(path+".file", step.File); step.Script == "" {
				unread = append(unread, path)
			}
		}
		if step.Run != "" {
			locate := b.spec.Positions.Within(fmt.Sprintf("steps[%d].run", i))
			b.noteSelfSignals(selfsignal.CallsIn([]byte(step.Run)), locate)
			b.checker.AddStep(plan.Step{Run: step.Run}, locate)
		}
		p.Steps = append(p.Steps, step.Step)
	}
	return unread
}

// readScript reports why, if it returns "".
func (b *builder) readScript(specPath, written string) string {
	name, data, ok := b.folder.readNamed(specPath, written)
	if !ok {
		return ""
	}
	script, locate := b.cleanScript(specPath, input{name: name, data: data, locate: yamlx.InFile(b.folder.shownName(name))}, rule.InvalidPlan, "step")
	if script != nil {
		b.noteSelfSignals(selfsignal.CallsIn(script), locate)
		b.checker.AddStep(plan.Step{Script: string(script)}, locate)
	}
	return string(script)
}

// cleanScript undoes how a script was saved. It reports why, if it returns nil:
// an empty one breaks ifEmpty, and the hint calls what names it the holder.
func (b *builder) cleanScript(specPath string, in input, ifEmpty rule.Rule, holder string) ([]byte, yamlx.Locator) {
	text := textfile.Decode(in.data)
	trimmed := bytes.TrimLeftFunc(text, unicode.IsSpace)
	script := textfile.UnixLines(trimmed)
	switch at := b.spec.Positions.At(specPath); {
	case len(script) == 0:
		b.fail(ifEmpty, at, "write the script, or remove the "+holder, "%q is empty", in.name)
	case !utf8.Valid(script):
		b.fail(rule.NotUTF8, at, "save it as UTF-8", "%q is not UTF-8 text", in.name)
	case bytes.ContainsRune(script, 0) && !bytes.HasPrefix(script, []byte("#!")):
		b.fail(rule.NotUTF8, at, "save it as UTF-8", "%q holds NUL bytes, as UTF-16, UTF-32 and binary files do", in.name)
	default:
		linesAbove := textfile.LineAt(text, len(text)-len(trimmed)) - 1
		locate := func(line, column int) diag.Position { return in.locate(linesAbove+line, column) }
		b.checkLineEnds(script, locate)
		return script, locate
	}
	return nil, nil
}
