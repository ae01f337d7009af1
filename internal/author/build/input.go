package build

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// input is one file or inline text: a single part, or whole user data.
type input struct {
	// name is what its author calls it, and may reach the built bytes.
	name   string
	inline bool
	data   []byte
	// mediaType, if not empty, makes it one part of that type.
	mediaType string
	locate    yamlx.Locator
}

// piece is a part that goes into the result as it is.
type piece struct {
	mime.Part
	// source is the name by which its author knows it, and stem the end of its file name.
	source, stem string
	at           diag.Position
	// overtaken marks a part that has had its warning from checkOvertaken.
	overtaken bool
}

func (b *builder) addInput(in input) {
	if (in.mediaType == "" || slices.Contains(slices.Collect(maps.Values(partTypes)), in.mediaType)) && ec2launch.Is(in.data) {
		b.fail(rule.WindowsUserData, in.locate(1, 0), "give it to the instance as it is, and check it with liftoff lint", "this is user data for Windows, which liftoff does not compose")
		return
	}
	if len(bytes.TrimSpace(textfile.Decode(in.data))) == 0 {
		b.report(rule.EmptyPart.AsWarning().At(in.locate(1, 0), "check whatever wrote it, or remove it", "the file is empty"))
		return
	}
	document, err := in.read()
	if err != nil {
		b.fail(rule.InputLimit, in.locate(1, 0), downloadHint, "%v", err)
		return
	}
	if b.refusesTOML(in, document.Parts) {
		return
	}
	if len(document.Parts) == 0 && len(document.Problems) == 0 {
		b.report(rule.EmptyPart.At(in.locate(1, 0), "remove it", "the file is empty"))
	}
	refused := b.reportProblems(in, document.Problems)

	var pieces []piece
	var configs []ccdoc.Config
	plansBefore := len(b.inherited)
	for i, part := range document.Parts {
		b.noteSelfSignals(selfsignal.Calls([]mime.Part{part}), in.within(part))
		p := in.piece(part, len(document.Parts) == 1)
		switch {
		case refused[i] || len(bytes.TrimSpace(part.Body)) == 0:
		case part.Type == mime.TypeCloudConfig && part.LaunchIndex == "":
			b.checkOvertaken(b.pieces)
			b.checkOvertaken(pieces)
			configs = append(configs, b.addConfig(p, in.within(part)))
		case part.Type == mime.TypeNodeConfig:
			b.addNodeConfig(p, in.within(part))
		case userdata.IsPlan(part):
			b.addInheritedPlan(p)
		default:
			b.checkSyntax(part, in.within(part))
			b.checker.AddPart(part, in.within(part))
			if b.options.Standalone {
				b.report(ccsubset.CheckType(part, in.within(part))...)
			}
			if p.isScript() || p.RenderedType() == mime.TypeBoothook {
				b.checkLineEnds(part.Body, in.within(part))
			}
			pieces = append(pieces, p)
		}
	}
	for _, loss := range ccdoc.Replaced(configs...) {
		if loss.Severity == diag.Error {
			b.reportRepair(loss)
		}
	}
	b.inheritStrictness(configs, slices.ContainsFunc(b.inherited[plansBefore:], func(old inheritedPlan) bool { return old.plan.Signal.HasTarget() }))
	b.keepRunOrder(pieces, configs)
	for _, p := range pieces {
		b.shares = append(b.shares, share{p.source, p.Part})
	}
	b.pieces = append(b.pieces, pieces...)
}

func (in input) read() (mime.Document, error) {
	if in.mediaType != "" {
		return mime.ReadAs(in.data, in.mediaType)
	}
	return mime.Read(in.data)
}

// within locates places in the body of one of the input's parts.
func (in input) within(part mime.Part) yamlx.Locator { return userdata.Within(part, in.locate) }

func (in input) piece(part mime.Part, alone bool) piece {
	p := piece{Part: part, source: in.name, stem: path.Base(in.name), at: in.locate(part.Line, 0)}
	switch {
	case !alone || part.DeclaredName != "":
		p.stem = withoutNumber(cmp.Or(part.Name, "part"))
		p.source = fmt.Sprintf("%s in %s", cmp.Or(part.Name, "a part"), in.name)
	case in.inline:
		p.stem = "inline"
	}
	return p
}

// reportProblems returns the parts that are left out, each for a reason that it has given.
func (b *builder) reportProblems(in input, problems []mime.Problem) map[int]bool {
	refused := map[int]bool{}
	for _, problem := range problems {
		problem.Position = in.locate(problem.Line, 0)
		switch before := len(b.findings); {
		case problem.Repaired:
			b.reportRepair(problem.Finding)
		case problem.Rule == mime.RuleDuplicateName:
			// Its twin runs, and under a name of its own this would run too.
			b.report(problem.Finding)
			refused[problem.Part] = true
		case problem.Rule == mime.RuleForeignPart:
			// Passing it on is just what its author wants.
		default:
			b.report(problem.Finding)
			refused[problem.Part] = refused[problem.Part] || b.findings[before:].HasErrors()
		}
	}
	return refused
}

// checkSyntax reads the YAML of the parts that are passed on rather than merged.
func (b *builder) checkSyntax(part mime.Part, locate yamlx.Locator) {
	if part.Type == mime.TypeCloudConfig {
		_, findings := yamlx.Parse(part.Body, locate)
		b.report(findings...)
	}
}

// checkLineEnds only warns of CRLF, since a Unix script may hold a CR on purpose, as in a here-document.
// With no other line end, nothing of it runs.
func (b *builder) checkLineEnds(script []byte, locate yamlx.Locator) {
	if textfile.EndsLinesWithCR(script) {
		b.report(rule.CarriageReturn.At(locate(1, 0), "save it with LF line ends", "the lines end in a carriage return (CR) alone, which makes them all one line, so the script cannot run"))
	}
	if offset := bytes.Index(script, []byte("\r\n")); offset >= 0 {
		b.report(rule.CarriageReturn.AsWarning().At(locate(textfile.LineAt(script, offset), 0), "save it with LF line ends throughout",
			"this line ends in CRLF and the first does not, so the carriage return stays in the script"))
	}
}

// keepRunOrder puts the scripts of one archive in the order in which they ran
// there, that of their names: user data that works must go on working.
func (b *builder) keepRunOrder(pieces []piece, configs []ccdoc.Config) {
	var slots []int
	var scripts []piece
	for i, p := range pieces {
		if p.isScript() {
			slots, scripts = append(slots, i), append(scripts, p)
		}
	}
	scripts = userdata.ByName(scripts, func(p piece) string { return p.Name })
	hasRuncmd := slices.ContainsFunc(configs, func(c ccdoc.Config) bool { return slices.Contains(c.Keys(), "runcmd") })
	noted := false
	for i, script := range scripts {
		if displaced := pieces[slots[i]]; displaced.Name != script.Name && !noted {
			noted = true
			b.report(rule.RunOrder.As(diag.Note).At(script.at, "rename the scripts to change it",
				"%q runs before %q, as it does in this archive: cloud-init goes by file name", script.Name, displaced.Name))
		}
		if hasRuncmd && userdata.RunsAfterRuncmd(script.RenderedType(), script.Name) {
			b.report(rule.RunOrder.At(script.at, "if it needs runcmd, make it a step or move those commands into a script",
				"%q ran after runcmd in this archive, and now runs before it", script.Name))
		}
		pieces[slots[i]] = script
	}
}

func (p piece) isScript() bool { return userdata.ScriptModule(p.Part) != "" }
