package cfntemplate

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// WaitKind is the setting that makes a resource wait, worded for a message.
type WaitKind string

// The kinds of wait.
const (
	OnCreation      WaitKind = "CreationPolicy"
	OnRollingUpdate WaitKind = "rolling update"
	OnHandle        WaitKind = "wait condition"
)

// Wait is one way in which a resource waits for signals.
type Wait struct {
	Kind WaitKind
	At   diag.Position
	// Optional means that a value given at deploy time can turn the wait off.
	Optional bool
	// Timeout is zero if it is not known. TimeoutKey is the key that sets it,
	// and TimeoutAt its value's place, or At for the default.
	Timeout    time.Duration
	TimeoutKey string
	TimeoutAt  diag.Position
	// Handles are the logical ids that a wait condition's Handle mentions.
	Handles []string
}

const defaultTimeout = 5 * time.Minute

// Headroom is what a wait should have beyond the agent's deadline: CloudFormation's
// clock starts before the instance does, and the agent's after it.
const Headroom = 5 * time.Minute

// CanWait reports whether the type takes signals.
func (r *Resource) CanWait() bool { return r.Is(Instance, Group, WaitCondition) }

// WaitsOn gives the waits that a signal to a logical id counts towards. A handle's are those of its conditions.
func (t *Template) WaitsOn(id string) []Wait { return t.waits[id] }

// linkWaits fills in what WaitsOn gives, and the fields of each handle.
func (t *Template) linkWaits() {
	for _, handle := range t.mentioned(WaitHandle, t.Root.Get("Outputs")) {
		handle.Given, handle.Exported = true, true
	}
	for _, r := range t.Resources {
		for _, wait := range r.Waits() {
			for _, id := range append([]string{r.ID}, wait.Handles...) {
				t.waits[id] = append(t.waits[id], wait)
			}
		}
		uses := r.Node
		if r.Is(WaitCondition) {
			uses = r.Get("Metadata")
			for _, handle := range t.mentioned(WaitHandle, r.Get("Properties")) {
				handle.Conditions = append(handle.Conditions, r)
			}
		}
		for _, handle := range t.mentioned(WaitHandle, uses) {
			handle.Given, handle.Exported = true, handle.Exported || r.Is("AWS::CloudFormation::Stack")
		}
	}
}

// Waiters are the resources that wait for a user data with this value: its
// launchers, and the wait conditions that it names by logical id or by handle.
func (t *Template) Waiters(u *UserData, value *Value) []*Resource {
	return slices.DeleteFunc(slices.Clone(t.Resources), func(r *Resource) bool {
		launches := slices.Contains(u.Launchers, r)
		return !launches && !r.Is(WaitCondition) || !slices.ContainsFunc(r.Waits(), func(wait Wait) bool {
			return launches || bytes.Contains(value.Data, []byte(r.ID)) ||
				slices.ContainsFunc(value.References, func(used Reference) bool { return slices.Contains(wait.Handles, used.Name) })
		})
	})
}

// Waits lists them for every branch.
func (r *Resource) Waits() []Wait {
	var waits []Wait
	add := func(kind WaitKind, settings *yamlx.Node, timeoutKey string) *Wait {
		w := Wait{Kind: kind, At: settings.At, Timeout: defaultTimeout, TimeoutKey: timeoutKey, TimeoutAt: settings.At}
		if timeout := settings.Get(timeoutKey); timeout != nil {
			w.Timeout, _ = ParseTimeout(Literal(timeout))
			w.TimeoutAt = timeout.At
		}
		waits = append(waits, w)
		return &waits[len(waits)-1]
	}
	if !r.CanWait() {
		return nil
	}
	for _, policy := range Find(r.Node, "CreationPolicy") {
		signals := Find(policy, "ResourceSignal")
		if policy.Get("ResourceSignal") == nil && r.Type == WaitCondition {
			signals = []*yamlx.Node{policy}
		}
		for _, signal := range signals {
			if Literal(signal.Get("Count")) != "0" {
				add(OnCreation, signal, "Timeout")
			}
		}
	}
	for _, update := range Find(r.Node, "UpdatePolicy", "AutoScalingRollingUpdate") {
		flag := update.Get("WaitOnResourceSignals")
		if function, _ := Function(flag); function != "" || IsTrue(flag) {
			add(OnRollingUpdate, update, "PauseTime").Optional = function != ""
		}
	}
	for _, properties := range Find(r.Node, "Properties") {
		if handle := properties.Get("Handle"); r.Type == WaitCondition && handle != nil && Literal(properties.Get("Count")) != "0" {
			add(OnHandle, properties, "Timeout").Handles = Mentions(handle)
		}
	}
	return waits
}

// ParseTimeout reads seconds or PT#H#M#S. Anything else is zero, and not valid.
func ParseTimeout(text string) (timeout time.Duration, valid bool) {
	units, found := strings.CutPrefix(text, "PT")
	if !found && strings.Trim(text, "0123456789") == "" {
		units += "S"
	} else if !found {
		return 0, false
	}
	timeout, err := time.ParseDuration(strings.ToLower(units))
	return max(timeout, 0), err == nil
}
