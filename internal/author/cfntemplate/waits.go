package cfntemplate

import (
	"cmp"
	"strconv"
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

// CanWait reports whether the type takes signals.
func (r *Resource) CanWait() bool {
	return r.Type == Instance || r.Type == Group || r.Type == WaitCondition
}

// Waits lists them for every branch.
func (r *Resource) Waits() []Wait {
	var waits []Wait
	add := func(kind WaitKind, settings *yamlx.Node, timeoutKey string) *Wait {
		w := Wait{Kind: kind, At: settings.At, Timeout: defaultTimeout, TimeoutKey: timeoutKey, TimeoutAt: settings.At}
		if timeout := settings.Get(timeoutKey); timeout != nil {
			w.Timeout, w.TimeoutAt = parseTimeout(Literal(timeout)), timeout.At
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

// parseTimeout reads seconds or PT#H#M#S, and is zero for anything else.
func parseTimeout(text string) time.Duration {
	if _, err := strconv.Atoi(text); err == nil {
		text = "PT" + text + "S"
	}
	units, found := strings.CutPrefix(text, "PT")
	timeout, err := time.ParseDuration(cmp.Or(strings.ToLower(units), "0"))
	if !found || err != nil {
		return 0
	}
	return max(timeout, 0)
}
