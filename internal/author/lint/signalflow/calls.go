package signalflow

import (
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/windows"
	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Call is a command that signals a resource or a wait handle.
type Call struct {
	At diag.Position
	// Each of these is empty unless it is given, and is literal text once the
	// script's variables are filled in. With no Resource and no Handle, the call may signal anything.
	Stack, Resource, Handle, ID string
}

// Calls finds the signals in user data of any form, be it one script. It leaves
// out the agent's own, which is in the plan.
func Calls(userData []byte, locate yamlx.Locator) (calls []Call) {
	if ec2launch.Is(userData) {
		return located(windows.Commands(userData), locate)
	}
	document, err := mime.Read(userData)
	if err != nil {
		return nil
	}
	for _, part := range document.Parts {
		commands := selfsignal.Commands([]mime.Part{part})
		for i, command := range commands {
			if command.Misuse().Problem != "" { // That has its own finding, and hides what is meant.
				commands[i].Signal = selfsignal.Signal{}
			}
		}
		if text := string(part.Body); part.Dropped && (strings.Contains(text, "<script>") || strings.Contains(text, "<powershell>")) {
			commands = windows.Commands(part.Body)
		}
		calls = append(calls, located(commands, userdata.Within(part, locate))...)
	}
	return calls
}

func located(commands []selfsignal.Command, locate yamlx.Locator) (calls []Call) {
	for _, c := range commands {
		calls = append(calls, Call{At: locate(c.Line, 0), Stack: literal(c.Stack), Resource: literal(c.Resource), Handle: literal(c.Handle), ID: literal(c.ID)})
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
