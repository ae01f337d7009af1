package build

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const planPartName = "00-liftoff"

// applyOptions comes before refs are filled, so that an overridden ref needs no value.
func (b *builder) applyOptions() {
	b.chooseTarget()
	b.spec.Allow = b.allow
	b.spec.Assets = cmp.Or(plan.Value{Text: b.options.Assets}, b.spec.Assets)
	agent := &b.spec.Agent
	agent.SHA256 = cmp.Or(plan.Value{Text: b.options.AgentSHA256}, agent.SHA256)
	if b.options.AgentURL != "" {
		*agent = plan.Agent{Download: plan.Download{URL: plan.Value{Text: b.options.AgentURL}, SHA256: agent.SHA256}}
	}
	b.lockAgent()
	signal := &b.spec.Signal
	signal.Stack = cmp.Or(plan.Value{Text: b.options.Stack}, signal.Stack)
	signal.Resource = cmp.Or(plan.Value{Text: b.options.Resource}, signal.Resource)
	b.applyGiven()
	if (b.marks != nil || b.options.MayDefer) && signal.Resource.IsSet() && !signal.Discover {
		signal.Stack = cmp.Or(signal.Stack, plan.Value{Ref: ownStack})
	}
	signal.Timeout = cmp.Or(plan.Duration(b.options.Timeout), signal.Timeout)
	if signal.Timeout < 0 {
		b.fail(rule.InvalidPlan, b.home, "give a length of time such as 15m", "the timeout is negative")
	}
}

// planPart is the plan and the boothook that carries it, or nothing if no agent is needed.
func (b *builder) planPart() (plan.Plan, []mime.Part) {
	p := b.spec.Plan
	unread := b.loadSteps(&p)
	sources := b.sources()
	for _, inherited := range b.inherited {
		b.inherit(&p, inherited, sources)
	}
	if !needsAgent(p) && !b.spec.Positions.Has("signal") {
		return plan.Plan{}, nil
	}
	b.refuseSelfSignals()
	p.Sources, p.Node = sources, p.Node || b.isNode()
	b.checkJoinIsAwaited(p)
	b.awaitAfterJoin(&p)
	p.Signal.Timeout = cmp.Or(p.Signal.Timeout, plan.Duration(plan.DefaultTimeout))
	p.Version = p.LowestVersion()
	for _, problem := range p.Validate() {
		if !slices.Contains(unread, problem.Path) {
			b.fail(rule.InvalidPlan, b.spec.Positions.At(problem.Path), problem.Hint, "%s", problem.Message)
		}
	}
	body, err := b.carrier(p)
	if err != nil {
		b.fail(rule.InvalidPlan, b.home, "", "cannot write the plan: %v", err)
	}
	part := mime.Part{Type: mime.TypeBoothook, Name: planPartName, Body: b.marks.encodeEach(body)}
	b.shares = append(b.shares, share{"the plan (steps, env and the agent's boothook)", part})
	return p, []mime.Part{part}
}

// needsAgent leaves out the allow list, which also serves the build itself.
func needsAgent(p plan.Plan) bool {
	p.Allow = nil
	return !isEmpty(reflect.ValueOf(p))
}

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

// sources names each script and boothook as its author knows it. Of two with
// the same content, the first is the one that would fail first.
func (b *builder) sources() map[string]string {
	sources := map[string]string{}
	for _, p := range slices.Backward(b.pieces) {
		// The content of one with refs is not known yet, so it goes by its part's name.
		if (p.IsScript() || p.Type == mime.TypeBoothook) && !b.marks.areIn(p.Body) {
			sources[plan.SourceKey(p.Body)] = p.source
		}
	}
	return sources
}

// inherit carries over the plan of user data that liftoff built before. This
// build's signal settings and agent win; any other setting may come from only one of them.
func (b *builder) inherit(p *plan.Plan, inherited inheritedPlan, sources map[string]string) {
	old := inherited.plan
	maps.DeleteFunc(old.Sources, func(key, _ string) bool { return sources[key] == "" })
	maps.Copy(sources, old.Sources)
	fillGaps(reflect.ValueOf(&p.Signal).Elem(), reflect.ValueOf(old.Signal))
	for _, ruleID := range old.Allow {
		if !slices.Contains(p.Allow, ruleID) {
			p.Allow = append(p.Allow, ruleID)
		}
	}
	old.Agent, p.Node = cmp.Or(p.Agent, old.Agent), p.Node || old.Node
	p.Files = slices.Concat(old.Files, p.Files)
	old.Version, old.Sources, old.Allow, old.Signal = 0, nil, nil, p.Signal
	if clashes := fillGaps(reflect.ValueOf(p).Elem(), reflect.ValueOf(old)); len(clashes) > 0 {
		b.fail(rule.ExistingPlan, inherited.at, "build from the original files instead",
			"this user data already has a plan, with different %s", strings.Join(clashes, " and "))
		return
	}
	b.report(rule.ExistingPlan.As(diag.Note).At(inherited.at, "", "this user data already has a plan, which is carried over"))
}

// fillGaps copies the fields that into lacks, and lists those on which the two differ.
func fillGaps(into, from reflect.Value) (clashes []string) {
	for _, field := range yamlx.Fields(into.Type()) {
		mine, theirs := into.FieldByIndex(field.Index), from.FieldByIndex(field.Index)
		if isEmpty(mine) {
			mine.Set(theirs)
		} else if !isEmpty(theirs) && !reflect.DeepEqual(mine.Interface(), theirs.Interface()) {
			clashes = append(clashes, field.Key)
		}
	}
	return clashes
}

// isEmpty is IsZero, except that a list or map without entries counts too.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Map, reflect.Slice:
		return v.Len() == 0
	case reflect.Struct:
		for _, field := range v.Fields() {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	default:
		return v.IsZero()
	}
}
