package selfsignal

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/mime"
)

// anyOptions is like Unknown, for text that may well hold -e or --success.
const anyOptions = "\uE001"

// MaySendSuccess reports whether the parts have a call that is not sure to send
// FAILURE. Only then can the SUCCESS be left to them.
func MaySendSuccess(parts []mime.Part) bool {
	return slices.ContainsFunc(narrow.parts(parts), func(c Command) bool { return !c.onlyFails() })
}

// onlyFails reads the options as cfn-signal does: the last of each counts, and
// either one can make it a FAILURE.
func (c Command) onlyFails() bool {
	words := c.Words[1:]
	if path.Base(c.Words[0]) == liftoff && words[0] == "exec" {
		return false
	}
	var badExit, unsuccessful bool
	for len(words) > 0 && words[0] != "--" {
		word := words[0]
		words = words[1:]
		name, value, needsValue := option(word)
		if needsValue && len(words) > 0 {
			value, words = words[0], words[1:]
		}
		switch {
		case isExitCode(name):
			code, err := strconv.ParseInt(value, 0, 64)
			badExit = err == nil && code != 0
		case isSuccess(name):
			unsuccessful = value == "false"
		case name == "" && strings.Contains(word, anyOptions):
			badExit, unsuccessful = false, false
		}
	}
	return badExit || unsuccessful
}

// option takes a word apart. The name is empty if it is no option.
func option(word string) (name, value string, needsValue bool) {
	switch {
	case strings.HasPrefix(word, "--"):
		name, value, joined := strings.Cut(word, "=")
		return name, value, !joined && name != "--mark-unhealthy"
	case strings.HasPrefix(word, "-") && len(word) > 1:
		return word[:2], word[2:], len(word) == 2
	}
	return "", "", false
}

func isExitCode(name string) bool { return name == "-e" || abbreviates(name, "--e", "--exit-code") }

func isSuccess(name string) bool { return name == "-s" || abbreviates(name, "--su", "--success") }

func abbreviates(name, shortest, whole string) bool {
	return strings.HasPrefix(name, shortest) && strings.HasPrefix(whole, name)
}

func hasOutcome(text string) bool {
	return strings.Contains(text, anyOptions) || slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		name, _, _ := option(word)
		return isExitCode(name) || isSuccess(name)
	})
}

// mayChangeOutcome reports whether a variable that had one value and gets another
// leaves open what a call that uses it sends.
func mayChangeOutcome(earlier, value string) bool {
	isOneCommand := mentionsSignal(value) && (earlier == "" || earlier == value)
	return !isOneCommand && (hasOutcome(earlier) || hasOutcome(value))
}

// withAnyOptions is the value of such a variable. It keeps the program, if there is one.
func withAnyOptions(earlier, value string) string {
	for _, command := range []string{value, earlier} {
		if mentionsSignal(command) {
			return command[:min(len(command), maxValue)] + " " + anyOptions
		}
	}
	return anyOptions
}

// onlyAsProgram trusts a variable's fallback to name a program, but not to be the outcome.
func onlyAsProgram(fallback string) string {
	if hasOutcome(fallback) {
		return withAnyOptions("", fallback)
	}
	if _, err := strconv.ParseInt(fallback, 0, 64); err == nil || fallback == "false" {
		return Unknown
	}
	return fallback
}
