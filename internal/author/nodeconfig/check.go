package nodeconfig

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Check finds what nodeadm or kubelet would refuse or drop in one document.
func Check(document *yamlx.Node) diag.Findings {
	findings := checkValue(document, documentField(), "")
	spec := document.Get("spec")
	for _, name := range clusterFields {
		if value := spec.Get("cluster").Get(name); textOf(value) != "" && value.Type() == yamlx.Str {
			findings = append(findings, CheckCluster(name, value.Text, value.At)...)
		}
	}
	kubelet := spec.Get("kubelet")
	return slices.Concat(findings, checkKubelet(kubelet), checkSettings(kubelet.Get("config")), checkCommandLine(kubelet.Get("flags")), checkExpression(kubelet.Get("maxPodsExpression")),
		checkContainerd(spec.Get("containerd").Get("config")))
}

// CheckKubeletField checks one entry of the kubelet's config.
func CheckKubeletField(key, value *yamlx.Node) diag.Findings {
	findings := checkValue(&yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: key, Value: value}}}, kubeletConfigField(), kubeletConfigPath)
	return append(findings, CheckSetting(key.Text, value)...)
}

func checkValue(node *yamlx.Node, f field, path string) diag.Findings {
	if node.IsNull() || ref.In(node.Text) {
		return nil
	}
	if !f.shape.takes(node) {
		hint := "check its indentation"
		switch {
		case f.shape == text && node.Kind == yamlx.Scalar:
			hint = "put it in quotes"
		case path == containerdPath:
			hint = "write TOML in a | block"
		case f.shape == list:
			hint = "put it in [ ]"
		case node.Kind == yamlx.Scalar && f.shape != mapping:
			hint = "write " + string(f.shape) + ", without quotes"
		}
		return diag.Findings{rule.InvalidNodeConfig.At(node.At, hint, "%s must be %s, or the node does not start", path, f.shape)}
	}
	if f.choices != nil && node.Text != "" && !slices.Contains(f.choices, node.Text) {
		return diag.Findings{rule.InvalidNodeConfig.At(node.At, wording.Hint(node.Text, f.choices), "%s cannot be %q", path, node.Text)}
	}
	findings := checkRelease(path+"="+node.Text, node.At)
	for _, item := range node.Items {
		if f.each != nil {
			findings = append(findings, checkValue(item, *f.each, path)...)
		}
	}
	for _, pair := range node.Pairs {
		inner := yamlx.Join(path, pair.Key.Text)
		switch known, isKnown := f.keys[pair.Key.Text]; {
		case isKnown:
			findings = append(append(findings, checkRelease(inner, pair.Key.At)...), checkValue(pair.Value, known, inner)...)
		case f.each != nil:
			findings = append(findings, checkValue(pair.Value, *f.each, inner)...)
		case f.keys != nil && inner != "status":
			findings = append(findings, unknownKey(pair.Key, f, path)...)
		}
	}
	return findings
}

func (s shape) takes(node *yamlx.Node) bool {
	switch given := node.Type(); s {
	case text:
		return given == yamlx.Str || given == yamlx.Binary
	case boolean:
		return given == yamlx.Bool
	case integer:
		value, err := strconv.ParseFloat(node.Text, 64)
		return given == yamlx.Int || given == yamlx.Float && err == nil && value == float64(int64(value))
	case number:
		return given == yamlx.Int || given == yamlx.Float
	case duration:
		_, err := time.ParseDuration(node.Text)
		return given == yamlx.Str && err == nil
	case list:
		return node.Kind == yamlx.Sequence
	case mapping:
		return node.Kind == yamlx.Mapping
	case anything:
	}
	return true
}

func checkRelease(what string, at diag.Position) diag.Findings {
	if release := firstRelease[what]; release != "" {
		return diag.Findings{rule.NeedsRecentAMI.At(at, "", "%s needs an EKS image of %s or later", strings.Replace(what, "=", ": ", 1), release)}
	}
	return nil
}

// unknownKey is an error only where the key cannot simply be a newer one.
func unknownKey(key *yamlx.Node, parent field, path string) diag.Findings {
	reader := "nodeadm"
	if strings.HasPrefix(path, kubeletConfigPath) {
		reader = "kubelet"
	}
	broken, names := rule.UnknownNodeKey, parent.names()
	near, hint := wording.Closest(key.Text, names), wording.Hint(key.Text, names)
	switch home := homeOf(key.Text); {
	case strings.EqualFold(near, strings.NewReplacer("-", "", "_", "").Replace(key.Text)):
	case home != "":
		hint = "it belongs under " + home
	case near == "" && path == kubeletConfigPath:
		// kubelet has many more keys than are known here.
		return nil
	case near == "" || path == kubeletConfigPath:
		broken.Severity = diag.Warning
	}
	return diag.Findings{broken.At(key.At, hint, "%s silently drops the unknown key %q", reader, yamlx.Join(path, key.Text))}
}
