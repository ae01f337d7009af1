package lint

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

var quotedHeader = lazyregexp.New(`(?m)^[ \t]*\[+[ \t]*settings[\w.-]*["']`)

// Read is [mime.Read], except that Bottlerocket's settings, which cloud-init would
// drop, are one part that is in use, with what makes Bottlerocket refuse them as its problems.
func Read(userData []byte) (mime.Document, error) {
	document, err := mime.Read(userData)
	text := userdata.BottlerocketText(userData)
	if err != nil || text == nil {
		return document, err
	}
	document = mime.Document{Parts: []mime.Part{{Name: "settings", Type: userdata.TypeTOML, Body: text, Line: 1}}}
	for _, finding := range checkBottlerocket(userdata.Unwrap(userData), nodeconfig.Launch{}, yamlx.InFile("")) {
		if finding.Rule == rule.InvalidBottlerocket.ID {
			document.Problems = append(document.Problems, mime.Problem{Finding: finding})
		}
	}
	return document, nil
}

// BottlerocketPart checks TOML that is yet to be merged with more.
func BottlerocketPart(text []byte, locate yamlx.Locator) diag.Findings {
	return (&bottlerocket{locate: locate}).check(userdata.Payload{Text: text})
}

type bottlerocket struct {
	text   string
	launch nodeconfig.Launch
	locate yamlx.Locator
	// kubelet has the settings that go to kubelet, by the names in its config.
	kubelet  map[string]*yamlx.Node
	findings diag.Findings
}

func checkBottlerocket(whole userdata.Payload, launch nodeconfig.Launch, locate yamlx.Locator) diag.Findings {
	b := bottlerocket{launch: launch, locate: locate}
	b.check(whole)
	return append(b.findings, asBottlerockets(nodeconfig.CheckTogether(b.kubelet))...)
}

func (b *bottlerocket) check(whole userdata.Payload) diag.Findings {
	text, launch, locate := textfile.Clean(whole.Text), b.launch, b.locate
	b.text = string(text)
	b.findings = slices.Concat(checkCompression(whole, launch, locate(1, 0)), findSecrets(text, locate))
	if !utf8.Valid(whole.Text) {
		b.add(rule.InvalidBottlerocket.At(locate(1, 0), "save it as UTF-8", "Bottlerocket reads only UTF-8"))
	}
	document, err := nodeconfig.ReadTOML(text)
	if err != nil {
		at := locate(1, 0)
		if mistake, located := errors.AsType[*toml.DecodeError](err); located {
			at = locate(mistake.Position())
		}
		b.refuse(at, "give each table and key once, and put text in quotes", "Bottlerocket cannot read this TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
		return b.findings
	}
	if at := quotedHeader().FindIndex(text); at != nil && launch.Rewriter() == "EKS" {
		b.add(rule.RefusedByTarget.At(locate(textfile.LineAt(text, at[0]), 0), "write the quoted key inside the table", "EKS refuses a quoted key in a table's header"))
	}
	settings, _ := document["settings"].(nodeconfig.Table)
	kubernetes, _ := settings["kubernetes"].(nodeconfig.Table)
	b.checkSettings(document, settings, kubernetes)
	b.checkCluster(kubernetes)
	b.checkLabels(kubernetes)
	b.checkTaints(kubernetes)
	b.checkKubelet(kubernetes)
	b.checkSysctls(settings)
	b.checkContainers(settings)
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
		b.add(rule.MissingCluster.At(b.at("kubernetes"), "aws eks describe-cluster has them all", "the node cannot join without %s under settings.kubernetes", strings.Join(missing, ", ")))
	}
}

func (b *bottlerocket) checkLabels(kubernetes nodeconfig.Table) {
	labels, _ := kubernetes["node-labels"].(nodeconfig.Table)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value, isText := labels[key].(string); isText {
			b.add(nodeconfig.CheckLabel(key, value, b.at("node-labels", key))...)
		} else {
			b.add(rule.InvalidBottlerocket.At(b.at("node-labels", key), "put the key and the value in quotes", "the label %q is not text", key))
		}
	}
}

func (b *bottlerocket) checkTaints(kubernetes nodeconfig.Table) {
	taints, _ := kubernetes["node-taints"].(nodeconfig.Table)
	if len(taints) > 0 && b.launch.Target == nodeconfig.Karpenter {
		b.add(rule.ErasedTaints.At(b.at("node-taints"), "give the taints in the NodePool", "Karpenter replaces these taints with its own"))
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
				b.add(rule.InvalidBottlerocket.At(b.at("node-taints", key), `write "key" = ["value:NoSchedule"]`, "the taint %q has no value and effect", key))
			}
		}
	}
}
