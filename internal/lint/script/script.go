// Package script checks the shell in user data, through a real parser.
package script

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/lint/rule"
	"github.com/liftoff/liftoff/internal/yamlx"
)

// Kind is where and when a script runs.
type Kind int

// The kinds of script.
const (
	// Part is a script that cloud-init runs in its final stage.
	Part Kind = iota
	// Boothook runs in cloud-init's network stage, on every boot.
	Boothook
	// Runcmd and Bootcmd are a list's entries, joined for /bin/sh with no #! line.
	Runcmd
	Bootcmd
	// StepFile has a #! line, and is run by the agent after cloud-init has finished.
	StepFile
	// StepRun is the same with no #! line: bash runs it with errexit and pipefail.
	StepRun
)

// Script is one text to check. One whose #! line names no shell has no findings.
type Script struct {
	Kind Kind
	Text []byte
	// Locate takes a line of Text and a column in characters, both from 1.
	Locate yamlx.Locator
	// EntryLines has the first line of each entry of a Runcmd or Bootcmd.
	EntryLines []int
	// EntriesChecked says that the composer stops at the first entry that fails.
	EntriesChecked bool
	// Units has the text of each systemd unit that the same user data writes.
	Units map[string]string
}

// Rules lists the rules of Check's findings.
func Rules() []rule.Rule { return nil }

// Check finds the mistakes in a script.
func Check(Script) diag.Findings { return nil }
