// Package cfntemplate reads CloudFormation templates, and evaluates them far enough to
// see each user data. It holds the one graph of who launches what and who waits for whom.
package cfntemplate

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// MaxTemplate is the size of the largest template that CloudFormation takes.
const MaxTemplate = 1_000_000

// maxBytes is twice what CloudFormation takes, since a tool may yet strip the comments.
const maxBytes = 2 << 20

// Template is a parsed template.
type Template struct {
	// Text is the file as UTF-8 with Unix line ends. Positions count in it.
	Text []byte
	JSON bool
	Root *yamlx.Node
	// Resources are in the order of the file.
	Resources  []*Resource
	Parameters map[string]Parameter
	// Gaps are the places where resources, or their parts, come from something unseen.
	Gaps []Gap
	// Rewritten says that a macro may change anything in the template.
	Rewritten bool
	// Assets, if the caller sets it, has the objects of user data that is a stub.
	Assets assets.Source
	// Constructs, if the caller sets it, has the CDK's path for each logical id.
	Constructs map[string]string

	source               *yamlx.Source
	byID                 map[string]*Resource
	userData             []*UserData
	waits                map[string][]Wait
	conditions, mappings map[string]*yamlx.Node
	// unseenNames says that a Ref may name what is not written here.
	unseenNames bool
}

// Parameter is one entry of Parameters.
type Parameter struct {
	Type   string
	NoEcho bool
	// Default is nil if there is none.
	Default *yamlx.Node
}

// Gap is something that cannot be evaluated.
type Gap struct {
	At diag.Position
	// What names it, as in "Fn::Transform".
	What string
}

var bracedKey = lazyregexp.New(`[{,]\s*["']?(Resources["']?\s*:\s*\{|AWSTemplateFormatVersion)`)

// Is reports whether data is meant as a template, even a broken one.
func Is(data []byte) bool {
	text := bytes.TrimSpace(textfile.Decode(data))
	if slices.ContainsFunc([]string{"#!", "#cloud-", "#include", "## template:", "Content-Type:", "MIME-Version:"}, func(marker string) bool {
		return len(text) >= len(marker) && strings.EqualFold(string(text[:len(marker)]), marker)
	}) {
		return false
	}
	if bytes.HasPrefix(text, []byte("{")) {
		return bracedKey().Match(text)
	}
	top := -1
	for line := range bytes.Lines(textfile.Decode(data)) {
		content := bytes.TrimLeft(line, " ")
		key, _, isEntry := bytes.Cut(content, []byte(":"))
		if !isEntry || content[0] == '#' {
			continue
		}
		indent := len(line) - len(content)
		if top < 0 {
			top = indent
		}
		if name := string(bytes.Trim(key, `"' `)); indent <= top && (name == "Resources" || name == "AWSTemplateFormatVersion") {
			return true
		}
	}
	return false
}

// Parse reads YAML or JSON in any encoding. The template is nil if it cannot be read.
func Parse(name string, data []byte) (*Template, diag.Findings) {
	t := &Template{Text: textfile.Clean(data), Parameters: map[string]Parameter{}, byID: map[string]*Resource{}, waits: map[string][]Wait{}}
	inside, braced := bytes.CutPrefix(bytes.TrimSpace(t.Text), []byte("{"))
	t.JSON = braced && bytes.HasPrefix(bytes.TrimSpace(inside), []byte(`"`))
	limits := yamlx.Limits{Bytes: maxBytes, Nodes: 500_000, ExpandedBytes: 4 * maxBytes, Hint: "CloudFormation takes 1 MB: split it into nested stacks"}
	parse := limits.Parse
	if t.JSON {
		parse = limits.ParseJSON
	}
	var findings diag.Findings
	if t.Root, findings = parse(t.Text, yamlx.InFile(name)); t.Root == nil {
		return nil, findings
	}
	resources := t.Root.Get("Resources")
	if resources == nil || resources.Kind != yamlx.Mapping {
		hint := "list them under Resources, each by its logical id"
		if t.Root.Get("TemplateBody") != nil {
			hint = "give get-template the option --query TemplateBody"
		}
		return nil, append(findings, invalid(t.Root.At, hint, "the template has no mapping of resources"))
	}
	t.source = yamlx.NewSource(t.Text)
	t.conditions, t.mappings = entries(t.Root.Get("Conditions")), entries(t.Root.Get("Mappings"))
	t.readTransforms()
	t.readParameters()
	findings = append(findings, t.readResources(resources)...)
	t.linkLaunches()
	t.linkWaits()
	return t, findings
}

func invalid(at diag.Position, hint, message string) diag.Finding {
	return diag.Finding{Rule: rule.InvalidTemplate.ID, Severity: diag.Error, Position: at, Message: message, Hint: hint}
}

// readTransforms knows that AWS's own leave instances, groups and their user data alone.
func (t *Template) readTransforms() {
	section := t.Root.Get("Transform")
	if section == nil {
		return
	}
	transforms := section.Items
	if section.Kind != yamlx.Sequence {
		transforms = []*yamlx.Node{section}
	}
	for _, transform := range transforms {
		name := transform.Text + Literal(transform.Get("Name"))
		if !strings.HasPrefix(name, "AWS::") || name == "AWS::Include" {
			t.Gaps, t.Rewritten = append(t.Gaps, Gap{transform.At, "the macro " + name}), true
		}
		t.unseenNames = t.unseenNames || name != "AWS::LanguageExtensions"
	}
}

func (t *Template) readParameters() {
	for name, node := range entries(t.Root.Get("Parameters")) {
		t.unseenNames = t.unseenNames || isMacro(name)
		t.Parameters[name] = Parameter{Type: Literal(node.Get("Type")), NoEcho: IsTrue(node.Get("NoEcho")), Default: node.Get("Default")}
	}
}

func (t *Template) readResources(section *yamlx.Node) (findings diag.Findings) {
	for _, pair := range section.Pairs {
		r := &Resource{ID: pair.Key.Text, Type: Literal(pair.Value.Get("Type")), At: pair.Key.At, Node: pair.Value, versions: map[string]*yamlx.Node{}}
		if isMacro(r.ID) {
			t.Gaps = append(t.Gaps, Gap{r.At, r.ID})
			continue
		}
		if gap, found := r.gap(); found {
			t.Gaps, r.Opaque = append(t.Gaps, gap), true
		} else if r.Type == "" {
			findings = append(findings, invalid(r.At, "add Type, or check the indentation", "the resource "+r.ID+" has no type"))
		}
		if path := userDataPaths[r.Type]; path != nil {
			r.UserData = &UserData{Owner: r, Path: path, Node: cmp.Or(Find(r.Node, path...)...)}
			t.userData = append(t.userData, r.UserData)
		}
		t.Resources, t.byID[r.ID] = append(t.Resources, r), r
	}
	t.unseenNames = t.unseenNames || len(t.Gaps) > 0
	return findings
}

// gap finds a macro that may give the resource its type, policies or launch settings.
func (r *Resource) gap() (Gap, bool) {
	if strings.HasSuffix(r.Type, "::MODULE") {
		return Gap{r.At, "the module " + r.Type}, true
	}
	places := []*yamlx.Node{r.Node, r.Get("Type")}
	if specificationPaths[r.Type] != nil || userDataPaths[r.Type] != nil || r.Type == WaitCondition {
		properties := r.Get("Properties")
		places = append(places, r.Get("CreationPolicy"), r.Get("UpdatePolicy"), properties, properties.Get("LaunchTemplateData"))
	}
	for _, node := range places {
		if gap, found := macroIn(node); found {
			return gap, true
		}
	}
	return Gap{}, false
}

// Resource is nil if there is none of that logical id.
func (t *Template) Resource(id string) *Resource { return t.byID[id] }

// IsFromCDK reports whether the AWS CDK synthesised the template.
func (t *Template) IsFromCDK() bool {
	_, bootstrapped := t.Parameters["BootstrapVersion"]
	return bootstrapped || slices.ContainsFunc(t.Resources, func(r *Resource) bool {
		return r.Type == "AWS::CDK::Metadata" || r.Get("Metadata", "aws:cdk:path") != nil
	})
}
