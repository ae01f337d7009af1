package shell

import (
	"path"
	"slices"
	"strings"
)

// wrapper is a program that runs the command after its own arguments.
type wrapper struct {
	name string
	// valued are the options that take the next word.
	valued string
	// operands is how many other words come before the command.
	operands int
	// idle are the letters of the options with which it runs no command.
	idle string
	// scripted says that -c gives it a script in place of a command.
	scripted bool
}

var wrappers = []wrapper{
	{name: "busybox"}, {name: "eatmydata"}, {name: "nohup"}, {name: "setsid"},
	{name: "cloud-init-per", operands: 2},
	{name: "command", idle: "vV"},
	{name: "env", valued: " -u -C --unset --chdir "},
	{name: "exec", valued: " -a "},
	{name: "flock", valued: " -w -E --wait --timeout --conflict-exit-code ", operands: 1, scripted: true},
	{name: "ionice", valued: " -c -n --class --classdata ", idle: "pPu"},
	{name: "nice", valued: " -n --adjustment "},
	{name: "retry", valued: " -t -d --times --delay "},
	{name: "runuser", valued: " -u -g -G -s --user --group --supp-group --shell ", scripted: true},
	{name: "stdbuf", valued: " -i -o -e --input --output --error "},
	{name: "su", valued: " -g -G -s --group --supp-group --shell ", operands: 1, scripted: true},
	{name: "sudo", valued: " -u -g -p -C -D -R -T --user --group --prompt --chdir --chroot "},
	{name: "systemd-run", valued: " -u -p -E --unit --property --setenv --description --slice --uid --gid --working-directory --on-active --on-boot --on-calendar "},
	{name: "time", valued: " -f -o --format --output "},
	{name: "timeout", valued: " -k -s --kill-after --signal ", operands: 1},
	{name: "xargs", valued: " -a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs "},
}

// Unwrap skips sudo, env and their like, with their arguments. A wrapper that is given
// no command stays. detached says that one of them does not wait for the command.
func Unwrap(words []string) (command []string, detached bool) {
	for len(words) > 0 {
		i, isScript := wrapped(words)
		if i < 0 || isScript {
			break
		}
		has := func(options string) bool {
			return slices.ContainsFunc(words[1:i], func(word string) bool { return in(options, word) })
		}
		name := path.Base(words[0])
		detached = detached || name == "setsid" && has(" -f --fork ") && !has(" -w --wait ") ||
			name == "systemd-run" && !has(" --wait --scope --pipe -P --pty -t ")
		words = words[i:]
	}
	return words, detached
}

// wrapped is the index of what a wrapper runs, or else -1.
func wrapped(words []string) (index int, isScript bool) {
	name := path.Base(words[0])
	known := slices.IndexFunc(wrappers, func(w wrapper) bool { return w.name == name })
	if known < 0 {
		return -1, false
	}
	w := wrappers[known]
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case HasLetter(word, w.idle):
			return -1, false
		case w.scripted && (word == "--command" || HasLetter(word, "c")):
			isScript = true
		case in(w.valued, word), endsInValued(word, w.valued): // -u, or -Hu
			i++
		case strings.HasPrefix(word, "-"):
		case isScript:
			return i, true
		case w.operands > 0, name == "runuser" && !slices.ContainsFunc(words[:i], namesUser):
			w.operands--
		case !strings.Contains(word, "=") && strings.IndexAny(word, "0123456789") != 0: // Neither A=b nor a count of tries.
			return i, false
		}
	}
	return -1, false
}

// endsInValued reports a cluster of short options of which only the last takes a value.
func endsInValued(word, valued string) bool {
	letters, isShort := strings.CutPrefix(word, "-")
	first := strings.IndexFunc(letters, func(letter rune) bool { return letter == '-' || in(valued, "-"+string(letter)) })
	return isShort && len(letters) > 1 && first == len(letters)-1
}

// SplitClusters makes a word of its own of each cluster's last option, if that is one of
// the letters, which take a value: -fsSX PUT becomes -fsS -X PUT.
func SplitClusters(words []string, letters string) (split []string) {
	valued := " -" + strings.Join(strings.Split(letters, ""), " -") + " "
	for _, word := range words {
		if last := len(word) - 1; endsInValued(word, valued) {
			split, word = append(split, word[:last]), "-"+word[last:]
		}
		split = append(split, word)
	}
	return split
}

func namesUser(word string) bool { return HasLetter(word, "u") || strings.HasPrefix(word, "--user") }

// Inline is the index of the script in an unwrapped command such as sh -c or su -c, or else -1.
func Inline(words []string) int {
	if i, isScript := wrapped(words); isScript {
		return i
	}
	inline := false
	for i := 1; i < len(words) && IsShell(words[0]); i++ {
		switch word := words[i]; {
		case strings.HasPrefix(word, "-"):
			if inline = inline || HasLetter(word, "c"); HasLetter(word, "oO") || in(" --rcfile --init-file ", word) {
				i++
			}
		case inline:
			return i
		default:
			return -1
		}
	}
	return -1
}
