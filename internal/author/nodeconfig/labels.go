package nodeconfig

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

const (
	valueSyntax = "use at most 63 letters, digits and -_. with a letter or digit at each end"
	keySyntax   = valueSyntax + ", after an optional lower-case DNS name and /"
)

// CheckLabel checks a label that kubelet is to give its own node.
func CheckLabel(key, value string, at diag.Position) diag.Findings {
	switch {
	case !isKey(key):
		return diag.Findings{rule.InvalidLabel.At(at, keySyntax, "%q cannot be a label's key", key)}
	case isRefused(key):
		return diag.Findings{rule.RefusedLabel.At(at, "use a prefix of your own or node.kubernetes.io/, or set it through the API after the join",
			"kubelet exits rather than give its node the label %q", key)}
	case value != "" && !isName(value):
		return diag.Findings{rule.InvalidLabel.At(at, valueSyntax, "%q cannot be the value of the label %q", value, key)}
	}
	return nil
}

// CheckTaint checks a taint that kubelet is to register its node with.
func CheckTaint(key, value, effect string, at diag.Position) diag.Findings {
	effects := []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
	switch {
	case !isKey(key):
		return diag.Findings{rule.InvalidTaint.At(at, keySyntax, "%q cannot be a taint's key", key)}
	case value != "" && !isName(value):
		return diag.Findings{rule.InvalidTaint.At(at, valueSyntax, "%q cannot be the value of the taint %q", value, key)}
	case !slices.Contains(effects, effect) && !ref.In(effect):
		// The EKS API spells them as NO_SCHEDULE.
		return diag.Findings{rule.InvalidTaint.At(at, wording.Hint(strings.ReplaceAll(effect, "_", ""), effects), "%q cannot be the effect of the taint %q", effect, key)}
	}
	return nil
}

func isWord(text, signs string) bool {
	return consistsOf(text, signs) && isAlphanumeric(rune(text[0])) && isAlphanumeric(rune(text[len(text)-1]))
}

func isName(text string) bool { return ref.In(text) || len(text) <= 63 && isWord(text, "-_.") }

func isKey(key string) bool {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed || ref.In(key) {
		return isName(key)
	}
	return isName(name) && len(prefix) <= 253 && prefix == strings.ToLower(prefix) &&
		!slices.ContainsFunc(strings.Split(prefix, "."), func(label string) bool { return !isWord(label, "-") })
}

func isRefused(key string) bool {
	prefix, name, prefixed := strings.Cut(key, "/")
	under := func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) }
	if !prefixed || ref.In(key) || under("kubelet.kubernetes.io") || under("node.kubernetes.io") {
		return false
	}
	allowed := map[string][]string{
		"kubernetes.io":                     {"hostname", "os", "arch"},
		"beta.kubernetes.io":                {"os", "arch", "instance-type"},
		"topology.kubernetes.io":            {"zone", "region"},
		"failure-domain.beta.kubernetes.io": {"zone", "region"},
	}
	return (under("kubernetes.io") || under("k8s.io")) && !slices.Contains(allowed[prefix], name)
}
