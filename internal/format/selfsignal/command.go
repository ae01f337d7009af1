package selfsignal

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// launchers run the command that follows their own options.
var launchers = []string{
	"sudo", "env", "exec", "timeout", "command", "nohup", "nice", "ionice", "setsid", "stdbuf", "time",
	"xargs", "flock", "runuser", "su", "systemd-run", "cloud-init-per", "retry", "python", "python2", "python3",
}

// mentioners take a program's name without running it.
var mentioners = []string{
	"echo", "printf", "logger", "which", "type", "hash", "test", "[", "ls", "stat", "ln", "cp", "mv", "rm", "cat", "grep", "sed",
	"chmod", "chown", "install", "find", "curl", "wget", "tar", "yum", "dnf", "apt", "apt-get", "pip", "pip3", "easy_install",
}

// signals finds the signals that a simple command sends.
func (s *search) signals(words []string) []Command {
	launched := false
	for i, word := range words {
		program, rest := path.Base(word), words[i+1:]
		switch {
		case program == cfnSignal, program == liftoff && len(rest) > 0 && (rest[0] == "signal" || rest[0] == "exec"),
			s.reach == wide && (program == "aws" || program == "curl"),
			s.reach == placing && slices.Contains(placers, program):
			if asksForHelp(rest) {
				return nil
			}
			return []Command{{Words: words[i:]}}
		case program == "trap":
			var found []Command
			for _, action := range rest {
				found = append(found, s.shellAfter(action, trapsOnlyErrors(rest))...)
			}
			return found
		case program == "eval":
			return s.shell(strings.Join(rest, " "))
		case program == "command" && len(rest) > 0 && strings.EqualFold(rest[0], "-v"):
			return nil
		case launched && isCommandOption(word) && len(rest) > 0:
			if found := s.shell(rest[0]); len(found) > 0 {
				return found
			}
		case isShell(program) || slices.Contains(launchers, program):
			launched = true
		case slices.Contains(mentioners, program):
			return nil
		case !launched:
			// Such as a script's own retry function, which is told by the options that follow.
			start := slices.IndexFunc(rest, func(w string) bool { return path.Base(w) == cfnSignal })
			if start < 0 || !slices.ContainsFunc(rest, isSignalOption) {
				return nil
			}
			return []Command{{Words: rest[start:]}}
		}
	}
	return nil
}

// isCommandOption matches -c and clusters such as -ec.
func isCommandOption(word string) bool {
	return word == "--command" || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
}

func isSignalOption(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return slices.Contains([]string{"--stack", "--resource", "--exit-code", "--success", "-e"}, name)
}

func asksForHelp(arguments []string) bool {
	if end := slices.Index(arguments, "--"); end >= 0 {
		arguments = arguments[:end]
	}
	return slices.ContainsFunc(arguments, func(word string) bool { return word == "--help" || word == "-h" || word == "--version" })
}

var mention = lazyregexp.New(`(?:^|[^\w.-])(?:cfn-signal|liftoff["',\s]+(?:signal|exec))(?:$|[^\w.-])`)

// byText takes each mention for a call, unless its line is plainly something else.
func byText(text string) (found []Command) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimLeft(line, " \t-")
		code, _, _ := strings.Cut(" "+line, " #")
		first, _, _ := strings.Cut(strings.ReplaceAll(line, "(", " "), " ")
		onlyMentions := first != "[" && (first == "print" || slices.Contains(mentioners, first)) && !strings.ContainsAny(code, ";&|")
		if !onlyMentions && !strings.HasPrefix(line, "//") && !strings.Contains(code, "--help") && mention().MatchString(code) {
			found = append(found, Command{Call{Line: i + 1}, []string{cfnSignal, Unknown}})
		}
	}
	return found
}
