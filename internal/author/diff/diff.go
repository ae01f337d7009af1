// Package diff makes a change set for user data: what differs to the programs that
// act on it, and what the update does to running instances. No text in a Result
// holds a control character, or anything that looks like a secret.
package diff

import (
	"bytes"

	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/mime"
)

// Outcome says how far apart two sides are.
type Outcome string

// The outcomes. To AWS, BytesOnly is as much an update as Different.
const (
	Identical Outcome = "identical"
	BytesOnly Outcome = "bytes-only"
	Different Outcome = "different"
)

// Section is the layer of user data in which a change lies.
type Section string

// The sections, in the order in which they are reported.
const (
	Envelope    Section = "envelope"
	Parts       Section = "parts"
	RunOrder    Section = "run-order"
	CloudConfig Section = "cloud-config"
	NodeConfig  Section = "node-config"
	Settings    Section = "settings"
	Plan        Section = "plan"
	// Metadata is only in templates.
	Metadata Section = "metadata"
)

// Action is what happened to a part or a key.
type Action string

// The actions.
const (
	Added     Action = "added"
	Removed   Action = "removed"
	Changed   Action = "changed"
	Reordered Action = "reordered"
)

// Change is one difference.
type Change struct {
	Section Section `json:"section"`
	Action  Action  `json:"action"`
	// Path is a part's name, or the path of a key.
	Path string `json:"path"`
	// Old and New are values that fit on a line.
	Old   string   `json:"old,omitempty"`
	New   string   `json:"new,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Diff has the lines of a unified diff, for longer text.
	Diff []string `json:"diff,omitempty"`
}

// Result is a change set.
type Result struct {
	Outcome  Outcome  `json:"outcome"`
	OldBytes int      `json:"old_bytes"`
	NewBytes int      `json:"new_bytes"`
	Changes  []Change `json:"changes"`
	// Omitted counts the changes past the limit.
	Omitted int      `json:"omitted,omitempty"`
	Effects []Effect `json:"effects"`
}

// Limits on a Result. Whatever passes them is still compared, and counted.
const (
	maxChanges   = 2000
	maxDiffLines = 10_000
	// maxText bounds the search for secrets, once for lines and once for keys and values.
	maxText = 512 << 10
)

// UserData is one side of a comparison.
type UserData struct {
	data     []byte
	document mime.Document
}

// Read takes the bytes that an instance would get. Its errors are mime's limits.
func Read(data []byte) (UserData, error) {
	document, err := lint.Read(data)
	return UserData{data, document}, err
}

// With gives the side as it is once a stub has its objects.
func (u UserData) With(objects assets.Source) (_ UserData, err error) {
	u.document.Parts, err = objects.Expand(u.document.Parts)
	return u, err
}

// Compare gives the changes that lead from before to after.
func Compare(before, after UserData) Result {
	c := comparison{Result: Result{Identical, len(before.data), len(after.data), []Change{}, 0, []Effect{}}}
	if bytes.Equal(before.data, after.data) {
		return c.Result
	}
	a, b := interpretBoth(before.document, after.document)
	c.section = Envelope
	c.envelopes(a.faults, b.faults)
	c.section = Parts
	pairs := c.parts(a, b)
	c.section = RunOrder
	c.runOrder(a, b, pairs)
	c.section = CloudConfig
	c.configs(a, b)
	c.section = NodeConfig
	c.nodeConfigs(a.nodeConfigs, b.nodeConfigs)
	c.section = Settings
	c.values(place{}, a.settings, b.settings)
	c.section = Plan
	c.values(place{}, a.plan, b.plan)

	c.Outcome, c.Effects = Different, effectsByType()
	if len(c.Changes) == 0 {
		c.Outcome = BytesOnly
	}
	return c.Result
}

type comparison struct {
	Result

	section                        Section
	diffLines, diffBytes, keyBytes int
}

// omits counts a change for which there is no room, before any work goes into it.
func (c *comparison) omits() bool {
	full := len(c.Changes) >= maxChanges || c.keyBytes > maxText
	if full {
		c.Omitted++
	}
	return full
}

func (c *comparison) add(change Change) {
	if c.omits() {
		return
	}
	change.Section = c.section
	change.Path, change.Old, change.New = printable.Line(change.Path), printable.Line(change.Old), printable.Line(change.New)
	for i, note := range change.Notes {
		change.Notes[i] = printable.Line(note)
	}
	c.Changes = append(c.Changes, change)
}

func actionOf(inOld, inNew bool) Action {
	switch {
	case !inOld:
		return Added
	case !inNew:
		return Removed
	}
	return Changed
}
