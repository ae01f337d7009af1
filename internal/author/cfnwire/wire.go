// Package cfnwire puts user data, and the policies that wait for its signal, into a
// CloudFormation template without disturbing the rest of its text.
package cfnwire

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Request is built user data, and whom it signals.
type Request struct {
	// UserData is the value of the UserData property.
	UserData *yamlx.Node
	// Refs are the names that it leaves to CloudFormation.
	Refs []Setting
	// Functions are those that it leaves likewise. Their refs belong among Refs.
	Functions []cfnexpr.Expr
	// Stack, Resource and Handle are the signal's targets, each zero if there is none.
	Stack, Resource, Handle Setting
	// Discover says that an instance without a Resource signals what launched it.
	Discover bool
	// Built is what the wired template is checked against.
	Built stack.Built
	// Deadline is the agent's, or zero if the user data has no plan.
	Deadline time.Duration
	// ManagedNode says that it was built for an EKS managed node group, and
	// CustomImage that it was built for one whose launch template names an image.
	ManagedNode, CustomImage bool
	// Launcher is the logical id of what is to get the user data, if the user has said.
	Launcher string
	// Grant is nil if roles are to be left alone.
	Grant *Grant
}

// Setting is a value of the spec: either text or the name of a ref.
type Setting struct {
	Text, Ref string
	At        diag.Position
	// A ref within a function may stand where a list belongs, or in a branch of an If.
	isList, isGuarded bool
}

func (s Setting) given() bool { return s.Text != "" || s.Ref != "" }

// Change is one thing that was done to the template.
type Change struct {
	// At is in the source template.
	At   diag.Position
	Text string
}

// CloudFormation's limits on a template: in a request, and in S3.
const (
	maxInlineBytes = 51_200
	maxBytes       = cfntemplate.MaxTemplate
)

// Template gives the wired template and what was changed, or else findings with an error.
func Template(name string, data []byte, requests ...Request) ([]byte, []Change, diag.Findings) {
	source, findings := parse(name, string(textfile.Decode(data)))
	if findings.HasErrors() {
		return nil, nil, findings
	}
	w := &wiring{template: source.Template}
	for _, request := range requests {
		one := &wiring{Request: request, template: source.Template}
		one.plan()
		w.join(one)
	}
	if w.findings.HasErrors() {
		return nil, nil, w.findings
	}
	text, changes := w.apply(source)
	if w.findings.HasErrors() {
		return nil, nil, w.findings
	}
	if w.findings = append(w.findings, checkResult(source.Template, text, requests...)...); w.findings.HasErrors() {
		return nil, nil, w.findings
	}
	if mark := "\ufeff"; bytes.HasPrefix(data, []byte(mark)) {
		text = mark + text
	}
	return []byte(text), changes, w.findings
}

// A resource is a launcher if it starts instances, and a holder if it has their user data. An instance can be both.
type resource = *cfntemplate.Resource

// wiring plans every edit against the source template, so that findings have its lines.
type wiring struct {
	Request
	template *cfntemplate.Template
	// holds are the holders that get the user data.
	holds []resource
	// shortestWait is the least of the timeouts that the template gives for the signal, or zero.
	shortestWait time.Duration
	edits        []edit
	findings     diag.Findings
}

type edit struct {
	resource resource
	path     []string
	value    *yamlx.Node
	// says is the change in words.
	says string
}

func (w *wiring) refuse(r rule.Rule, at diag.Position, hint, format string, args ...any) {
	if finding := r.At(at, hint, format, args...); !slices.Contains(w.findings, finding) {
		w.findings = append(w.findings, finding)
	}
}

func (w *wiring) warn(r rule.Rule, at diag.Position, hint, format string, args ...any) {
	r.Severity = diag.Warning
	w.refuse(r, at, hint, format, args...)
}

func (w *wiring) plan() {
	waiter := w.waiter()
	if w.findings.HasErrors() {
		return
	}
	conditions := w.handleConditions()
	launchers, holders := w.destination(waiter)
	w.checkRefs(holders)
	w.checkFunctions()
	if w.findings.HasErrors() {
		return
	}
	w.holds = holders
	for _, holder := range holders {
		w.setUserData(holder)
	}
	for _, launcher := range launchers {
		w.checkLauncher(launcher, holders)
		if launcher == waiter || w.discovers() {
			w.awaitLauncher(launcher)
		} else {
			w.checkUnsignalled(launcher)
		}
		if w.Grant != nil {
			w.grant(launcher, waiter)
		}
	}
	if waiter.Is(cfntemplate.WaitCondition) {
		conditions = append(conditions, waiter)
	}
	for _, condition := range conditions {
		w.awaitCondition(condition, launchers[0])
	}
}

func (w *wiring) discovers() bool { return w.Discover && !w.Resource.given() }

func (w *wiring) setUserData(holder resource) {
	path := holder.UserData.Path
	old := holder.Get(path...)
	if same(old, w.UserData) {
		return
	}
	verb := "added "
	if !cfntemplate.IsAbsent(old) {
		verb = "replaced "
		w.checkAbandonedHandles(holder, old)
		if !isBuilt(old) {
			w.warn(rule.WireReplace, old.At, replacedHint, "the user data that %s had is left out", holder.ID)
		}
	}
	w.edits = append(w.edits, edit{holder, path, w.UserData, verb + strings.Join(path, ".")})
}

// isBuilt recognises user data with a plan, which can only have come from an earlier build.
func isBuilt(userData *yamlx.Node) bool { return bytes.Contains(userData.JSON(), []byte("00-liftoff")) }

func (w *wiring) apply(source document) (string, []Change) {
	var changes []Change
	wired := source
	for _, e := range w.edits {
		var done bool
		if wired, done = wired.set(append([]string{"Resources", e.resource.ID}, e.path...), e.value); !done {
			w.refuseShape(source, e)
			return "", nil
		}
		changes = append(changes, Change{e.resource.At, e.resource.ID + ": " + e.says})
	}
	w.checkCycles(wired.Template)
	const hint = "move resources into a nested stack, or download large files at boot"
	switch at := (diag.Position{File: source.name}); {
	case len(wired.text) > maxBytes:
		w.refuse(rule.WireSize, at, hint, "the wired template would have %d bytes, and CloudFormation takes %d", len(wired.text), maxBytes)
	case len(wired.text) > maxInlineBytes && len(source.text) <= maxInlineBytes:
		w.warn(rule.WireSize, at, "deploy it from S3, as with aws cloudformation deploy --s3-bucket", "the wired template has %d bytes, and a request holds %d", len(wired.text), maxInlineBytes)
	}
	return wired.text, changes
}

func (w *wiring) refuseShape(source document, e edit) {
	const paste = ", or set it yourself: --format cloudformation prints the user data"
	name := strings.Join(append([]string{e.resource.ID}, e.path...), ".")
	for depth := range e.path {
		if n := e.resource.Get(e.path[:depth]...); !cfntemplate.IsAbsent(n) && (n.Kind != yamlx.Mapping || cfntemplate.IsFunction(n)) {
			w.refuse(rule.WireShape, n.At, "write it as a plain mapping"+paste, "cannot set %s inside %s", name, describe(n))
			return
		}
	}
	cause := "an anchor, an alias or a merge key shares it with another place, or its layout is unusual"
	if source.JSON {
		cause = "its layout is unusual"
	}
	w.refuse(rule.WireShape, e.resource.At, "write "+e.resource.ID+" out in full"+paste, "cannot set %s without changing something else: %s", name, cause)
}

func describe(n *yamlx.Node) string {
	if name, _ := cfntemplate.Function(n); name != "" {
		return name
	}
	return n.Describe()
}
