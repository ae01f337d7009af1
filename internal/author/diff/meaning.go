package diff

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// maxTrees bounds the YAML parts of one side that are compared key by key.
const maxTrees = 64

// meaning is user data sorted by how it is compared: parts as text, the rest by key.
type meaning struct {
	parts  []*part
	faults faults

	config *yamlx.Node
	strict bool
	// lastSet has, for each top-level key of config, the last part that sets it.
	lastSet     map[string]int
	nodeConfigs []*yamlx.Node
	// settings are Bottlerocket's.
	settings *yamlx.Node
	plan     *yamlx.Node
}

// faults maps the rules of the problems that alter a boot to their messages.
type faults map[string]string

type part struct {
	mime.Part

	index int
	// stem is the name without a number in front, and empty if none was declared.
	stem   string
	faults faults
	// carriesPlan means that Body has had the plan cut out of it, and generated that
	// the rest follows from the plan.
	carriesPlan, generated bool
}

// interpretBoth has both sides compared as text if either is too large for keys, or is broken TOML.
func interpretBoth(before, after mime.Document) (a, b meaning) {
	if fitsTrees(before) && fitsTrees(after) {
		a, okA := interpret(before, true)
		b, okB := interpret(after, true)
		if okA && okB {
			return a, b
		}
	}
	a, _ = interpret(before, false)
	b, _ = interpret(after, false)
	return a, b
}

func fitsTrees(document mime.Document) bool {
	trees, size := 0, 0
	for _, p := range document.Parts {
		if p.Type == mime.TypeCloudConfig || p.Type == mime.TypeNodeConfig || p.Type == userdata.TypeTOML {
			trees, size = trees+1, size+len(p.Body)
		}
	}
	return trees <= maxTrees && size <= yamlx.MaxBytes
}

func interpret(document mime.Document, byKey bool) (m meaning, fits bool) {
	m = meaning{faults: faults{}, lastSet: map[string]int{}}
	var configs []ccdoc.Config
	for _, p := range m.leaves(document) {
		switch {
		case byKey && p.Type == mime.TypeCloudConfig && !p.Dropped && p.LaunchIndex == "":
			if config, usable := p.parseConfig(); usable {
				configs = append(configs, config)
				for _, key := range config.Keys() {
					m.lastSet[key] = p.index
				}
				maps.Copy(m.faults, p.faults)
				continue
			}
		case byKey && p.Type == mime.TypeNodeConfig && len(p.faults) == 0:
			// The parser reads only a first document.
			if root, _ := yamlx.Parse(p.Body, yamlx.InFile("")); root != nil && !bytes.Contains(bytes.TrimSpace(p.Body), []byte("\n---")) {
				m.nodeConfigs = append(m.nodeConfigs, root)
				continue
			}
		case byKey && p.Type == userdata.TypeTOML && !p.Dropped && p.DeclaredType == "":
			if m.settings, _ = eks.ParseTOML(p.Body, yamlx.InFile("")); m.settings == nil {
				return m, false
			}
			maps.Copy(m.faults, p.faults)
			continue
		case !p.Dropped && m.plan == nil && userdata.IsPlan(p.Part):
			m.plan = p.takePlan()
		}
		m.parts = append(m.parts, p)
	}
	slices.SortStableFunc(m.parts, func(a, b *part) int { return cmp.Compare(a.runKey(), b.runKey()) })

	merged, _ := ccdoc.MergeAsCloudInit(configs...)
	m.strict = merged.IsStrict()
	if text, err := merged.Unwrap().Bytes(); err == nil {
		m.config, _ = yamlx.Parse(text, yamlx.InFile(""))
	}
	return m, m.config != nil
}

// leaves gives each problem to its part, or else to the envelope.
func (m *meaning) leaves(document mime.Document) []*part {
	parts := make([]*part, len(document.Parts))
	for i, p := range document.Parts {
		parts[i] = &part{Part: p, index: i, faults: faults{}}
		if p.DeclaredName != "" {
			parts[i].stem = withoutNumber(p.Name)
		}
	}
	for _, problem := range document.Problems {
		switch {
		case problem.Severity == diag.Note:
		case problem.Part < 0:
			m.faults[problem.Rule] = problem.Message
		default:
			parts[problem.Part].faults[problem.Rule] = problem.Message
		}
	}
	return parts
}

// parseConfig marks the part as dropped if PyYAML refuses it.
func (p *part) parseConfig() (ccdoc.Config, bool) {
	config, findings := ccdoc.Parse(ccdoc.Source{Text: p.Body, MergeType: p.MergeType})
	for _, f := range findings {
		if f.Severity == diag.Error && f.Rule != rule.DuplicateKey.ID {
			if f.Rule != rule.InputLimit.ID {
				p.Dropped, p.faults[f.Rule] = true, f.Message
			}
			return config, false
		}
	}
	return config, true
}

// withoutNumber takes off a prefix such as 01-, whose only meaning is the run order.
func withoutNumber(name string) string {
	number, stem, _ := strings.Cut(name, "-")
	if stem != "" && number != "" && strings.Trim(number, "0123456789") == "" {
		return stem
	}
	return name
}

func (p *part) label() string {
	if p.carriesPlan {
		return "liftoff's boothook"
	}
	return showName(cmp.Or(p.stem, p.Name, "(unnamed)"))
}

// runKey sorts scripts by name, and leaves other parts in their order.
func (p *part) runKey() string {
	if userdata.ScriptModule(p.Part) != "" {
		return p.Name
	}
	return ""
}

var kindNames = map[string]string{
	mime.TypeScript: "script", mime.TypeScriptPerBoot: "per-boot script", mime.TypeScriptPerInstance: "per-instance script",
	mime.TypeScriptPerOnce: "per-once script", mime.TypeBoothook: "boothook", mime.TypeCloudConfig: "cloud-config",
	mime.TypeJSONPatch: "JSON patch", mime.TypeJinja: "jinja template", mime.TypeInclude: "include",
	mime.TypeIncludeOnce: "include-once", mime.TypePartHandler: "part handler", mime.TypeNodeConfig: "NodeConfig", userdata.TypeTOML: "TOML",
}

func (p *part) kind() string { return showName(cmp.Or(kindNames[p.Type], p.Type)) }
