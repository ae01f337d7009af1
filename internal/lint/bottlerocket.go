package lint

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/nodeconfig"
	"github.com/liftoff/liftoff/internal/textfile"
	"github.com/liftoff/liftoff/internal/yamlx"
)

var (
	invalidBottlerocket = errorRule("invalid-bottlerocket",
		"Bottlerocket refuses the whole document for broken TOML, a table such as `[settings.kubernetes]` given twice, or a misspelt or mistyped setting.")
	bottlerocketInMIME = errorRule("bottlerocket-in-mime", "Bottlerocket's settings are in a MIME archive. It takes one TOML document and nothing else.")
)

var (
	settingsLine = lazy(`(?m)^[ \t]*(\[+[ \t]*"?settings"?[ \t]*[.\]]|settings\.[\w."-]+[ \t]*=)`)
	tomlStart    = lazy(`\A(\s*#.*\n)*\s*(\[|[\w."-]+[ \t]*=)`)
	quotedHeader = lazy(`(?m)^[ \t]*\[+[ \t]*settings[\w.-]*["']`)
)

// IsBottlerocket reports whether data is, or is meant to be, TOML with a settings table.
func IsBottlerocket(data []byte) bool {
	text := textfile.Clean(data)
	return strings.Contains(string(text), "settings") && !strings.HasPrefix(strings.TrimSpace(string(text)), "#!") &&
		tomlStart().Match(text) && settingsLine().Match(text)
}

type bottlerocket struct {
	text     string
	launch   nodeconfig.Launch
	locate   yamlx.Locator
	findings diag.Findings
}

func checkBottlerocket(whole payload, launch nodeconfig.Launch, locate yamlx.Locator) diag.Findings {
	text := textfile.Clean(whole.text)
	b := bottlerocket{text: string(text), launch: launch, locate: locate}
	b.findings = slices.Concat(checkCompression(whole, launch, locate(1, 0)), findSecrets(text, locate))
	document, err := nodeconfig.ReadTOML(text)
	if err != nil {
		at := locate(1, 0)
		if mistake, located := errors.AsType[*toml.DecodeError](err); located {
			at = locate(mistake.Position())
		}
		return append(b.findings, invalidBottlerocket.At(at, "give each table and key once, and put text in quotes", "Bottlerocket cannot read this TOML: %s", strings.TrimPrefix(err.Error(), "toml: ")))
	}
	if at := quotedHeader().FindIndex(text); at != nil && launch.Rewriter() == "EKS" {
		b.add(refusedByTarget.At(locate(textfile.LineAt(text, at[0]), 0), "write the quoted key inside the table", "EKS refuses a quoted key in a table's header"))
	}
	settings, _ := document["settings"].(nodeconfig.Table)
	kubernetes, _ := settings["kubernetes"].(nodeconfig.Table)
	b.checkKeys(kubernetes)
	b.checkCluster(kubernetes)
	b.checkLabels(kubernetes)
	b.checkTaints(kubernetes)
	return b.findings
}

func (b *bottlerocket) add(findings ...diag.Finding) { b.findings = append(b.findings, findings...) }

// at finds the line of the last key by finding each in turn, as the decoder keeps no positions.
func (b *bottlerocket) at(keys ...string) diag.Position {
	offset := 0
	for _, key := range keys {
		for searched := offset; key != ""; {
			i := strings.Index(b.text[searched:], key)
			if i < 0 {
				break
			}
			start := searched + i
			searched = start + len(key)
			inComment := strings.Contains(b.text[strings.LastIndexByte(b.text[:start], '\n')+1:start], "#")
			if !inComment && strings.IndexAny(strings.TrimLeft(b.text[searched:], `"' `), "=.]") == 0 {
				offset = start
				break
			}
		}
	}
	return b.locate(strings.Count(b.text[:offset], "\n")+1, 0)
}

func (b *bottlerocket) checkKeys(kubernetes nodeconfig.Table) {
	known := strings.Fields("cluster-name api-server cluster-certificate cluster-dns-ip max-pods node-labels node-taints kube-reserved system-reserved eviction-hard")
	bare := strings.NewReplacer("-", "", "_", "").Replace
	for _, key := range slices.Sorted(maps.Keys(kubernetes)) {
		if i := slices.IndexFunc(known, func(name string) bool { return name != key && strings.EqualFold(bare(name), bare(key)) }); i >= 0 {
			b.add(invalidBottlerocket.At(b.at(key), "write "+known[i], "Bottlerocket has no setting %q", key))
		}
	}
}

func (b *bottlerocket) checkCluster(kubernetes nodeconfig.Table) {
	var missing []string
	for _, names := range [][2]string{{"cluster-name", "name"}, {"api-server", "apiServerEndpoint"}, {"cluster-certificate", "certificateAuthority"}} {
		if value, _ := kubernetes[names[0]].(string); value == "" {
			missing = append(missing, names[0])
		} else {
			b.add(nodeconfig.CheckCluster(names[1], value, b.at(names[0]))...)
		}
	}
	if len(missing) > 0 && b.launch.NeedsCluster() {
		b.add(nodeconfig.MissingCluster.At(b.at("kubernetes"), "aws eks describe-cluster has them all", "the node cannot join without %s under settings.kubernetes", strings.Join(missing, ", ")))
	}
}

func (b *bottlerocket) checkLabels(kubernetes nodeconfig.Table) {
	labels, _ := kubernetes["node-labels"].(nodeconfig.Table)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value, isText := labels[key].(string); isText {
			b.add(nodeconfig.CheckLabel(key, value, b.at("node-labels", key))...)
		} else {
			b.add(invalidBottlerocket.At(b.at("node-labels", key), "put the key and the value in quotes", "the label %q is not text", key))
		}
	}
}

func (b *bottlerocket) checkTaints(kubernetes nodeconfig.Table) {
	taints, _ := kubernetes["node-taints"].(nodeconfig.Table)
	if len(taints) > 0 && b.launch.Target == nodeconfig.Karpenter {
		b.add(nodeconfig.ErasedTaints.At(b.at("node-taints"), "give the taints in the NodePool", "Karpenter replaces these taints with its own"))
	}
	for _, key := range slices.Sorted(maps.Keys(taints)) {
		entries, isList := taints[key].([]any)
		if !isList {
			entries = []any{taints[key]}
		}
		for _, entry := range entries {
			text, _ := entry.(string)
			if value, effect, hasEffect := strings.Cut(text, ":"); hasEffect {
				b.add(nodeconfig.CheckTaint(key, value, effect, b.at("node-taints", key))...)
			} else {
				b.add(invalidBottlerocket.At(b.at("node-taints", key), `write "key" = ["value:NoSchedule"]`, "the taint %q has no value and effect", key))
			}
		}
	}
}
