package lint

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/windows"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// UserDataFor checks user data as it stands, so what a build would repair is a fault.
// The launch is zero, or says what starts an EKS node with it.
func UserDataFor(data []byte, locate yamlx.Locator, launch nodeconfig.Launch) diag.Findings {
	return UserDataWith(data, nil, locate, launch)
}

// UserDataWith is [UserDataFor] that also checks what a stub has among the objects.
func UserDataWith(data []byte, objects assets.Source, locate yamlx.Locator, launch nodeconfig.Launch) diag.Findings {
	return UserDataOn(data, objects, locate, launch, machine.Facts{})
}

// UserDataOn is [UserDataWith] for an instance of which something is known.
func UserDataOn(data []byte, objects assets.Source, locate yamlx.Locator, launch nodeconfig.Launch, facts machine.Facts) diag.Findings {
	if ec2launch.Is(data) {
		return checkWindows(data, locate)
	}
	if isEmpty(data) {
		return diag.Findings{emptyUserData(locate(1, 0))}
	}
	document, err := mime.Read(data)
	if err != nil {
		return diag.Findings{rule.InputLimit.At(locate(1, 0), "keep large content out of user data", "%v", err)}
	}
	whole := userdata.Unwrap(data)
	u := userData{locate: locate, checker: Checker{Launch: launch, Machine: facts}, findings: checkSizeFor(data, whole, launch, locate)}
	if userdata.IsBottlerocket(whole.Text) {
		return append(u.findings, checkBottlerocket(whole, launch, locate)...)
	}
	if document.Parts, err = objects.Expand(document.Parts); err != nil {
		u.findings = append(u.findings, rule.UnreadableFile.At(locate(1, 0), "name the folder that the same build wrote", "%v", err))
	}
	for _, problem := range document.Problems {
		if isHarmlessOnNode(problem, document.Parts, launch) {
			continue
		}
		problem.Position = locate(problem.Line, 0)
		if problem.Repaired && problem.Severity == diag.Error {
			problem.Hint += "; liftoff build repairs this"
		}
		u.findings = append(u.findings, problem.Finding)
	}
	for _, part := range document.Parts {
		u.add(part)
	}
	u.addNode(whole, document.Parts)
	if launch.Target != nodeconfig.Karpenter {
		u.findings = append(u.findings, checkRunOrder(document.Parts, u.configs, locate)...)
	}
	if u.checker.Planned = u.plan != nil; u.checker.Planned {
		u.findSelfSignals(document.Parts)
	}
	var replaced diag.Findings
	u.checker.Merged, replaced = ccdoc.MergeAsCloudInit(u.configs...)
	findings := slices.Concat(u.findings, replaced, u.checker.Findings(false))
	if u.plan == nil {
		return findings
	}
	return rule.Without(findings, u.plan.Allow)
}

func checkWindows(data []byte, locate yamlx.Locator) diag.Findings {
	text, findings := windows.Check(data, locate)
	for _, secret := range findSecrets(text, locate) {
		if secret.Rule != rule.AccessKey.ID {
			secret.Hint = windows.SecretHint
		}
		findings = append(findings, secret)
	}
	return findings
}

func isEmpty(data []byte) bool {
	return len(bytes.TrimSpace(textfile.Decode(userdata.Unwrap(data).Text))) == 0
}

// emptyUserData warns of a file, which is usually a failed render. In a template it is a way to say "none".
func emptyUserData(at diag.Position) diag.Finding {
	empty := rule.EmptyPart.AsWarning()
	if at.File == evaluated {
		empty = rule.EmptyPart
	}
	return empty.At(at, "check whatever wrote it", "the user data is empty")
}

type userData struct {
	locate   yamlx.Locator
	checker  Checker
	configs  []ccdoc.Config
	plan     *plan.Plan
	findings diag.Findings
}

func (u *userData) findSelfSignals(parts []mime.Part) {
	for _, part := range parts {
		for _, call := range selfsignal.Calls([]mime.Part{part}) {
			at := userdata.Within(part, u.locate)(call.Line, 0)
			u.findings = append(u.findings, rule.SelfSignal.At(at, "remove the call: the agent signals", "this signals the stack, and so does the plan in the same user data"))
		}
	}
}

func (u *userData) add(part mime.Part) {
	within := userdata.Within(part, u.locate)
	switch {
	case len(bytes.TrimSpace(part.Body)) == 0:
	case userdata.IsPlan(part):
		p, err := plan.FromBoothook(part.Body)
		if u.plan = &p; err != nil {
			u.findings = append(u.findings, rule.InvalidPlan.At(within(1, 0), "build it again from its spec", "%v", err))
		}
		u.checker.AddPlan(p)
		for _, step := range p.Steps {
			u.checker.AddStep(step, func(int, int) diag.Position { return within(bytes.Count(part.Body, []byte("\n")), 0) })
		}
	case part.Type == mime.TypeCloudConfig:
		config, findings := ccdoc.Parse(ccdoc.Source{Text: part.Body, MergeType: part.MergeType, Locate: within})
		u.findings = append(u.findings, findings...)
		u.checker.AddConfig(config, part.Body, within)
		if part.LaunchIndex == "" {
			u.configs = append(u.configs, config)
		} else {
			u.checker.noteForModules(part, within)
		}
	default:
		u.checker.AddPart(part, within)
	}
}

// checkRunOrder reports the first script that runs before an earlier part.
func checkRunOrder(parts []mime.Part, configs []ccdoc.Config, locate yamlx.Locator) diag.Findings {
	var latest string
	for _, part := range parts {
		if part.RenderedType() != mime.TypeScript || part.Dropped {
			continue
		}
		if part.Name < latest {
			return diag.Findings{rule.RunOrder.At(locate(part.Line, 0), "name the scripts 01-..., 02-..., as liftoff build does",
				"%q runs before %q, an earlier part: cloud-init goes by file name", part.Name, latest)}
		}
		if latest = part.Name; part.Name == userdata.Runcmd && slices.ContainsFunc(configs, func(c ccdoc.Config) bool { return slices.Contains(c.Keys(), "runcmd") }) {
			return diag.Findings{rule.RunOrder.At(locate(part.Line, 0), "give it another name", "cloud-init overwrites this script with runcmd")}
		}
	}
	return nil
}

func checkSize(data []byte, locate yamlx.Locator) diag.Findings {
	if len(data) <= mime.MaxSize {
		return nil
	}
	// The API takes base64, and counts what is inside it.
	if decoded, err := base64.StdEncoding.DecodeString(string(bytes.TrimSpace(data))); err == nil {
		return checkSize(decoded, locate)
	}
	finding := rule.TooLarge.At(locate(1, 0), "build it with --assets s3://BUCKET/PREFIX, which moves its scripts to S3", "the user data is %d bytes, and EC2 takes %d", len(data), mime.MaxSize)
	if len(mime.Gzip(data)) <= mime.MaxSize {
		finding.Severity, finding.Hint = diag.Warning, "it fits once liftoff build has compressed it"
	}
	return diag.Findings{finding}
}

// Sort orders findings by place, keeping files in the order in which they first
// appear, and drops repeats.
func Sort(findings diag.Findings) diag.Findings {
	rank := map[string]int{}
	for _, f := range findings {
		if _, seen := rank[f.File]; !seen {
			rank[f.File] = len(rank)
		}
	}
	slices.SortStableFunc(findings, func(a, b diag.Finding) int {
		return cmp.Or(rank[a.File]-rank[b.File], a.Line-b.Line, a.Column-b.Column)
	})
	return slices.Compact(findings)
}
