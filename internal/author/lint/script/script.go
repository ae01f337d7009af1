// Package script checks the shell in user data, through a real parser.
package script

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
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
	// InitCommand is a command or a test that cfn-init gives to /bin/sh while cloud-init waits.
	// LateInitCommand is one that is not seen to run then.
	InitCommand
	LateInitCommand
	// AfterJoin has a #! line, and is run by a unit of its own once an EKS node's kubelet is up.
	AfterJoin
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
	// Planned says that the agent signals for this user data.
	Planned bool
	// Units has the text of each systemd unit that the same user data writes.
	Units map[string]string
	// BeforeJoin says that the instance is an EKS node on which nodeadm starts kubelet after the script.
	BeforeJoin bool
	// Env has the variables, as NAME=value, that it is known to start with.
	Env []string
	// Machine is what is known of the instance.
	Machine machine.Facts
	// Whole is the rest of the user data, which may install a command or set its options. It may be nil.
	Whole *Whole
	// Provided has the files that it may run and the variables that it may read. It may be nil.
	Provided *Provided
}

// Check finds the mistakes in a script, and in those that it runs.
func Check(s Script) diag.Findings {
	if s.Provided == nil {
		s.Provided = &Provided{}
	}
	c := newChecker(s)
	if c.readKind() {
		c.examine(setting{waited: true})
	}
	return c.total()
}

func newChecker(s Script) *checker {
	return &checker{
		Script: s, text: string(s.Text), mentioned: map[string]bool{}, written: map[string]*source{},
		tally: &tally{first: map[string]int{}, more: map[string]int{}},
	}
}

// examine applies every rule. around is what surrounds the command that runs the script.
func (c *checker) examine(around setting) {
	file, parsed := c.parse(c.text)
	if !parsed {
		return
	}
	c.commands = runOf(file, c.run.circumstances)
	c.scope, c.runs, c.maySignal = scopeOf(file), c.runsIn(file), maySignal(file)
	c.Units = c.unitsIn(file)
	around.units, around.detached = c.Units, detachedIn(file)
	c.checkBashisms(file)
	c.visit(file, around)
	c.checkSignal(file.Stmts)
	if c.answersForItself() && !c.judgedOutside() {
		c.checkFailures(file.Stmts)
	}
	c.checkNode(file)
	c.checkCommands(c.commands)
	c.checkVariables(file)
	c.checkOptions(file)
}

// checkSignal leaves out what runs under a plan: there the agent signals, and a
// script that does so too is refused whatever it sends. It cannot follow a list
// to which the composer is yet to add checks, nor cfn-init, which stops at a failure.
func (c *checker) checkSignal(statements []*syntax.Stmt) {
	if c.Planned || c.EntriesChecked && len(c.EntryLines) > 0 || !c.underCloudInit() || c.underCFNInit() || !c.signalsAlone() {
		return
	}
	c.signal = signalflow.Check(signalflow.Script{Text: c.text, Statements: statements, Options: c.options, POSIX: c.posix, Locate: c.locate})
	c.findings = append(c.findings, c.signal.Findings...)
}

type checker struct {
	Script
	text string
	// posix means that /bin/sh runs it, and options are those that it starts with.
	posix   bool
	options shell.Options
	// signal is what became of the signal that the script sends, if any.
	signal signalflow.Result
	// mentioned remembers searches of text.
	mentioned map[string]bool
	maySignal bool
	scope     *scope
	commands  *commandRun
	// runs has the scripts that it runs, by the place of their command.
	runs map[syntax.Pos]run
	// written has the files that it writes, with nil for one whose content is not known.
	written map[string]*source

	// outer is the script that runs this one, if any, and run is how.
	outer *checker
	run   run
	depth int
	// detached says that no script around it waits for it.
	detached bool

	*tally
}

// tally has the findings of one file, with those of the scripts that stand inside it.
type tally struct {
	findings diag.Findings
	// first is the index of each rule's finding, and more counts those left out.
	first, more map[string]int
}

func (t *tally) total() diag.Findings {
	for id, count := range t.more {
		t.findings[t.first[id]].Message += fmt.Sprintf(" (and %d more in this script)", count)
	}
	return t.findings
}

// report keeps one finding of a rule, since one fix usually mends them all.
func (c *checker) report(r rule.Rule, at syntax.Pos, hint, format string, args ...any) {
	if c.detached && c.run.isFile && r.ID == rule.RebootInScript.ID {
		return // A watchdog does so long after the boot.
	}
	if i, reported := c.first[r.ID]; reported {
		c.more[r.ID]++
		if r.Severity == diag.Error && c.findings[i].Severity != diag.Error {
			c.findings[i] = r.At(c.locate(at), hint, format, args...)
		}
		return
	}
	c.first[r.ID] = len(c.findings)
	c.findings = append(c.findings, r.At(c.locate(at), hint, format, args...))
}

// locate turns the parser's column, which counts bytes, into characters.
func (c *checker) locate(at syntax.Pos) diag.Position {
	before := c.text[:min(int(at.Offset()), len(c.text))]
	return c.Locate(strings.Count(before, "\n")+1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])+1)
}

// underCloudInit reports whether cloud-init waits for the script.
func (c *checker) underCloudInit() bool {
	return !c.isStep() && c.Kind != LateInitCommand && c.Kind != AfterJoin && !c.detached
}

func (c *checker) isStep() bool { return c.Kind == StepFile || c.Kind == StepRun }

func (c *checker) underCFNInit() bool { return c.Kind == InitCommand || c.Kind == LateInitCommand }
