package signalflow

import (
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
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
	Stack, Resource, Handle string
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
		if plan.IsBoothook(part.Body) {
			continue
		}
		commands := selfsignal.Commands([]mime.Part{part})
		if part.Dropped && (strings.Contains(text, "<script>") || strings.Contains(text, "<powershell>")) {
			commands = windowsCommands(text)
		}
		writesBody := strings.Contains(text, bodyKey)
		for _, command := range commands {
			if sent, signals := readSignal(valuesOf(command.Words), writesBody); signals {
				calls = append(calls, sent.call(within(command.Line, 0)))
			}
		}
	}
	return calls
}

func (s signal) call(at diag.Position) Call {
	call := Call{At: at, Stack: s.stack.literal(), Resource: s.resource.literal(), Handle: s.handle.literal()}
	call.Uncertain = call.Resource == "" && call.Handle == ""
	return call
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
		commands = append(commands, selfsignal.Command{Call: selfsignal.Call{Line: i + 1}, Words: words})
	}
	return commands
}
