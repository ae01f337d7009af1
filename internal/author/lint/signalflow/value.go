package signalflow

import (
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
)

// These stand in a value's text for what the script does not spell out.
const (
	unknown = selfsignal.Unknown
	// nonzero is any exit status but 0.
	nonzero     = "\uE001"
	placeholder = selfsignal.Placeholder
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

func valuesOf(words []string) []value {
	values := make([]value, len(words))
	for i, word := range words {
		values[i].text = word
	}
	return values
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

// literal is empty unless all of the text is known.
func (v value) literal() string {
	if strings.ContainsAny(v.text, unknown+nonzero) {
		return ""
	}
	return v.text
}

// verdict is what a signal tells the stack.
type verdict uint8

const (
	unsent verdict = iota
	success
	failure
	// doubtful is a verdict that cannot be told from the text.
	doubtful
)

// asStatus reads the value as an exit status.
func (v value) asStatus() verdict {
	switch number, err := strconv.Atoi(v.text); {
	case v.text == nonzero, err == nil && number != 0:
		return failure
	case err == nil:
		return success
	}
	return doubtful
}

// asOneOf reads the value as the word for success or the word for failure.
func (v value) asOneOf(good, bad string) verdict {
	switch v.text {
	case good:
		return success
	case bad:
		return failure
	}
	return doubtful
}
