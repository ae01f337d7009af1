package nodeconfig

import (
	"slices"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

type taint struct {
	key, value, effect string
	at                 diag.Position
}

func (t taint) isSameAs(other taint) bool { return t.key == other.key && t.effect == other.effect }

// taintList is one place that says which taints the node has.
type taintList struct {
	taints []taint
	isFlag bool
	at     diag.Position
}

// taintLists are in the order in which each replaces the one before.
func taintLists(kubelet *yamlx.Node) []taintList {
	var lists []taintList
	if configured := kubelet.Get("config").Get("registerWithTaints"); len(configured.List()) > 0 {
		list := taintList{at: configured.At}
		for _, item := range configured.Items {
			if item.Kind == yamlx.Mapping {
				list.taints = append(list.taints, taint{textOf(item.Get("key")), textOf(item.Get("value")), textOf(item.Get("effect")), item.At})
			}
		}
		lists = append(lists, list)
	}
	for _, use := range flagUses(kubelet.Get("flags"), "register-with-taints") {
		list := taintList{isFlag: true, at: use.at}
		for _, entry := range commaList(use.value) {
			pair, effect, hasEffect := strings.Cut(entry, ":")
			if key, value, _ := strings.Cut(pair, "="); hasEffect || !ref.In(entry) {
				list.taints = append(list.taints, taint{key, value, effect, use.at})
			}
		}
		lists = append(lists, list)
	}
	return lists
}

func checkKubelet(kubelet *yamlx.Node) diag.Findings {
	findings := checkFlags(kubelet.Get("flags"))
	for _, use := range flagUses(kubelet.Get("flags"), "node-labels") {
		for _, entry := range commaList(use.value) {
			key, value, hasValue := strings.Cut(entry, "=")
			found := CheckLabel(key, value, use.at)
			if found == nil && !hasValue && !ref.In(entry) {
				found = diag.Findings{rule.InvalidLabel.At(use.at, "write "+key+"= for an empty one", "the label %q has no value", key)}
			}
			findings = append(findings, found...)
		}
	}
	for _, list := range taintLists(kubelet) {
		for i, t := range list.taints {
			findings = append(findings, CheckTaint(t.key, t.value, t.effect, t.at)...)
			if slices.ContainsFunc(list.taints[:i], t.isSameAs) && !ref.In(t.key+t.effect) {
				findings = append(findings, rule.InvalidTaint.At(t.at, "keep one", "the taint %q is given twice with the same effect", t.key))
			}
		}
	}
	return findings
}

// checkCommandLine finds entries that do not reach kubelet as flags.
func checkCommandLine(flags *yamlx.Node) diag.Findings {
	var findings diag.Findings
	awaitsValue := false
	for _, entry := range flags.List() {
		words := strings.Fields(textOf(entry))
		switch {
		case len(words) == 0:
			continue
		case strings.ContainsAny(strings.TrimSpace(textOf(entry)), "\r\n"):
			findings = append(findings, rule.InvalidNodeConfig.At(entry.At, "give each flag an entry of its own, on one line", "nodeadm writes this line break into kubelet's environment file as it is"))
		case !awaitsValue && !strings.HasPrefix(strings.TrimLeft(words[0], `"'`), "-") && !ref.In(textOf(entry)):
			findings = append(findings, rule.InvalidNodeConfig.At(entry.At, "write --name=value", "this is not a flag, and kubelet exits on any other argument"))
		}
		last := words[len(words)-1]
		awaitsValue = strings.HasPrefix(last, "-") && !strings.Contains(last, "=") || ref.In(last)
	}
	return findings
}

// celTokens are the strings, the names, with a dot before or a bracket after, and the numbers of an expression.
var celTokens = lazyregexp.New(`"[^"]*"|'[^']*'|\.?\w+\s*\(?`)

// checkExpression is no CEL parser: it finds a wrong variable and an unmatched bracket.
func checkExpression(expression *yamlx.Node) diag.Findings {
	const consequence = "so nodeadm keeps its own pod limit"
	text, doubtful := textOf(expression), rule.InvalidNodeConfig.As(diag.Warning)
	variables := []string{"default_enis", "ips_per_eni", "max_pods"}
	if strings.Count(text, "(") != strings.Count(text, ")") {
		return diag.Findings{doubtful.At(expression.At, "close each bracket", "the expression's brackets do not match, %s", consequence)}
	}
	for _, token := range celTokens().FindAllString(text, -1) {
		name := strings.TrimSpace(token)
		if unicode.IsLetter(rune(name[0])) && !strings.HasSuffix(name, "(") && !slices.Contains(variables, name) && !slices.Contains([]string{"true", "false", "in"}, name) {
			return diag.Findings{doubtful.At(expression.At, wording.Hint(name, variables), "the expression has no variable %.40q, %s", name, consequence)}
		}
	}
	return nil
}

// CheckFlags checks a kubelet command line.
func CheckFlags(line string, at diag.Position) diag.Findings {
	flags := &yamlx.Node{Kind: yamlx.Sequence, Items: []*yamlx.Node{yamlx.String(line, at)}}
	kubelet := &yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: yamlx.String("flags", at), Value: flags}}}
	return append(checkKubelet(kubelet), checkKubeletWhole(kubelet)...)
}

func checkKubeletWhole(kubelet *yamlx.Node) diag.Findings {
	// Each document's own check has reported a flag that cannot be read.
	settings, _ := settingsOf(kubelet.Get("config"), readFlags(kubelet.Get("flags")))
	return CheckTogether(settings)
}
