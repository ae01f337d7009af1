package signalflow

import (
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
)

// These stand in a value's text for what the script does not spell out.
const (
	unknown = ref.Unknown
	// nonzero is any exit status but 0.
	nonzero = "\uE001"
)

// value is a word, a variable or an exit status.
type value struct {
	text string
	// masks names the source of a status that is 0 whatever failed before it.
	masks string
	// failed says that the text comes from the status of a command that failed.
	failed bool
	// computed says that it comes from any exit status.
	computed bool
}

func textsOf(values []value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.text
	}
	return texts
}

// with keeps where a value came from, and changes its text.
func (v value) with(text string) value {
	v.text = text
	return v
}

// asStatus reads the value as an exit status.
func (v value) asStatus() selfsignal.Outcome {
	if v.text == nonzero {
		return selfsignal.Failure
	}
	return selfsignal.OfExitCode(v.text)
}

// signal is what one command sends.
type signal struct {
	selfsignal.Signal
	// status is the argument that the outcome comes from.
	status value
}

// unsent is the outcome of a path that has not signalled.
const unsent selfsignal.Outcome = 0

func (t *tracer) readSignal(words []value) (signal, bool) {
	texts := textsOf(words)
	for i, text := range texts {
		texts[i] = strings.ReplaceAll(text, nonzero, "1")
	}
	sent, signals := selfsignal.Read(texts, t.writesBody)
	if sent.OutcomeAt == 0 {
		return signal{Signal: sent}, signals
	}
	return signal{sent, words[sent.OutcomeAt]}, signals
}
