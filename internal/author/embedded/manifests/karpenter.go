package manifests

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const (
	karpenterGroup = "karpenter.k8s.aws/"
	nodeClassKind  = "EC2NodeClass"
	// nodeTemplateKind is the same object before Karpenter 0.32.
	nodeTemplateKind = "AWSNodeTemplate"
)

// The families, beside a spec's own, that change how user data is read.
const (
	al2     = "al2"
	ubuntu  = "ubuntu"
	windows = "windows"
	custom  = "custom"
)

// familyOf reads an amiFamily of either tool, or an alias. It is empty for one that is not known.
func familyOf(written string) string {
	name, _, _ := strings.Cut(strings.ToLower(written), "@")
	name = strings.Replace(name, "amazonlinux", "al", 1)
	if name == eks.AL2023 || name == al2 || name == custom {
		return name
	}
	for _, family := range []string{eks.Bottlerocket, ubuntu, windows} {
		if strings.HasPrefix(name, family) {
			return family
		}
	}
	return ""
}

// otherProvisioner matches the configs of Ignition and Talos, which a Custom image may read in cloud-init's stead.
var otherProvisioner = lazyregexp.New(`\A\s*\{[\s\S]*"ignition"\s*:|(?m)^machine:`)

// describeNodeClass gives all that a class says of its user data, but not the text.
func describeNodeClass(object *yamlx.Node) embedded.UserData {
	spec := object.Get("spec")
	u := embedded.UserData{
		Name: object.Get("metadata").Get("name").TextOrEmpty(), At: object.At, NodeClass: object.Get("kind").TextOrEmpty() == nodeClassKind,
		Tokens: embedded.Tokens(cmp.Or(spec.Get("metadataOptions").Get("httpTokens").TextOrEmpty(), string(embedded.TokensRequired))),
	}
	for _, term := range spec.Get("amiSelectorTerms").List() {
		u.Image = cmp.Or(u.Image, term.Get("alias").TextOrEmpty())
	}
	// Karpenter passes a Custom image's on untouched, and that image may join in any way.
	if u.Family = familyOf(cmp.Or(spec.Get("amiFamily").TextOrEmpty(), u.Image)); u.Family != windows && u.Family != custom {
		u.Launch.Target = nodeconfig.Karpenter
	}
	return u
}

// checkPlacement finds user data under a key that Karpenter does not read.
func (r *reader) checkPlacement(object *yamlx.Node) {
	r.checkSpelling(object.Get("spec"), "userData")
	if misplaced := object.Get("userData"); misplaced != nil {
		r.report(rule.UnknownNodeKey, misplaced.At, "indent it under spec", "userData is outside spec, so it never reaches a node")
	}
}

func (r *reader) readNodeClass(object *yamlx.Node) {
	spec := object.Get("spec")
	r.checkPlacement(object)
	r.findings = append(r.findings, nodeconfig.CheckConfig(spec.Get("kubelet"))...)
	text := spec.Get("userData")
	u := describeNodeClass(object)
	if !r.isText(text, "userData") {
		// A class that gains or loses its user data has its nodes replaced too.
		if u.Absent = true; u.NodeClass {
			r.add(u)
		}
		return
	}
	u.At = text.At
	if onlyHole().MatchString(text.Text) {
		u.Unknown = unrendered
		r.add(u)
		return
	}
	if !r.suitsFamily(text, u.Family) {
		return
	}
	d := &draft{source: r.source}
	if u.Family == windows {
		d.frame("<powershell>\n", text)
		d.quoteLines(text)
		d.frame("</powershell>\n", text)
	} else {
		d.quote(text)
	}
	u.Data, u.Locate = d.text, d.locate
	if u.Family == custom && !strings.HasPrefix(text.Text, "#!") && !strings.HasPrefix(text.Text, "#cloud-config") && otherProvisioner().MatchString(text.Text) {
		u.Value = embedded.Value{Unknown: "for Ignition or Talos, which liftoff does not read"}
	}
	r.checkAgent(u)
	r.add(u)
}

// suitsFamily reports user data of a kind that the family does not take at all.
func (r *reader) suitsFamily(text *yamlx.Node, family string) bool {
	isSettings, at := userdata.IsBottlerocket([]byte(text.Text)), text.LineAt(1)
	switch {
	case family == eks.Bottlerocket && !isSettings:
		if table, err := nodeconfig.ReadTOML([]byte(text.Text)); err != nil || len(table) > 0 {
			r.report(rule.InvalidBottlerocket, at, "start it with a table such as [settings.kubernetes], and put scripts in a bootstrap container",
				"this node class runs Bottlerocket, which takes only its settings in TOML")
		}
	case isSettings && (family == eks.AL2023 || family == al2 || family == ubuntu):
		r.report(rule.RefusedByTarget, at, "select a Bottlerocket image, or give user data for this one", "these are Bottlerocket's settings, and this node class runs %s", family)
	case family == windows && strings.HasPrefix(strings.ToLower(strings.TrimSpace(text.Text)), "<powershell>"):
		r.report(rule.RefusedByTarget, at, "remove the tags", "Karpenter puts this inside <powershell> tags of its own")
	default:
		return true
	}
	return false
}

// checkAgent goes by the alias, which always selects one of EKS's own images.
func (r *reader) checkAgent(u embedded.UserData) {
	if u.Image == "" {
		return
	}
	// Lint reports user data and plans that cannot be read.
	document, _ := mime.Read(u.Data)
	if i := slices.IndexFunc(document.Parts, userdata.IsPlan); i >= 0 {
		if p, err := plan.FromBoothook(document.Parts[i].Body); err == nil && p.Agent == (plan.Agent{}) && !slices.Contains(p.Allow, rule.AgentMissing.ID) {
			r.report(rule.AgentMissing, u.Position(document.Parts[i].Line, 0), stack.AgentHint,
				"%s is EKS's own image, which has no liftoff agent, and the user data downloads none, so no node joins", u.Image)
		}
	}
}
