package cfnwire

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// bootWithoutAgent is the time allowed to a node that signals by itself, and so has no deadline.
const bootWithoutAgent = 10 * time.Minute

// timeoutKind is one of the keys that limit a wait.
type timeoutKind struct {
	key   string
	limit time.Duration
	// seconds says that it is a number, not an ISO 8601 duration.
	seconds bool
}

var (
	creationTimeout = timeoutKind{key: "Timeout", limit: 12 * time.Hour}
	handleTimeout   = timeoutKind{key: "Timeout", limit: 12 * time.Hour, seconds: true}
	pauseTime       = timeoutKind{key: "PauseTime", limit: time.Hour}
)

func (k timeoutKind) format(d time.Duration) string {
	if k.seconds {
		return strconv.Itoa(int(d.Seconds()))
	}
	return "PT" + strings.ToUpper(brief(d))
}

// brief writes 1h30m for 1h30m0s.
func brief(d time.Duration) string {
	text := d.String()
	if d >= time.Minute && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d >= time.Hour && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Deadline is the request's if the template waits longer than that. Otherwise it is one
// that ends in time for the template's shortest wait, where that leaves a minute to boot in.
func Deadline(name string, data []byte, request Request) time.Duration {
	source, findings := cfntemplate.Parse(name, data)
	if findings.HasErrors() {
		return request.Deadline
	}
	w := &wiring{Request: request, template: source}
	w.plan()
	return w.fittingDeadline()
}

func (w *wiring) fittingDeadline() time.Duration {
	if w.shortestWait > w.Deadline || w.shortestWait < 2*time.Minute {
		return w.Deadline
	}
	return DeadlineWithin(w.shortestWait)
}

// DeadlineWithin is a deadline that ends in time for a wait of that length.
func DeadlineWithin(wait time.Duration) time.Duration {
	if wait < 2*time.Minute {
		return wait / 2
	}
	return wait - min(max((wait/3).Truncate(time.Minute), time.Minute), cfntemplate.Headroom)
}

// ensureTimeout makes a wait outlast the agent's deadline, so that the stack hears
// FAILURE and the evidence is saved before a rollback takes the instance.
func (w *wiring) ensureTimeout(waiter resource, policy []string, kind timeoutKind) {
	path := under(policy, kind.key)
	name := waiter.ID + "'s " + kind.key
	if w.Deadline >= kind.limit {
		hint := "set signal.timeout to " + brief(kind.limit-cfntemplate.Headroom) + " or less"
		if kind == pauseTime {
			hint += ", or update by AutoScalingReplacingUpdate"
		}
		w.refuse(rule.WireTimeout, waiter.At, hint, "%s can be at most %s, and would expire before the agent's deadline of %s", name, brief(kind.limit), brief(w.Deadline))
		return
	}
	enough := kind.format(min((cmp.Or(w.Deadline, bootWithoutAgent) + cfntemplate.Headroom + time.Minute - 1).Truncate(time.Minute), kind.limit))
	values := cfntemplate.Find(waiter.Node, path...)
	if len(values) == 0 {
		w.add(waiter, path, &yamlx.Node{Text: enough, Plain: !kind.seconds})
		return
	}
	if len(values) < len(cfntemplate.Find(waiter.Node, policy...)) || omissible(waiter.Get(path...)) {
		w.warn(rule.WireTimeout, values[0].At, "give it in every branch", "%s is left to its default in a branch of Fn::If", name)
	}
	hint := fmt.Sprintf("make it %s, remove it, or lower signal.timeout", enough)
	if kind == handleTimeout {
		hint += "; to change it in a stack that exists, " + cfntemplate.RenameCondition
	}
	for _, value := range values {
		text, at, known := w.presumed(waiter, value)
		d, valid := cfntemplate.ParseTimeout(text)
		if d > 0 {
			w.shortestWait = min(cmp.Or(w.shortestWait, d), d)
		}
		switch {
		case !known:
			w.warn(rule.WireTimeout, value.At, "see that it is at least "+enough, "cannot tell whether %s outlasts the agent's deadline of %s", name, brief(w.Deadline))
		case !valid || kind.seconds == strings.HasPrefix(text, "PT") || d > kind.limit:
			w.refuse(rule.WireTimeout, at, "make it "+enough, "%s is %q, and CloudFormation takes a time of at most %s", name, text, kind.format(kind.limit))
		case d <= w.Deadline:
			w.refuse(rule.WireTimeout, at, hint, "%s of %s would expire before the agent's deadline of %s, and the stack would fail without a cause", name, text, brief(w.Deadline))
		case d < min(w.Deadline+time.Minute, kind.limit):
			w.warn(rule.WireTimeout, at, hint, "%s of %s leaves the instance under a minute to start, beyond the agent's deadline of %s", name, text, brief(w.Deadline))
		}
	}
}

// presumed is a value's text when each parameter has its default, and where to change it.
func (w *wiring) presumed(owner resource, value *yamlx.Node) (text string, at diag.Position, known bool) {
	at = value.At
	if fallback := w.template.Parameters[cfntemplate.Referent(value)].Default; fallback != nil {
		at = fallback.At
	}
	text, known = w.template.Evaluator(cfntemplate.Inputs{Defaults: true}).Known(owner, value)
	return text, at, known
}

// omissible reports whether a branch of an Fn::If is AWS::NoValue.
func omissible(n *yamlx.Node) bool {
	if name, argument := cfntemplate.Function(n); name == "Fn::If" && len(argument.Items) == 3 {
		return omissible(argument.Items[1]) || omissible(argument.Items[2])
	}
	return n != nil && cfntemplate.IsAbsent(n)
}
