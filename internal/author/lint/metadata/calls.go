package metadata

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// call is one run of cfn-init.
type call struct {
	initmeta.Call

	at    diag.Position
	reach reach
	in    cfntemplate.Case
	// boot is the user data that has it. Otherwise it is in the metadata of within.
	boot   *cfntemplate.UserData
	within *holder
}

var (
	// looksLikeCall finds a helper with arguments in text of any language, outside a comment.
	looksLikeCall = lazyregexp.New(`(?m)^(?:[^#\n]|\S#)*cfn-(?:init|get-metadata)(?:\.exe)?["',\s\\` + "`" + `^]+(?:-|\$|` + ref.Prefix + `)`)
	// namesProgram leaves out the names of logs, such as cfn-init.log and cfn-init-cmd.log.
	namesProgram = lazyregexp.New(`cfn-init(?:\.exe)?(?:$|[^\w./-])`)
	forWindows   = lazyregexp.New(`(?i)<script>|<powershell>|cfn-init\.exe`)
)

// callsIn also reports whether the part seems to have more calls than could be read.
func callsIn(part mime.Part, locate yamlx.Locator, sure reach) (calls []call, unread bool) {
	if !bytes.Contains(part.Body, []byte(initmeta.Helper)) && !bytes.Contains(part.Body, []byte("cfn-get-metadata")) {
		return nil, false
	}
	for _, command := range selfsignal.InitCommands([]mime.Part{part}) {
		found := call{at: locate(command.Line, 0)}
		if found.Call, _ = initmeta.ReadCall(command.Words); !command.Guarded {
			found.reach = sure
		}
		calls = append(calls, found)
	}
	return calls, len(looksLikeCall().FindAllIndex(part.Body, len(calls)+1)) > len(calls)
}

func asScript(text string) mime.Part { return mime.Part{Type: mime.TypeScript, Body: []byte(text)} }

// callsInPlan reads the steps, which are all on the plan's one line.
func callsInPlan(p plan.Plan, at diag.Position) (calls []call, unread bool) {
	unread = p.Stub.Body != "" || slices.ContainsFunc(p.Files, func(f plan.File) bool { return looksLikeCall().Match(f.Content) })
	for _, step := range p.Steps {
		found, more := callsIn(asScript(step.Run+step.Script), func(int, int) diag.Position { return at }, inStep)
		calls, unread = append(calls, found...), unread || more || step.Run+step.Script == ""
	}
	return calls, unread
}

// encodesCall reports cloud-config that writes a call to a file in base64 or gzip.
func encodesCall(part mime.Part) bool {
	if part.Type != mime.TypeCloudConfig {
		return false
	}
	root, _ := yamlx.Parse(part.Body, yamlx.InFile(""))
	budget := int64(mime.MaxInput)
	return slices.ContainsFunc(root.Get("write_files").List(), func(file *yamlx.Node) bool {
		content, encoding := file.Get("content"), file.Get("encoding")
		if content == nil || encoding == nil {
			return false
		}
		encoded, _ := content.Bytes() // What does not decode holds no call.
		decoded, _ := partenc.DecodeFile(encoded, encoding.Text, &budget)
		return looksLikeCall().Match(decoded)
	})
}

func (c *checker) checkBoot(b Boot) {
	var calls []call
	var allowed []string
	for _, part := range b.Parts {
		within := userdata.Within(part, b.Value.Locate)
		found, unread := callsIn(part, within, inScript)
		if userdata.IsPlan(part) {
			p, _ := plan.FromBoothook(part.Body) // What is wrong with it has been reported.
			found, unread = callsInPlan(p, within(plan.Line(part.Body), 0))
			allowed = p.Allow
		}
		calls, b.Unseen = append(calls, found...), b.Unseen || unread || len(c.holders) > 0 && encodesCall(part)
		c.hasWindows = c.hasWindows || len(c.holders) > 0 && !part.IsScript() && part.Type != mime.TypeCloudConfig && forWindows().Match(part.Body)
	}
	c.hasUserData = c.hasUserData || !b.Value.Absent
	for _, r := range related(b.UserData) {
		if h := c.holders[r.ID]; h != nil {
			h.allowed, c.concerned[r.ID] = append(h.allowed, allowed...), c.concerned[r.ID] || !b.Aside
		}
	}
	if b.Unseen {
		c.callsUnseen(b.UserData)
	}
	start := len(c.Findings)
	for _, found := range calls {
		found.boot, found.in = b.UserData, b.Value.Case
		c.concerned[found.Resource] = c.concerned[found.Resource] || !b.Aside
		c.checkCall(found)
	}
	if b.Aside {
		c.Findings = c.Findings[:start]
	}
	c.Findings = append(c.Findings[:start], rule.Without(c.Findings[start:], allowed)...)
}

// related are the resources whose metadata a user data is likely to run.
func related(u *cfntemplate.UserData) []*cfntemplate.Resource {
	all := append([]*cfntemplate.Resource{u.Owner}, u.Launchers...)
	for _, launcher := range u.Launchers {
		all = append(all, launcher.Sources...)
	}
	return all
}

// callsUnseen gives the benefit of the doubt to what cannot be read. The user data may be nil.
func (c *checker) callsUnseen(u *cfntemplate.UserData) {
	if c.hasUnseen = true; u != nil {
		for _, r := range related(u) {
			c.mayRun[r.ID] = true
		}
	}
}

// findOtherCallers allows for an SSM document or the like that runs cfn-init.
func (c *checker) findOtherCallers() {
	for _, r := range c.template.Resources {
		if r.UserData != nil {
			continue
		}
		for node := range r.Get("Properties").All() {
			if namesProgram().MatchString(node.Text) && node != r.Get("Properties", "Description") && node != r.Get("Properties", "GroupDescription") {
				for id := range c.holders {
					c.mayRun[id] = true
				}
				return
			}
		}
	}
}

func (c *checker) checkCall(found call) {
	if h := c.holders[found.Resource]; h != nil && h != found.within {
		c.mayRun[h.ID], h.onLinux = true, h.onLinux || found.boot != nil
		if found.boot != nil {
			h.machines = append(h.machines, c.machine)
		}
	}
	own := c.evaluator.IsOwnStack(found.Stack)
	if !own {
		found.reach = maybe
	}
	broken := rule.InitNotFound
	if found.reach == maybe {
		broken = broken.AsWarning()
	}
	referred := c.template.Resource(c.evaluator.Name(found.Resource))
	switch c.calls++; {
	case found.BadFlag != "":
		c.callsUnseen(found.boot)
		// A later release of AWS's may know it.
		c.report(broken.AsWarning(), found.at, "the usual flags are --stack, --resource, --configsets and --region", "cfn-init has no flag %s, so it fails before it does anything", found.BadFlag)
	case found.hasStrayWord():
		c.callsUnseen(found.boot)
		c.report(broken, found.at, "name config sets after --configsets, with commas between and no spaces", "cfn-init takes a word with no flag for a file of metadata, and refuses that beside a stack")
	case found.Open || found.File != "" || c.template.Rewritten || c.calls > maxCalls:
		c.callsUnseen(found.boot)
	case found.Stack == "" || found.Resource == "":
		c.callsUnseen(found.boot)
		c.report(broken.AsWarning(), found.at, "write --stack ${AWS::StackId} --resource "+c.meantFor(found), "cfn-init needs both a stack and a resource")
	case referred != nil && own:
		c.mayRun[referred.ID] = true
		c.report(broken, found.at, "write --resource "+referred.ID, "${%s} is the resource's physical id, and cfn-init takes the logical id", referred.ID)
	case ref.In(found.Resource):
		c.callsUnseen(found.boot)
	case !own && ref.In(found.Stack) && !strings.Contains(found.Stack, ref.Unknown):
		// The stack is chosen at deploy time, and may be another.
	case c.holders[found.Resource] != nil:
		c.follow(found, c.holders[found.Resource], broken)
	default:
		c.reportNoMetadata(found, broken)
	}
}

// hasStrayWord reports a line such as one that ends in "-c first, second".
func (found call) hasStrayWord() bool {
	return found.File != "" && !ref.In(found.File) && found.Stack != "" && found.Resource != "" && (!found.Open || slices.Contains(found.ConfigSets, ""))
}

// meantFor is the resource with Init metadata that a call is most likely meant for, or a word that stands for it.
func (c *checker) meantFor(found call) string {
	if found.within != nil {
		return found.within.ID
	}
	for _, r := range related(found.boot) {
		if c.holders[r.ID] != nil {
			return r.ID
		}
	}
	return "LOGICAL_ID"
}

func (c *checker) reportNoMetadata(found call, broken rule.Rule) {
	target, meant := c.template.Resource(found.Resource), c.meantFor(found)
	if target == nil && len(c.template.Gaps) > 0 || target != nil && (target.Opaque || mayHide(target.Get("Metadata"))) {
		return
	}
	hint := "name a resource that has " + initmeta.InitKey + " under its Metadata"
	if c.holders[meant] != nil {
		// One mistake gets one finding.
		hint, c.mayRun[meant] = "write --resource "+meant, c.mayRun[meant] || found.within == nil
	}
	switch {
	case target == nil:
		c.report(broken, found.at, hint, "cfn-init reads %q, and the template has no such resource", found.Resource)
	case cfntemplate.IsAbsent(target.Get("Metadata")):
		c.report(broken, found.at, hint, "cfn-init reads %s, which has no Metadata", target.ID)
	default:
		c.report(broken.AsWarning(), found.at, hint, "cfn-init reads %s, which has no %s, so it does nothing and succeeds", target.ID, initmeta.InitKey)
	}
}

// mayHide reports a value whose keys are not all written out.
func mayHide(node *yamlx.Node) bool {
	return !cfntemplate.IsAbsent(node) && (cfntemplate.IsFunction(node) || cfntemplate.HasMacro(node))
}

// follow marks the configs that a call runs, and reports a set that no case has.
func (c *checker) follow(found call, h *holder, broken rule.Rule) {
	var missing diag.Findings
	served := false
	for _, v := range h.variants {
		if c.expansions++; c.expansions > maxExpansions {
			return
		}
		if found.in.Excludes(v.Case) || v.Case.Excludes(found.in) {
			continue
		}
		configs, findings := v.Expand(found.ConfigSets)
		v.called = v.called || found.reach != maybe
		for _, config := range configs {
			v.reached[config] = max(v.reached[config], found.reach)
		}
		switch i := slices.IndexFunc(findings, func(f diag.Finding) bool { return f.Rule == rule.InitNotFound.ID || f.Rule == rule.InputLimit.ID }); {
		case i >= 0:
			missing = append(missing, findings[i])
		case !v.HasInit && len(h.variants) == 1 && len(v.findings) == 0 && !v.Open:
			c.report(broken.AsWarning(), found.at, "give it a config, or remove the call", "the %s of %s is empty, so cfn-init does nothing and succeeds", initmeta.InitKey, h.ID)
		default:
			served = true
		}
	}
	switch {
	case served || missing == nil:
	case missing[0].Rule == rule.InputLimit.ID:
		c.add(missing[:1], false) // The limit is liftoff's, and AWS's cfn-init may be the one that runs.
	default:
		c.report(broken, found.at, missing[0].Hint, "cfn-init reads %s, and %s", h.ID, missing[0].Message)
	}
}

func (c *checker) checkRun(h *holder) {
	launches := h.UserData != nil || len(h.Sources) > 0
	// What launches nothing may hold metadata for the instances of another stack.
	if c.mayRun[h.ID] || c.template.Rewritten || len(c.template.Gaps) > 0 || len(h.Foreign) > 0 || !launches && (c.hasUnseen || !c.hasUserData) {
		return
	}
	i := slices.IndexFunc(h.variants, func(v *variant) bool { return v.HasInit })
	if i < 0 {
		return
	}
	if c.NotRun[h.ID] = h.variants[i].At; !slices.Contains(h.allowed, rule.InitNotRun.ID) {
		c.report(rule.InitNotRun, h.variants[i].At, "add this to the user data: cfn-init --stack ${AWS::StackId} --resource "+h.ID+" --region ${AWS::Region}",
			"nothing runs cfn-init for %s, so its metadata is never applied", h.ID)
	}
}
