package selfsignal

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// mentioners take a program's name without running it.
var mentioners = []string{
	"echo", "printf", "logger", "which", "command", "type", "hash", "test", "[", "ls", "stat", "ln", "cp", "mv", "rm", "cat", "grep", "sed",
	"chmod", "chown", "install", "find", "curl", "wget", "tar", "yum", "dnf", "apt", "apt-get", "pip", "pip3", "easy_install",
}

// command finds what the search is for in a simple command.
func (s *search) command(all []string) (found []Command) {
	words, _ := shell.Unwrap(all)
	if len(words) == 0 {
		return nil
	}
	switch program, rest, inline := path.Base(words[0]), words[1:], shell.Inline(words); {
	case s.goal == placings && slices.Contains(placers, program), s.goal == inits && runsInit(words):
		return []Command{{Words: words}}
	case slices.Contains(senders, program):
		if signal, sends := Read(words, s.writesBody); sends && s.goal == sendings {
			return []Command{{Signal: signal, Words: words}}
		}
	case program == "trap":
		for _, action := range rest {
			found = append(found, s.shellAfter(action, trapsOnlyErrors(rest))...)
		}
	case program == "eval":
		return s.shell(strings.Join(rest, " "))
	case inline >= 0:
		return s.shell(words[inline])
	case ref.In(program) && slices.Contains(rest[:max(len(rest)-1, 0)], "-c"): // Such as $SHELL.
		return s.shell(rest[slices.Index(rest, "-c")+1])
	case !slices.Contains(mentioners, program):
		// It may run its arguments: an interpreter does, and a script's own retry
		// function is told by the options that follow.
		runs := len(words) < len(all) || shell.IsShell(program) || strings.HasPrefix(program, "python")
		if i := slices.IndexFunc(rest, func(word string) bool {
			return slices.Contains(senders, path.Base(word)) || s.goal == inits && mayRunInit(word) || !shell.IsShell(program) && shell.IsShell(word)
		}); i >= 0 {
			found = slices.DeleteFunc(s.command(rest[i:]), func(c Command) bool {
				return !runs && !c.hasOptions()
			})
		}
	}
	return found
}

// hasOptions tells a call from a program's name that is only some other command's argument.
func (c Command) hasOptions() bool {
	call, _ := initmeta.ReadCall(c.Words)
	return c.OutcomeAt != 0 || c.Stack+c.Resource+call.Stack+call.Resource != "" || path.Base(c.Words[0]) == "curl"
}

var mention = lazyregexp.New(`(?:^|[^\w./-])((?:[\w./-]*/)?(?:cfn-signal|liftoff["',\s]+(?:signal|exec)|cloudformation["',\s]+signal-resource))(?:$|[^\w.-])`)

// byText takes each mention for a call, unless its line is plainly something else.
func (s *search) byText(text string) (found []Command) {
	if s.goal == inits {
		return nil
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimLeft(line, " \t-")
		code, _, _ := strings.Cut(" "+line, " #")
		first, _, _ := strings.Cut(strings.ReplaceAll(line, "(", " "), " ")
		onlyMentions := first != "[" && first != "command" && (first == "print" || slices.Contains(mentioners, first)) && !strings.ContainsAny(code, ";&|")
		if onlyMentions || strings.HasPrefix(line, "//") || strings.Contains(code, "--help") {
			continue
		}
		if match := mention().FindStringSubmatch(code); match != nil {
			found = append(found, Command{Call: Call{Line: i + 1}, Signal: Signal{Outcome: Doubtful}, Words: match[1:]})
		}
	}
	return found
}
