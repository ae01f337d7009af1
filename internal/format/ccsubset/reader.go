package ccsubset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// place is a key of the mapping at a path.
type place struct{ path, key string }

// reader remembers which keys were asked for.
type reader struct {
	asked map[place]bool
	// reported has the paths of the values that have a finding.
	reported map[string]bool
	// fromUser has the nodes that the user wrote. The rest are the image's.
	fromUser              map[*yamlx.Node]bool
	findings, damagedKeys diag.Findings
}

func newReader(user *yamlx.Node, image []*yamlx.Node) (*reader, value) {
	r := &reader{asked: map[place]bool{}, reported: map[string]bool{}, fromUser: map[*yamlx.Node]bool{}}
	for node := range user.All() {
		r.fromUser[node] = true
	}
	merged := &yamlx.Node{Kind: yamlx.Mapping}
	for _, layer := range slices.Concat(image, []*yamlx.Node{user}) {
		merged = overlay(merged, layer)
	}
	r.claimMerged(merged, user)
	return r, value{r, merged, ""}
}

// claimMerged makes a mapping the user's if they wrote any of it.
func (r *reader) claimMerged(merged, user *yamlx.Node) {
	r.fromUser[merged] = true
	places := merged.Index()
	for _, pair := range user.Pairs {
		r.claimMerged(merged.Pairs[places[pair.Key.Identity()]].Value, pair.Value)
	}
}

// overlay joins mappings, and otherwise takes the upper value whole.
func overlay(lower, upper *yamlx.Node) *yamlx.Node {
	if lower.Kind != yamlx.Mapping || upper.Kind != yamlx.Mapping {
		return upper
	}
	joined, places := &yamlx.Node{Kind: yamlx.Mapping, At: upper.At, Pairs: slices.Clone(lower.Pairs)}, lower.Index()
	for _, pair := range upper.Pairs {
		if i, shared := places[pair.Key.Identity()]; shared {
			joined.Pairs[i] = yamlx.Pair{Key: pair.Key, Value: overlay(lower.Pairs[i].Value, pair.Value)}
		} else {
			joined.Pairs = append(joined.Pairs, pair)
		}
	}
	return joined
}

// refuseUnread passes over keys that hold only anchors, which start with _, . or x-.
func (r *reader) refuseUnread(node *yamlx.Node, path string) {
	if r.reported[path] {
		return
	}
	for i, item := range node.Items {
		r.refuseUnread(item, fmt.Sprintf("%s[%d]", path, i))
	}
	for _, pair := range node.Pairs {
		key, below := pair.Key.Text, yamlx.Join(path, pair.Key.Text)
		switch {
		case r.asked[place{path, key}]:
			r.refuseUnread(pair.Value, below)
		case path == "" && (strings.HasPrefix(key, "_") || strings.HasPrefix(key, ".") || strings.HasPrefix(key, "x-")):
		default:
			r.findings = append(r.findings, Unsupported(pair.Key.At, "the key "+strconv.Quote(below)))
		}
	}
}

// Unsupported is the finding for something that only cloud-init can do.
func Unsupported(at diag.Position, what string) diag.Finding {
	return rule.StandaloneUnsupported.At(at, "do it in a script, or use an image with cloud-init", "%s is not supported without cloud-init", what)
}
