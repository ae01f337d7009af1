package signalflow

import (
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Call is a command that signals a resource or a wait handle.
type Call struct {
	At diag.Position
	// Each of these is empty unless it is given, and is literal text once the
	// script's variables are filled in.
	Stack, Resource, Handle, ID string
	// Uncertain says that the target is known only on the instance, so the call
	// may signal anything.
	Uncertain bool
}

// Calls finds the signals in user data of any form, be it one script. It leaves
// out the agent's own, which is in the plan.
func Calls(userData []byte, locate yamlx.Locator) (calls []Call) {
	document, err := mime.Read(userData)
	if err != nil {
		return nil
	}
	for _, part := range document.Parts {
		within, text := userdata.Within(part, locate), string(part.Body)
		commands := selfsignal.Commands([]mime.Part{part})
		if part.Dropped && (strings.Contains(text, "<script>") || strings.Contains(text, "<powershell>")) {
			commands = windowsCommands(text)
		}
		for _, c := range commands {
			call := Call{At: within(c.Line, 0), Stack: literal(c.Stack), Resource: literal(c.Resource), Handle: literal(c.Handle), ID: literal(c.ID)}
			call.Uncertain = call.Resource == "" && call.Handle == ""
			calls = append(calls, call)
		}
	}
	return calls
}

// literal is empty if some of the text is known only on the instance.
func literal(text string) string {
	if strings.Contains(text, unknown) {
		return ""
	}
	return text
}

// windowsCommands reads by the line, since neither cmd nor PowerShell is parsed.
func windowsCommands(text string) (commands []selfsignal.Command) {
	for i, line := range strings.Split(text, "\n") {
		_, arguments, found := strings.Cut(line, "cfn-signal")
		if !found {
			continue
		}
		words := []string{"cfn-signal"}
		for word := range strings.FieldsSeq(strings.TrimLeft(strings.TrimPrefix(arguments, ".exe"), `"'`)) {
			if strings.ContainsAny(word, "$%`^(){}<>;&|") {
				word = unknown
			}
			words = append(words, strings.Trim(word, `"'`))
		}
		if sent, signals := selfsignal.Read(words, false); signals {
			commands = append(commands, selfsignal.Command{Call: selfsignal.Call{Line: i + 1}, Signal: sent})
		}
	}
	return commands
}
