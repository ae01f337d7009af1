// Package terraform finds user data in what Terraform and OpenTofu print for
// "show -json", of a plan or of state, and in a state file itself.
package terraform

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// MaxBytes limits a file.
const MaxBytes = 64 << 20

const (
	showHint    = "write it again with terraform show -json"
	wrapperHint = "keep only the JSON; with the action setup-terraform, set terraform_wrapper: false"
	targetHint  = "plan fewer resources at once, with -target"
)

var resourceLimits = yamlx.Limits{Bytes: 8 << 20, Nodes: yamlx.MaxNodes, ExpandedBytes: 16 << 20, Hint: "keep large content out of user data"}

// Read is an [embedded.Reader].
func Read(name string, data []byte) ([]embedded.UserData, diag.Findings) {
	return read(name, data).userData()
}

// ReadPlan is [Read] that refuses state.
func ReadPlan(name string, data []byte) ([]embedded.UserData, diag.Findings) {
	f := read(name, data)
	if !f.isPlan && !f.findings.HasErrors() {
		return nil, diag.Findings{rule.UnreadableFile.At(diag.Position{File: name},
			"give the output of terraform show -json PLANFILE, or two states", "this is state and not a plan, so it has no before and after")}
	}
	return f.userData()
}

// file is what one pass gathers. The keys of a plan may come in any order.
type file struct {
	*scanner

	isPlan bool
	// changes are those of a plan, and stored the resources of state, or of the state that a plan starts from.
	changes, stored []*resource
	configuration   configuration
	// variables are the values of the root module's inputs, and declared their declarations.
	variables, declared map[string]variable
	findings            diag.Findings
}

func read(name string, data []byte) *file {
	whole := diag.Position{File: name}
	if len(data) > MaxBytes {
		return &file{findings: diag.Findings{rule.InputLimit.At(whole, targetHint, "the JSON is larger than %d MiB", MaxBytes>>20)}}
	}
	f := &file{scanner: newScanner(name, textfile.Decode(data))}
	var head struct {
		Format string `json:"format_version"`
		// Version is that of a state file.
		Version int `json:"version"`
	}
	err := json.Unmarshal(f.text, &head)
	major, _, _ := strings.Cut(head.Format, ".")
	switch mistake, broken := errors.AsType[*json.SyntaxError](err); {
	case broken && !bytes.HasPrefix(bytes.TrimSpace(f.text), []byte("{")):
		f.findings = diag.Findings{rule.InvalidJSON.At(f.at, wrapperHint, "other output comes before Terraform's JSON")}
	case broken:
		f.findings = diag.Findings{rule.InvalidJSON.At(f.advance(max(int(mistake.Offset)-1, 0)), showHint, "invalid JSON: %v", mistake)}
	case err != nil, major != "" && major != "0" && major != "1", head.Version != 0 && head.Version != 4:
		f.findings = diag.Findings{rule.UnreadableFile.At(whole, showHint+", or upgrade liftoff", "this is not a version of Terraform's JSON that liftoff reads")}
	default:
		f.members(f.topLevel)
	}
	return f
}

func (f *file) topLevel(key string) {
	switch key {
	case "resource_changes":
		f.isPlan = true
		f.items(func() { f.changes = append(f.changes, f.takeResource(fromChange)...) })
	case "planned_values":
		f.isPlan = true
		f.take()
	case "prior_state", "values", "root_module":
		f.members(f.state)
	case "resources":
		f.items(func() { f.stored = append(f.stored, f.takeResource(fromStateFile)...) })
	case "configuration":
		f.configuration, f.declared = readConfiguration(f.take())
	case "variables":
		_ = json.Unmarshal(f.take(), &f.variables) // As in the configuration, what does not fit is left out.
	case "encrypted_data":
		f.findings = append(f.findings, rule.UnreadableFile.At(f.advance(f.next()), "give the output of tofu show -json", "the state is encrypted"))
		f.take()
	default:
		f.take()
	}
}

func (f *file) state(key string) {
	switch key {
	case "values", "root_module":
		f.members(f.state)
	case "child_modules":
		f.items(func() { f.members(f.state) })
	case "resources":
		f.items(func() { f.stored = append(f.stored, f.takeResource(fromState)...) })
	default:
		f.take()
	}
}

// takeResource consumes an entry, and converts it if its type has user data.
func (f *file) takeResource(convert func(header, *yamlx.Node) []*resource) []*resource {
	start := f.advance(f.next())
	entry := f.take()
	var h header
	if err := json.Unmarshal(entry, &h); err != nil {
		f.findings = append(f.findings, rule.UnreadableFile.At(start, showHint, "this is not a resource as Terraform writes one"))
		return nil
	}
	if !h.hasUserData() {
		return nil
	}
	node, findings := resourceLimits.ParseJSON(entry, func(line, column int) diag.Position {
		if line <= 1 {
			column += start.Column - 1
		}
		return diag.Position{File: start.File, Line: start.Line + max(line, 1) - 1, Column: column}
	})
	if f.findings = append(f.findings, findings...); node == nil {
		return nil
	}
	return convert(h, node)
}

func (f *file) userData() ([]embedded.UserData, diag.Findings) {
	resources, planned := f.changes, map[string]bool{}
	for _, r := range f.changes {
		planned[r.Address] = true
	}
	for _, r := range f.stored {
		// A data source that was read while planning is only in the prior state.
		if !f.isPlan || r.Mode == "data" && !planned[r.Address] {
			resources = append(resources, r)
		}
	}
	var all []embedded.UserData
	for _, r := range resources {
		u, findings := r.userData(f.configuration)
		if f.findings = append(f.findings, findings...); !u.Absent || u.Before != nil && !u.Before.Absent {
			all = append(all, u)
		}
	}
	spreadSensitivity(all, f.secrets())
	return all, f.findings
}
