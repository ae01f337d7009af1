package ccdoc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The entries that are added to a list. Like all built bytes, they change only to mend a fault.
const (
	// preludeMark starts the first, whose first line names the origins.
	preludeMark = "#liftoff-strict"
	// checkCall ends the shell if the last command failed. Otherwise it records
	// the number of the entry that is next, so that one which ends the shell by
	// itself is known too.
	checkCall   = "_lo"
	defineCheck = `mkdir -p /run/liftoff
_lo() { set -- "$?" "$1"; [ "$1" = 0 ] || exit "$1"; echo "$2" >|/run/liftoff/%s || :; }
`
	// A later boot must get past commands that work only once, such as mkdir.
	relaxCheck = `[ ! -e "/var/lib/liftoff/instances/$INSTANCE_ID/settled" ] || _lo() { return $?; }
`
	// passStatus keeps the status that a relaxed check hands on from tripping set -e.
	passStatus = " && true"

	boothookFallback = `for _lo in $(grep -ls ^#liftoff-plan /var/lib/cloud/instance/boothooks/*); do [ -x $_lo ] || sh $_lo; done`
)

var commandLists = [...]string{"bootcmd", "runcmd"}

// Origin is one of the configs that were merged, under the name that its author knows.
type Origin struct {
	Name   string
	Config Config
}

// Strict has the exit status of each entry of bootcmd and runcmd checked, in the
// one shell that they share. It adds entries and changes none. The shell stops at
// the first failure, and /run/liftoff/KEY then holds a number for [Config.Command].
// bootcmd is checked only until the instance has its verdict.
func (c Config) Strict(origins ...Origin) (Config, diag.Findings) {
	var findings diag.Findings
	c = c.Unwrap()
	for _, key := range commandLists {
		entries := c.entries(key)
		checks, err := placeChecks(entries)
		if err != nil {
			findings = append(findings, uncheckedFinding(key, c.root.Get(key), err))
		} else if len(checks) > 0 {
			c = c.withEntries(key, withChecks(key, entries, checks, origins))
		}
	}
	return c, findings
}

func uncheckedFinding(key string, list *yamlx.Node, err error) diag.Finding {
	at, why := list.At, err.Error()
	if fault, ok := errors.AsType[entryError](err); ok {
		at = list.Items[fault.index].At
	}
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		why = fault.Text // Its position is in no file.
	}
	return rule.UncheckedCommands.At(at, "mend the entry, or move the commands into a script",
		"the entries of %s cannot be checked one by one: %s", key, why)
}

func withChecks(key string, entries []*yamlx.Node, checks map[int]int, origins []Origin) []*yamlx.Node {
	prelude := preludeMark + describeOrigins(key, entries, origins) + "\n" + fmt.Sprintf(defineCheck, key)
	suffix := ""
	if key == "bootcmd" {
		prelude, suffix = prelude+relaxCheck, passStatus
	}
	checked := []*yamlx.Node{yamlx.String(prelude, entries[0].At)}
	for i := range len(entries) + 1 {
		if next, wanted := checks[i]; wanted {
			checked = append(checked, &yamlx.Node{Text: fmt.Sprintf("%s %d%s", checkCall, next, suffix), Plain: true, At: entries[0].At})
		}
		checked = append(checked, entries[i:min(i+1, len(entries))]...)
	}
	return checked
}

// describeOrigins gives each run of entries as its length and its origin's name.
func describeOrigins(key string, entries []*yamlx.Node, origins []Origin) string {
	names := map[*yamlx.Node]string{}
	for _, origin := range origins {
		earlier := origin.Config.labels(key)
		for i, entry := range origin.Config.Unwrap().entries(key) {
			names[entry] = origin.Name
			if i < len(earlier) {
				names[entry] = earlier[i].Origin
			}
		}
	}
	var text strings.Builder
	start := 0
	for i, entry := range entries {
		if i+1 == len(entries) || names[entries[i+1]] != names[entry] {
			fmt.Fprintf(&text, " %d %+q", i+1-start, names[entry])
			start = i + 1
		}
	}
	return text.String()
}

// Command is an entry of bootcmd or runcmd, as its author knows it.
type Command struct {
	// Origin is the name of its config, and Number its place there, from 1.
	Origin string
	Number int
	// Text is the entry, with the words of a list joined by spaces.
	Text string
}

// Command finds the entry of a strict list that has the recorded number.
func (c Config) Command(key string, recorded int) (Command, bool) {
	labels := c.labels(key)
	if recorded < 1 || recorded > len(labels) {
		return Command{}, false
	}
	command := labels[recorded-1]
	command.Text = commandText(c.Unwrap().entries(key)[recorded-1])
	return command, true
}

// commandText takes a line of shell or a list of words.
func commandText(command *yamlx.Node) string {
	words := []string{command.Text}
	for _, word := range command.Items {
		words = append(words, word.Text)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// labels reads back what describeOrigins wrote, for as many entries as there are.
func (c Config) labels(key string) (labels []Command) {
	entries := c.entries(key)
	prelude := slices.IndexFunc(entries, isPrelude)
	if prelude < 0 {
		return nil
	}
	total := len(c.Unwrap().entries(key))
	runs := strings.NewReader(strings.TrimPrefix(entries[prelude].Text, preludeMark))
	for {
		var length int
		var name string
		if _, err := fmt.Fscanf(runs, " %d %q", &length, &name); err != nil {
			return labels
		}
		for i := range min(length, total-len(labels)) {
			labels = append(labels, Command{Origin: name, Number: i + 1})
		}
	}
}

// IsStrict reports whether [Config.Strict] has added checks.
func (c Config) IsStrict() bool {
	return slices.ContainsFunc(slices.Concat(c.entries("bootcmd"), c.entries("runcmd")), isPrelude)
}

// WithBoothookFallback has bootcmd run the boothook that carries a plan where
// cloud-init cannot, because /var is mounted noexec. It comes after [Config.Strict].
func (c Config) WithBoothookFallback() Config {
	if list := c.root.Get("bootcmd"); list != nil && list.Kind != yamlx.Sequence && list.Type() != yamlx.Null {
		return c
	}
	return c.withEntries("bootcmd", slices.Concat([]*yamlx.Node{{Text: boothookFallback, Plain: true}}, c.entries("bootcmd")))
}

// Unwrap takes out what [Config.Strict] and [Config.WithBoothookFallback] have added.
func (c Config) Unwrap() Config {
	for _, key := range commandLists {
		entries := c.entries(key)
		strict := slices.ContainsFunc(entries, isPrelude)
		own := slices.DeleteFunc(slices.Clone(entries), func(entry *yamlx.Node) bool {
			return entry.Text == boothookFallback || isPrelude(entry) || strict && isCheck(entry)
		})
		if len(own) < len(entries) {
			c = c.withEntries(key, own)
		}
	}
	return c
}

func isPrelude(entry *yamlx.Node) bool { return strings.HasPrefix(entry.Text, preludeMark+" ") }

func isCheck(entry *yamlx.Node) bool {
	number, calls := strings.CutPrefix(strings.TrimSuffix(entry.Text, passStatus), checkCall+" ")
	_, err := strconv.Atoi(number)
	return calls && err == nil
}

func (c Config) entries(key string) []*yamlx.Node { return c.root.Get(key).List() }

// withEntries removes the key if there are none.
func (c Config) withEntries(key string, entries []*yamlx.Node) Config {
	if len(entries) == 0 {
		c.root = c.root.Without(key)
		return c
	}
	c.root = joinMappings(c.Tree(), listConfig(key, entries).root, func(_ string, _, later *yamlx.Node) *yamlx.Node { return later })
	return c
}
