package initmeta

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
)

// Helper is the name of the program, and of liftoff's subcommand.
const Helper = "cfn-init"

// Call is what a command line asks of cfn-init. selfsignal.InitCommands finds such lines in user data.
type Call struct {
	Stack, Resource string
	// ConfigSets is nil if the line names none, and DefaultSet runs.
	ConfigSets []string
	// File is the path of metadata to read in place of a resource's, or - for the standard input.
	File string
	// Open says that the line has words which are not understood or not known yet, so any field may be wrong.
	Open bool
	// BadFlag is a long flag, without its value, that neither AWS's cfn-init has nor liftoff's, which adds --root.
	BadFlag string
}

// ReadCall reads a command, from its program on. It reports false for any but a run of cfn-init.
func ReadCall(words []string) (call Call, runs bool) {
	if len(words) > 1 && path.Base(words[0]) == "liftoff" && words[1] == Helper {
		words = words[1:]
	}
	if len(words) == 0 || path.Base(words[0]) != Helper {
		return Call{}, false
	}
	for rest := words[1:]; len(rest) > 0; {
		word := rest[0]
		if rest = rest[1:]; word == "-" || !strings.HasPrefix(word, "-") {
			call.Open = call.Open || call.File != "" || ref.In(word)
			call.File = word
			continue
		}
		name, value, joined := cutFlag(word)
		switch {
		case name == "help" || name == "version":
			return Call{}, false
		case name == "verbose":
		case name == "" || !joined && len(rest) == 0:
			call.Open = true
			if flag, _, _ := strings.Cut(word, "="); name == "" && strings.HasPrefix(flag, "--") && flag != "--" && flag != "--root" && !ref.In(flag) {
				call.BadFlag = flag
			}
		case joined:
			call.set(name, value)
		default:
			call.set(name, rest[0])
			rest = rest[1:]
		}
	}
	return call, true
}

func (c *Call) set(flag, value string) {
	switch flag {
	case "stack":
		c.Stack = value
	case "resource":
		c.Resource = value
	case "configsets":
		c.ConfigSets = SplitSets(value)
	}
}

// cutFlag gives a flag's long name, for which a unique prefix may stand, or "" if there is no such flag.
func cutFlag(word string) (name, value string, joined bool) {
	if long, isLong := strings.CutPrefix(word, "--"); isLong {
		name, value, joined = strings.Cut(long, "=")
		matches := slices.DeleteFunc([]string{
			"stack", "resource", "configsets", "region", "url", "credential-file", "role",
			"access-key", "secret-key", "http-proxy", "https-proxy", "verbose", "help",
		}, func(known string) bool { return !strings.HasPrefix(known, name) })
		if len(matches) == 1 {
			return matches[0], value, joined
		} else if name != "version" {
			name = ""
		}
		return name, "", false
	}
	cluster := strings.TrimLeft(word[1:], "v")
	if cluster == "" {
		return "verbose", "", false
	}
	short := map[byte]string{'s': "stack", 'r': "resource", 'c': "configsets", 'u': "url", 'f': "credential-file", 'h': "help"}
	return short[cluster[0]], cluster[1:], len(cluster) > 1
}
