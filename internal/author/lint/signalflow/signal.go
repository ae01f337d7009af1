package signalflow

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// bodyKey tells a wait handle's JSON from any other.
const bodyKey = "UniqueId"

// signal is what one command sends, and where to.
type signal struct {
	stack, resource, handle value
	verdict                 verdict
	// status is the argument that the verdict comes from.
	status value
	// wraps says that it is liftoff exec, which signals how its own command ends.
	wraps bool
}

// readSignal takes a command from its program on. writesBody says that the script
// has a handle's JSON somewhere, so that a file which curl uploads may hold it.
func readSignal(words []value, writesBody bool) (s signal, signals bool) {
	program, args := path.Base(words[0].text), words[1:]
	has := func(word string) bool {
		return slices.ContainsFunc(args, func(arg value) bool { return arg.text == word })
	}
	switch {
	case program == "cfn-signal":
		return readFlags(args, false)
	case program == "liftoff" && len(args) > 0 && (args[0].text == "signal" || args[0].text == "exec"):
		return readFlags(args[1:], args[0].text == "exec")
	case program == "aws" && has("cloudformation") && has("signal-resource") && !has("help"):
		s = signal{stack: option(args, "--stack-name"), resource: option(args, "--logical-resource-id"), status: option(args, "--status")}
		s.verdict = s.status.asOneOf("SUCCESS", "FAILURE")
		return s, true
	case program == "curl":
		return readCurl(args, writesBody)
	}
	return s, false
}

// cutOption takes the first argument apart, as an option with a value.
func cutOption(args []value) (name string, given value, rest []value) {
	first := args[0]
	name, attached, joined := strings.Cut(first.text, "=")
	if !strings.HasPrefix(first.text, "--") && len(first.text) > 2 {
		name, attached, joined = first.text[:2], first.text[2:], true
	}
	if joined || len(args) == 1 {
		return name, first.with(attached), args[1:]
	}
	return name, args[1], args[2:]
}

// option is the value of the first of the options that has one of the names.
func option(args []value, names ...string) value {
	for i := range args {
		if name, given, _ := cutOption(args[i:]); slices.Contains(names, name) {
			return given
		}
	}
	return value{}
}

// readFlags reads as cfn-signal does, for which a unique prefix names a flag.
func readFlags(args []value, wraps bool) (s signal, signals bool) {
	s = signal{verdict: success, wraps: wraps}
	decide := func(v verdict, status value) {
		if s.verdict != failure && (v != success || s.verdict == success) {
			s.verdict, s.status = v, status
		}
	}
	var given, hidden bool
	for len(args) > 0 && args[0].text != "--" {
		first := args[0]
		switch {
		case first.text == "-h", first.text == "--help", first.text == "--version":
			return s, false
		case first.text == "--mark-unhealthy":
			args = args[1:]
			continue
		case !strings.HasPrefix(first.text, "-"):
			if s.handle.text == "" && (!wraps || mayBeHandle(first.text)) {
				s.handle = first
			}
			hidden = hidden || strings.HasPrefix(first.text, unknown)
			if args = args[1:]; wraps && s.handle != first {
				args = nil
			}
			continue
		}
		name, v, rest := cutOption(args)
		starts := func(shortest, whole string) bool {
			return strings.HasPrefix(name, shortest) && strings.HasPrefix(whole, name)
		}
		switch args = rest; {
		case name == "-e", starts("--e", "--exit-code"):
			given = true
			decide(v.asStatus(), v)
		case name == "-s", starts("--su", "--success"):
			given = true
			decide(v.asOneOf("true", "false"), v)
		case starts("--st", "--stack"):
			s.stack = v
		case starts("--res", "--resource"):
			s.resource = v
		case name == "--handle":
			s.handle = v
		}
	}
	if hidden && !given && !wraps {
		s.verdict = doubtful
	}
	return s, true
}

func mayBeHandle(word string) bool {
	return strings.HasPrefix(word, "http") || strings.HasPrefix(word, placeholder) || strings.HasPrefix(word, unknown)
}

var bodyStatus = lazyregexp.New(`"Status"\s*:\s*"(\w+)"`)

func readCurl(args []value, writesBody bool) (s signal, signals bool) {
	body, file := option(args, "-d", "--data", "--data-binary", "--data-raw"), option(args, "-T", "--upload-file")
	if file.text == "" && (body.text == "" || option(args, "-X", "--request").text != "PUT") {
		return s, false
	}
	for i, arg := range args {
		isValue := i > 0 && slices.Contains([]string{"-H", "--header", "-o", "--output", "-x", "--proxy", "--retry"}, args[i-1].text)
		if mayBeHandle(arg.text) && !isValue && (s.handle.text == "" || arg != body && arg != file) {
			s.handle = arg
		}
	}
	named := strings.Contains(s.handle.text, "cloudformation-waitcondition")
	bodyElsewhere := file.text != "" || strings.HasPrefix(body.text, "@") || body.text == unknown
	if !named && !strings.Contains(body.text, bodyKey) && (!writesBody || !bodyElsewhere || strings.HasPrefix(s.handle.text, "http")) {
		return s, false
	}
	s.verdict = doubtful
	if match := bodyStatus().FindStringSubmatch(body.text); match != nil {
		s.verdict = value{text: match[1]}.asOneOf("SUCCESS", "FAILURE")
	}
	return s, true
}
