package inspect

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Describe reads user data in any encoding. unfilled names the refs for which it
// holds a [ref.Named] word. The only errors are the reader's limits.
func Describe(file string, userData []byte, unfilled []string) (Report, error) {
	return DescribeWith(file, userData, nil, unfilled)
}

// DescribeWith describes what a stub stands for, with the size of the stub itself.
// An object that is missing or altered is an error.
func DescribeWith(file string, userData []byte, objects assets.Source, unfilled []string) (Report, error) {
	userData, document, err := read(userData)
	if err != nil {
		return Report{}, err
	}
	sent := document.Parts
	if document.Parts, err = objects.Expand(sent); err != nil {
		return Report{}, err
	}
	d := describer{document: document, locate: yamlx.InFile(file), Report: Report{
		Version: reportVersion, File: file, Parts: []Part{}, Order: []Action{}, Findings: diag.Findings{},
		UnfilledRefs: append([]string{}, unfilled...),
	}}
	d.listParts()
	d.measure(userData, sent)
	if ec2launch.Is(userData) {
		d.describeWindows(userData)
		return d.Report, nil
	}
	config, err := d.mergeConfigs()
	if err != nil {
		return Report{}, err
	}
	d.readPlan()
	d.putInOrder(config)
	d.describeNode()
	return d.Report, nil
}

// read takes off the base64 in which the EC2 API and many tools hand user data over.
func read(data []byte) ([]byte, mime.Document, error) {
	document, err := lint.Read(data)
	if !isBottlerocket(document) && !slices.ContainsFunc(document.Problems, func(p mime.Problem) bool { return p.Rule == mime.RuleBase64UserData }) {
		return data, document, err
	}
	compact := bytes.TrimRight(bytes.Join(bytes.Fields(textfile.Decode(data)), nil), "=")
	if decoded, notOutermost := base64.RawStdEncoding.AppendDecode(nil, compact); notOutermost == nil {
		data = decoded
		document, err = lint.Read(data)
	}
	return data, document, err
}

type describer struct {
	Report
	document mime.Document
	locate   yamlx.Locator
}

// shown is text as a report may have it.
func (d *describer) shown(text string) string {
	for _, name := range d.UnfilledRefs {
		shown := "{ref: " + name + "}"
		if strings.HasPrefix(name, "!") { // One of CloudFormation's functions.
			shown = "{" + name + "}"
		}
		text = strings.ReplaceAll(text, ref.Named(name), shown)
	}
	return redact.URLs(text)
}

func (d *describer) note(findings ...diag.Finding) {
	for _, finding := range findings {
		finding.Message, finding.Hint = redact.URLs(finding.Message), redact.URLs(finding.Hint)
		d.Findings = append(d.Findings, finding)
	}
}

func (d *describer) listParts() {
	for _, problem := range d.document.Problems {
		problem.Position = d.locate(problem.Line, 0)
		d.note(problem.Finding)
	}
	for i, part := range d.document.Parts {
		listed := Part{Name: part.Name, Type: part.Type, Line: part.Line, Bytes: len(part.Body), MergeType: part.MergeType, LaunchIndex: part.LaunchIndex}
		if part.Dropped {
			cause := d.causeOfDrop(i)
			// cloud-init drops every NodeConfig, which is not meant for it.
			if part.Type != mime.TypeNodeConfig || cause.Part == i && cause.Rule != mime.RuleForeignPart {
				listed.Dropped, listed.Reason = true, redact.URLs(cause.Message)
			}
		}
		d.Parts = append(d.Parts, listed)
	}
}

// causeOfDrop prefers the part's own error, then a note that explains a drop, then
// the nearest error above it in the envelope.
func (d *describer) causeOfDrop(i int) mime.Problem {
	cause, best := mime.Problem{Part: -1, Finding: diag.Finding{Message: "cloud-init does not get as far as this part"}}, 0
	for _, problem := range d.document.Problems {
		rank, isError := 0, problem.Severity == diag.Error
		switch {
		case problem.Part == i && isError && !slices.Contains(failuresToRun, problem.Rule):
			rank = 4
		case problem.Part == i && slices.Contains([]string{mime.RuleForeignPart, mime.RuleEmptyPart, mime.RuleDuplicateName}, problem.Rule):
			rank = 3
		case problem.Part < 0 && isError && problem.Line <= d.document.Parts[i].Line:
			rank = 2
		case problem.Part < 0 && isError:
			rank = 1
		}
		if rank > 0 && rank >= best {
			cause, best = problem, rank
		}
	}
	return cause
}

// failuresToRun are faults of a script that cloud-init does store and try.
var failuresToRun = []string{mime.RuleNoShebang, mime.RuleTextBeforeShebang, mime.RuleCarriageReturn}

// measure shares the size out. Parts compress together, so under gzip a share is an estimate.
func (d *describer) measure(userData []byte, sent []mime.Part) {
	d.Size = Size{Bytes: len(userData), Limit: mime.MaxSize, Gzip: partenc.IsGzip(userData), Envelope: len(userData)}
	total := 0
	for i, part := range sent {
		d.Parts[i].Share = len(part.Body)
		if d.Size.Gzip || part.Encoded && strings.HasPrefix(part.DeclaredType, "application/") && part.DeclaredType != part.Type {
			d.Parts[i].Share = userdata.CompressedSize(part)
		}
		total += d.Parts[i].Share
	}
	for i := range d.Parts {
		if total > d.Size.Bytes {
			d.Parts[i].Share = int(int64(d.Parts[i].Share) * int64(d.Size.Bytes) / int64(total))
		}
		d.Size.Envelope -= d.Parts[i].Share
	}
}

// mergeConfigs merges as the first instance of a launch does, and drops what PyYAML refuses.
func (d *describer) mergeConfigs() (*yamlx.Node, error) {
	var configs []ccdoc.Config
	for i, part := range d.document.Parts {
		if part.Type != mime.TypeCloudConfig || part.Dropped {
			continue
		}
		config, findings := ccdoc.Parse(ccdoc.Source{Text: part.Body, MergeType: part.MergeType, Locate: userdata.Within(part, d.locate)})
		d.note(findings...)
		refusal := slices.IndexFunc(findings, func(f diag.Finding) bool {
			return f.Severity == diag.Error && (len(config.Keys()) == 0 || yamlx.IsStrictRule(f.Rule))
		})
		switch {
		case refusal >= 0 && findings[refusal].Rule == rule.InputLimit.ID:
			// cloud-init has no such limit, so the part is not dropped.
			return nil, errors.New(findings[refusal].Message)
		case refusal >= 0:
			d.Parts[i].Dropped, d.Parts[i].Reason = true, redact.URLs(findings[refusal].Message)
		case isForFirstInstance(part):
			configs = append(configs, config)
		}
	}
	merged, losses := ccdoc.MergeAsCloudInit(configs...)
	d.note(losses...)
	if d.Strict, merged = merged.IsStrict(), merged.Unwrap(); len(merged.Keys()) == 0 {
		return nil, nil
	}
	text, err := merged.Bytes()
	d.Config = d.shown(string(text))
	root, _ := yamlx.Parse(text, yamlx.InFile("")) // Beyond the parser's limits, the order only lacks the config's keys.
	return root, err
}

func isForFirstInstance(part mime.Part) bool {
	return part.LaunchIndex == "" || part.LaunchIndex == "0"
}

func (d *describer) readPlan() {
	i := slices.IndexFunc(d.document.Parts, func(part mime.Part) bool { return userdata.IsPlan(part) && !part.Dropped })
	if i < 0 {
		return
	}
	p, err := plan.FromBoothook(d.document.Parts[i].Body)
	if err != nil {
		d.note(rule.ExistingPlan.At(d.locate(d.Parts[i].Line, 0), "build it again from the original files", "%v", err))
		return
	}
	plan.WalkValues(&p, func(_ string, value *plan.Value) { value.Text = d.shown(value.Text) })
	for i, step := range p.Steps {
		p.Steps[i].Run, p.Steps[i].Script = d.shown(step.Run), d.shown(step.Script)
	}
	for i, check := range p.Checks {
		p.Checks[i].Command = d.shown(check.Command)
	}
	d.Plan = &p
}
