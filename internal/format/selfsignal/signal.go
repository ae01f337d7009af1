package selfsignal

import (
	"math/big"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

const (
	cfnSignal  = "cfn-signal"
	liftoff    = "liftoff"
	bodyKey    = "UniqueId"
	handleHost = "cloudformation-waitcondition"
)

// senders are the programs that Read knows.
var senders = []string{cfnSignal, liftoff, "aws", "curl"}

// MaySignal is a quick test, which a text must pass to hold a signal.
func MaySignal(text string) bool {
	return strings.Contains(text, cfnSignal) || strings.Count(text, liftoff) > strings.Count(text, ref.Prefix) ||
		strings.Contains(text, "signal-resource") || strings.Contains(text, bodyKey) || strings.Contains(text, handleHost)
}

// Outcome is what a signal tells the stack. Zero is no signal.
type Outcome uint8

// The outcomes. Where two options differ, the greater one holds.
const (
	Success Outcome = iota + 1
	// Doubtful cannot be told from the text.
	Doubtful
	Failure
)

// Signal is what one command sends, and where to.
type Signal struct {
	Stack, Resource, Handle string
	// ID is the unique id, if the command gives one.
	ID      string
	Outcome Outcome
	// OutcomeAt is the index of the last word that gives cfn-signal or aws the outcome, or else 0.
	OutcomeAt int
	// Wraps says that it is liftoff exec, which signals how its own command ends.
	Wraps bool
}

// Read says whether a command, from its program on, sends a signal. writesBody says
// that the script has a handle's JSON somewhere, so that a file which curl uploads may hold it.
func Read(words []string, writesBody bool) (s Signal, signals bool) {
	switch program := path.Base(words[0]); {
	case program == cfnSignal:
		return readFlags(words, 1, false)
	case program == liftoff && len(words) > 1 && (words[1] == "signal" || words[1] == "exec"):
		return readFlags(words, 2, words[1] == "exec")
	case program == "aws" && slices.Contains(words, "cloudformation") && slices.Contains(words, "signal-resource") && !slices.Contains(words, "help"):
		status, at := option(words, "--status")
		s.Stack, _ = option(words, "--stack-name")
		s.Resource, _ = option(words, "--logical-resource-id")
		s.ID, _ = option(words, "--unique-id")
		if s.Outcome, s.OutcomeAt = oneOf(status, "SUCCESS", "FAILURE"), at; slices.Contains(words[at:], anyOptions) {
			s.Outcome = Doubtful
		}
		return s, true
	case program == "curl":
		return readCurl(words, writesBody)
	}
	return s, false
}

// FlagNames are the long flags of cfn-signal.
var FlagNames = []string{
	"exit-code", "success", "stack", "resource", "id", "reason", "data", "region", "url",
	"credential-file", "role", "access-key", "secret-key", "http-proxy", "https-proxy", "help",
}

// FlagName lets a unique prefix stand for one of FlagNames, as GNU parsers do. Any other
// flag must be spelt out, so that adding one never makes a script's prefix ambiguous.
func FlagName(given string) string {
	matches := slices.DeleteFunc(slices.Clone(FlagNames), func(name string) bool { return !strings.HasPrefix(name, given) })
	if len(matches) == 1 {
		return matches[0]
	}
	return given
}

// OfExitCode reads the value of --exit-code. As in cfn-signal, a leading 0 makes it octal, and it has no bounds.
func OfExitCode(text string) Outcome {
	if code, valid := new(big.Int).SetString(strings.TrimSpace(text), 0); !valid {
		return Doubtful
	} else if code.Sign() != 0 {
		return Failure
	}
	return Success
}

// OfSuccess reads the value of --success.
func OfSuccess(text string) Outcome { return oneOf(text, "true", "false") }

func oneOf(text, good, bad string) Outcome {
	switch text {
	case good:
		return Success
	case bad:
		return Failure
	}
	return Doubtful
}

// readFlags reads as cfn-signal does: the last of each flag counts, and either
// --exit-code or --success can make it a FAILURE.
func readFlags(words []string, first int, wraps bool) (s Signal, signals bool) {
	exit, success, hidden := Success, Success, false
	for i := first; i < len(words) && words[i] != "--"; i++ {
		word := words[i]
		if !strings.HasPrefix(word, "-") {
			if s.Handle == "" && (!wraps || mayBeHandle(word)) {
				s.Handle = word
			} else if wraps {
				break
			}
			if hidden = hidden || strings.HasPrefix(word, ref.Unknown); strings.Contains(word, anyOptions) && !wraps {
				exit, success = Doubtful, Doubtful
			}
			continue
		}
		name, value, at := cutFlag(words, i)
		switch name {
		case "-h", "--help", "--version":
			return s, false
		case "--mark-unhealthy", "-v": // cfn-init's -v is often copied here by mistake, and has no value.
			continue
		case "-e", "--exit-code":
			exit, s.OutcomeAt = OfExitCode(value), at
		case "-s", "--success":
			success, s.OutcomeAt = OfSuccess(value), at
		case "--stack":
			s.Stack = value
		case "--resource":
			s.Resource = value
		case "-i", "--id":
			s.ID = value
		case "--handle":
			s.Handle = value
		}
		i = at
	}
	if s.Outcome, s.Wraps = max(exit, success), wraps; hidden && s.OutcomeAt == 0 && !wraps {
		s.Outcome = Doubtful
	}
	return s, true
}

// cutFlag is cutOption for cfn-signal, with a long name spelt out.
func cutFlag(words []string, i int) (name, value string, at int) {
	if name, value, at = cutOption(words, i); strings.HasPrefix(name, "--") {
		name = "--" + FlagName(name[2:])
	}
	return name, value, at
}

// cutOption takes a word for an option with a value. at is the index of the word that holds the value.
func cutOption(words []string, i int) (name, value string, at int) {
	name, value, joined := strings.Cut(words[i], "=")
	if !strings.HasPrefix(words[i], "--") && len(words[i]) > 2 {
		name, value, joined = words[i][:2], words[i][2:], true
	}
	if joined || i+1 == len(words) {
		return name, value, i
	}
	return name, words[i+1], i + 1
}

// option is the value of the first option that has one of the names, and its index or 0.
func option(words []string, names ...string) (string, int) {
	for i := range words {
		if name, value, at := cutOption(words, i); slices.Contains(names, name) {
			return value, at
		}
	}
	return "", 0
}

func mayBeHandle(word string) bool { return strings.HasPrefix(word, "http") || ref.Starts(word) }

var bodyStatus = lazyregexp.New(`"Status\\?"\s*:\s*\\?"(\w+)\\?"`)

var bodyKeyInJSON = lazyregexp.New(bodyKey + `\\*"\s*:`)

// HasBody reports whether text holds a handle's JSON.
func HasBody(text string) bool {
	return strings.Contains(text, bodyKey) && bodyKeyInJSON().MatchString(text)
}

// readCurl never takes a URL for a handle's that names another host.
func readCurl(all []string, writesBody bool) (s Signal, signals bool) {
	words := shell.SplitClusters(all, "dHoTxX")
	body, _ := option(words, "-d", "--data", "--data-binary", "--data-raw")
	file, _ := option(words, "-T", "--upload-file")
	if method, _ := option(words, "-X", "--request"); file == "" && (body == "" || method != "PUT") {
		return s, false
	}
	for i, word := range words[1:] {
		isValue := slices.Contains([]string{"-H", "--header", "-o", "--output", "-x", "--proxy", "--retry"}, words[i])
		if mayBeHandle(word) && !isValue && (s.Handle == "" || word != body && word != file) {
			s.Handle = word
		}
	}
	bodyElsewhere := file != "" || strings.HasPrefix(body, "@") || body == ref.Unknown
	elsewhere := strings.HasPrefix(s.Handle, "http") && !ref.In(s.Handle) && !strings.Contains(s.Handle, "condition")
	if !strings.Contains(s.Handle, handleHost) && (elsewhere || !HasBody(body) && (!writesBody || !bodyElsewhere)) {
		return s, false
	}
	s.Outcome = Doubtful
	if match := bodyStatus().FindStringSubmatch(body); match != nil && !strings.HasSuffix(body, anyOptions) {
		s.Outcome = oneOf(match[1], "SUCCESS", "FAILURE")
	}
	return s, true
}
