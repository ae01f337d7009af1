// Package lint finds what will go wrong with user data before it is launched.
// The envelope's faults come from package mime, and those of keys from package
// ccdoc; this package adds the rest. Package rule lists every rule.
//
// [UserDataFor] checks user data, and [CloudFormation] a template. A build gives its parts
// to a [Checker] one at a time. The packages below check shell (script, signalflow), a whole
// template (stack), Init metadata (metadata) and Windows (windows).
package lint

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Checker gathers the contents of one user data, since some mistakes show only
// between its parts. The zero value is ready to use.
type Checker struct {
	// Launch is how the instance is launched, if it is known to be an EKS node.
	Launch nodeconfig.Launch
	// Machine is what is known of the image and the metadata service.
	Machine machine.Facts
	// Node says that nodeadm has a NodeConfig to read, so the image is Amazon Linux 2023.
	Node bool
	// Planned says that the user data has a plan, so that the agent signals.
	Planned bool
	// NodeConfig is the merged one, if any. A proxy in it is set in time.
	NodeConfig *yamlx.Node
	// Merged is what the cloud-config parts come to together.
	Merged ccdoc.Config

	// mergesMore says that the instance merges more into it, which may change what runs.
	mergesMore bool
	// scriptModules are the modules that the scripts need.
	scriptModules []string
	// unzipped is what the gzip in write_files has expanded to so far.
	unzipped int64

	configs []*yamlx.Node
	scripts []script.Script
	// dropped are the scripts written to a folder that cloud-init runs.
	dropped []script.Script
	// units has the text of each systemd unit that the user data writes.
	units          map[string]string
	provided       script.Provided
	copied         []copiedFile
	owned          []ownedFile
	authorizedKeys *diag.Position
	findings       diag.Findings
}

type copiedFile struct {
	ccdoc.File
	locate yamlx.Locator
}

// AddPart takes a part that is not cloud-config.
func (c *Checker) AddPart(part mime.Part, locate yamlx.Locator) {
	switch {
	case userdata.IsPlan(part):
		return
	case part.Type == mime.TypeBoothook:
		c.scripts = append(c.scripts, script.Script{Kind: script.Boothook, Text: part.Body, Locate: locate})
	case part.Type == mime.TypeJinja:
		c.findings = append(c.findings, checkTemplate(part, locate)...)
	case part.IsScript():
		c.scripts = append(c.scripts, script.Script{Kind: script.Part, Text: part.Body, Locate: locate})
	}
	c.noteForModules(part, locate)
	c.findings = append(c.findings, findSecrets(part.Body, locate)...)
	c.findings = append(c.findings, findSwallowed(part.Body, locate)...)
}

// AddConfig takes a cloud-config part, and what ccdoc.Parse made of it.
func (c *Checker) AddConfig(config ccdoc.Config, text []byte, locate yamlx.Locator) {
	c.findings = append(c.findings, findSecrets(text, locate)...)
	c.addTree(config, text, locate)
}

func (c *Checker) addTree(config ccdoc.Config, text []byte, locate yamlx.Locator) {
	// Parse has reported what is wrong with the YAML itself.
	root, _ := yamlx.Parse(text, locate)
	if root == nil || root.Kind != yamlx.Mapping {
		return
	}
	c.configs = append(c.configs, root)
	traps := findTraps(root)
	c.findings = append(c.findings, traps...)
	for _, finding := range ccdoc.Check(config) {
		if !slices.ContainsFunc(traps, func(trap diag.Finding) bool { return trap.Position == finding.Position }) {
			c.findings = append(c.findings, finding)
		}
	}
	c.findings = append(c.findings, findPasswords(root)...)
	if keys := root.Get("ssh_authorized_keys"); keys != nil {
		c.AddAuthorizedKeys(keys.At)
	}
	if !config.IsStrict() {
		c.addCommands(script.Bootcmd, root.Get("bootcmd"))
		c.addCommands(script.Runcmd, root.Get("runcmd"))
	}
	for _, entry := range root.Get("write_files").List() {
		c.addWrittenFile(entry)
		c.noteWrittenEntry(entry)
		if content := entry.Get("content"); content != nil {
			c.findings = append(c.findings, findSettings([]byte(content.Text), func(line, _ int) diag.Position { return content.LineAt(line) })...)
		}
	}
}

// AddStep takes a step's file or, if it has no #! line, its inline commands.
func (c *Checker) AddStep(step plan.Step, locate yamlx.Locator) {
	kind := script.StepFile
	if step.Run != "" {
		kind = script.StepRun
	}
	text := []byte(step.Run + step.Script)
	c.scripts = append(c.scripts, script.Script{Kind: kind, Text: text, Locate: locate})
	c.findings = append(c.findings, findSecrets(text, locate)...)
}

// AddAfterJoin takes a script that runs after the kubelet has started.
func (c *Checker) AddAfterJoin(text []byte, locate yamlx.Locator) {
	c.scripts = append(c.scripts, script.Script{Kind: script.AfterJoin, Text: text, Locate: locate})
	c.findings = append(c.findings, findSecrets(text, locate)...)
}

// AddPlan takes the plan for the names of its variables. Its steps are added one by one.
func (c *Checker) AddPlan(p plan.Plan) { c.provided.AddPlan(p) }

// AddVariable takes one entry of a spec's env.
func (c *Checker) AddVariable(name, value string, at diag.Position) {
	c.findings = append(c.findings, findSecrets([]byte(name+"='"+value+"'"), func(int, int) diag.Position { return at })...)
}

// AddFile takes a file that a spec copies to the instance.
func (c *Checker) AddFile(file ccdoc.File, locate yamlx.Locator) {
	c.noteUnit(file.Path, file.Content)
	if !bytes.Contains(file.Content, []byte{0}) {
		c.noteWritten(file.Path, file.Content, locate)
		c.copied = append(c.copied, copiedFile{file, locate})
		c.findings = append(c.findings, findSecrets(file.Content, locate)...)
		c.findings = append(c.findings, findSettings(file.Content, locate)...)
	}
}

func (c *Checker) noteUnit(name string, content []byte) {
	if !strings.Contains(name, "/systemd/system/") {
		return
	}
	if c.units == nil {
		c.units = map[string]string{}
	}
	unit := path.Base(name)
	if parent, dropIn := strings.CutSuffix(path.Base(path.Dir(name)), ".d"); dropIn {
		unit = parent
	}
	c.units[unit] += string(content) + "\n"
}

// Findings ends the gathering. strict says that the composer has the exit status
// of each runcmd and bootcmd entry checked.
func (c *Checker) Findings(strict bool) diag.Findings {
	findings := slices.Concat(c.findings, c.findEarlyOwners(), c.findEarlyHomes(), c.findMisusedHelpers(), c.findKeysWithoutUser(), c.findLateProxy(), c.findNoBreakSpaces(), c.findUndone())
	whole := c.whole()
	c.shareVariables()
	for _, s := range slices.Concat(c.scripts, c.dropped) {
		s.Machine, s.Whole, s.Provided = c.Machine, whole, &c.provided
		s.EntriesChecked, s.Planned, s.Units, s.BeforeJoin = strict, c.Planned, c.units, c.Node && s.Kind != script.AfterJoin
		findings = append(findings, script.Check(s)...)
	}
	return findings
}

// textOf is empty for a node that is absent or is no scalar.
func textOf(node *yamlx.Node) string {
	if node == nil {
		return ""
	}
	return node.Text
}
