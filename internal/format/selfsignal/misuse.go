package selfsignal

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// Misuse is a command line that cfn-signal refuses or misreads. The zero value is none.
// It quotes no value, since one may be a key or a handle's URL.
type Misuse struct {
	Problem, Fix string
	// MaySend says that the signal may arrive in spite of it.
	MaySend bool
}

const shortFlags = "esirdf"

const likeInit = "write --stack and --resource: to cfn-signal, -s means --success and -r means --reason"

// plainWord is text that no shell or template engine is yet to change.
var plainWord = lazyregexp.New(`\A[\w.-]*\z`)

func isPlain(word string) bool { return plainWord().MatchString(word) && !ref.In(word) }

// Misuse reads the options of a call of cfn-signal, as far as they are known.
func (c Command) Misuse() Misuse {
	if path.Base(c.Words[0]) != cfnSignal {
		return Misuse{}
	}
	given, operands := map[string]bool{}, []string{}
	for i := 1; i < len(c.Words); i++ {
		word := c.Words[i]
		if !strings.HasPrefix(word, "-") {
			operands = append(operands, word)
			continue
		}
		name, value, at := cutFlag(c.Words, i)
		if word == "--" || word == "-" || !isPlain(name) || strings.Contains(value, anyOptions) {
			return Misuse{}
		}
		if misuse := c.misuseOfFlag(word, name, value); misuse != (Misuse{}) {
			return misuse
		}
		given[name], i = true, at
	}
	return misuseOfTarget(given, operands)
}

func (c Command) misuseOfFlag(word, name, value string) Misuse {
	written, _, joined := strings.Cut(word, "=")
	isLong := strings.HasPrefix(name, "--")
	switch {
	case slices.Contains(FlagNames, written[1:]):
		return Misuse{
			Problem: fmt.Sprintf("cfn-signal reads %s as %s with the value %q", written, name, written[2:]),
			Fix:     "write -" + written + ", with two dashes",
			MaySend: slices.Contains([]string{"-i", "-r", "-d"}, name) && written != "-resource" && (joined || c.Resource == ""),
		}
	case isLong && !slices.Contains(FlagNames, name[2:]), !isLong && !strings.Contains(shortFlags, name[1:]):
		fix := "the usual options are --exit-code, --stack, --resource and --region"
		if meant := wording.Closest(strings.TrimLeft(name, "-"), FlagNames); isLong && meant != "" {
			fix = "did you mean --" + meant + "?"
		}
		return Misuse{Problem: "cfn-signal has no option " + name + ", so it sends nothing", Fix: fix}
	case !isPlain(value):
	case (name == "-s" || name == "--success") && OfSuccess(value) == Doubtful:
		fix := "write true or false in lower case, or give an exit status to --exit-code"
		if name == "-s" && c.Stack+c.Handle == "" {
			fix = likeInit
		}
		return Misuse{Problem: "cfn-signal takes only true or false for " + name + ", so it sends nothing", Fix: fix}
	case (name == "-e" || name == "--exit-code") && OfExitCode(value) == Doubtful:
		return Misuse{Problem: "cfn-signal takes only a number for " + name + ", so it sends nothing", Fix: "write " + name + " $?, or give true or false to --success"}
	}
	return Misuse{}
}

func misuseOfTarget(given map[string]bool, operands []string) Misuse {
	stack, resource := given["--stack"], given["--resource"]
	switch {
	case slices.ContainsFunc(operands, func(word string) bool { return !isPlain(word) || word == "" }):
		// It may be a handle, more options or nothing at all.
	case len(operands) > 0 && resource:
		return Misuse{
			Problem: "cfn-signal takes a word with no option for a handle's URL, and refuses that beside --resource",
			Fix:     "put quotes round a value that has spaces, and check that each option has its value",
		}
	case len(operands) > 0, stack && resource:
	case !stack && given["-s"] && (resource || given["-r"]), stack && given["-r"]:
		return Misuse{Problem: "cfn-signal needs both --stack and --resource, so it sends nothing", Fix: likeInit}
	case stack || resource:
		return Misuse{Problem: "cfn-signal needs both --stack and --resource, so it sends nothing", Fix: "give both, or else a wait handle's URL"}
	}
	return Misuse{}
}

// LacksRegion reports a call of cfn-signal or cfn-init that names a stack, and surely no region or endpoint.
func (c Command) LacksRegion() bool {
	switch path.Base(c.Words[0]) {
	case cfnSignal:
		if c.Stack == "" || c.Resource == "" || c.Handle != "" || c.Misuse() != (Misuse{}) {
			return false
		}
	case initmeta.Helper:
		if call, _ := initmeta.ReadCall(c.Words); call.Stack == "" || call.Resource == "" || call.Open || call.File != "" {
			return false
		}
	default:
		return false
	}
	return !slices.ContainsFunc(c.Words[1:], func(word string) bool {
		isFlag := strings.HasPrefix(word, "-")
		name, _, _ := strings.Cut(word, "=")
		return strings.Contains(word, anyOptions) || strings.Contains(word, "--reg") ||
			isFlag && (!isPlain(name) || strings.HasPrefix(strings.TrimLeft(name, "-v"), "u"))
	})
}
