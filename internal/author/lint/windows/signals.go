package windows

import (
	"cmp"
	"iter"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var (
	sender = lazyregexp.New(`(?i)cfn-signal(?:\.exe)?["']?(?:\s|$)`)
	// commandStart matches what may stand before a program's name where the script's own shell runs it.
	commandStart = lazyregexp.New(`(?i)(?:^\s*@?(?:call\s+)?|[;&|{(]\s*)(?:["'][^"']*[\\/]|["']|[^\s"']*[\\/])?$`)
	otherShell   = lazyregexp.New(`(?i)\b(?:cmd|powershell|pwsh|bash)(?:\.exe)?["']?\s|--%`)
	comment      = lazyregexp.New(`(?i)^\s*(?:#|::|@?rem\s)`)
	word         = lazyregexp.New(`(?:"[^"]*"|'[^']*'|[^\s;&|])+|[;&|]`)
	unquote      = strings.NewReplacer(`"`, "", "'", "")
)

// call is a mention of cfn-signal outside a comment.
type call struct {
	line int
	// words start with cfn-signal, and have lost their quotes.
	words []string
	// direct says that the script's own shell runs it and expands its words.
	direct bool
}

// Commands finds the signals in user data for Windows. Their lines are those of the user data.
func Commands(data []byte) (commands []selfsignal.Command) {
	document, _ := ec2launch.Read(data, yamlx.InFile(""))
	for _, script := range document.Scripts {
		for c := range calls(script) {
			for i, w := range c.words {
				if strings.ContainsAny(w, "$%!`^(){}<>") {
					c.words[i] = ref.Unknown
				}
			}
			if sent, signals := selfsignal.Read(c.words, false); signals {
				commands = append(commands, selfsignal.Command{Call: selfsignal.Call{Line: script.LineAt(c.line).Line}, Signal: sent})
			}
		}
	}
	return commands
}

func calls(script ec2launch.Script) iter.Seq[call] {
	return func(yield func(call) bool) {
		// closer ends the here-string or block comment that the line is in.
		closer := ""
		for number, line := range logicalLines(script) {
			within := closer
			if script.Shell == ec2launch.PowerShell {
				closer = closerAfter(line, closer)
			}
			at := sender().FindStringIndex(line)
			if at == nil || within == "#>" || comment().MatchString(line) || strings.Contains(line[:at[0]], " #") || strings.Contains(line[:at[0]], "<#") {
				continue
			}
			before := line[:at[0]]
			c := call{line: number, words: []string{"cfn-signal"}}
			c.direct = within == "" && commandStart().MatchString(before) && !otherShell().MatchString(line) && quotesPair(line[:at[1]])
			arguments := line[at[1]:]
			if !c.direct {
				// They may all be in one string, as Start-Process takes them.
				arguments = unquote.Replace(arguments)
			}
			for _, w := range word().FindAllString(arguments, -1) {
				if strings.ContainsAny(w[:1], ";&|}#") {
					break
				}
				c.words = append(c.words, unquote.Replace(w))
			}
			if !yield(c) {
				return
			}
		}
	}
}

func quotesPair(text string) bool {
	return strings.Count(text, `"`)%2 == 0 && strings.Count(text, "'")%2 == 0
}

func closerAfter(line, closer string) string {
	switch line = strings.TrimSpace(line); {
	case closer == "#>" && strings.Contains(line, closer), closer != "" && strings.HasPrefix(line, closer):
		return ""
	case closer != "":
		return closer
	case strings.HasSuffix(line, `@"`), strings.HasSuffix(line, "@'"):
		return line[len(line)-1:] + "@"
	case strings.HasPrefix(line, "<#") && !strings.Contains(line, "#>"):
		return "#>"
	}
	return ""
}

// logicalLines joins each continued line to the next, and gives it the number of its first.
func logicalLines(script ec2launch.Script) iter.Seq2[int, string] {
	mark := "`"
	if script.Shell == ec2launch.Cmd {
		mark = "^"
	}
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		number, first := 0, 0
		for line := range strings.Lines(script.Text + "\n\n") {
			number++
			first = cmp.Or(first, number)
			line, continued := strings.CutSuffix(strings.TrimRight(line, "\r\n"), mark)
			if joined.WriteString(line + " "); continued {
				continue
			}
			if !yield(first, joined.String()) {
				return
			}
			joined.Reset()
			first = 0
		}
	}
}

// statuses has each shell's own exit status, and what it makes of the others, in lower case.
var statuses = map[ec2launch.Shell]struct {
	own     string
	foreign map[string]string
}{
	ec2launch.Cmd: {"%ERRORLEVEL%", map[string]string{"$?": "left as it is", "$lastexitcode": "left as it is"}},
	ec2launch.PowerShell: {"$LASTEXITCODE", map[string]string{
		"$?": "True or False", "%errorlevel%": "left as it is", "!errorlevel!": "left as it is",
	}},
}

// checkStatuses finds an outcome that cfn-signal refuses: an exit code must be a number, and success exactly true or false.
func checkStatuses(script ec2launch.Script) (findings diag.Findings) {
	status := statuses[script.Shell]
	for c := range calls(script) {
		for _, given := range []string{option(c.words, "-e", "exit-code"), option(c.words, "-s", "success")} {
			if meaning := status.foreign[strings.ToLower(given)]; meaning != "" && c.direct {
				findings = append(findings, rule.SignalWrongStatus.At(script.LineAt(c.line), "write -e "+status.own,
					"in %s, %s is no exit status: it is %s, so cfn-signal refuses it and sends nothing", script.Shell, given, meaning))
			}
		}
	}
	return findings
}

// option is the last value that one of cfn-signal's options is given.
func option(words []string, short, long string) (value string) {
	for i, w := range words {
		name, joined, isJoined := strings.Cut(w, "=")
		switch isLong := strings.HasPrefix(name, "--") && selfsignal.FlagName(name[2:]) == long; {
		case isLong && isJoined:
			value = joined
		case (isLong || w == short) && i+1 < len(words):
			value = words[i+1]
		}
	}
	return value
}
