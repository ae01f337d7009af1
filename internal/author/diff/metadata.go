package diff

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// MetadataChange is a change, under some conditions, to Metadata that cfn-init reads or cfn-hup watches.
type MetadataChange struct {
	LogicalID string   `json:"logical_id"`
	Resource  string   `json:"resource"`
	When      string   `json:"when,omitempty"`
	Changes   []Change `json:"changes"`
	Omitted   int      `json:"omitted,omitempty"`
	Effects   []Effect `json:"effects"`
}

// revision is one resource's Metadata on both sides, in one case.
type revision struct {
	resource *cfntemplate.Resource
	old, now *cfntemplate.Structure
	in       cfntemplate.Case
}

func hasInit(r *cfntemplate.Resource) bool {
	return len(cfntemplate.Find(r.Node, "Metadata", initmeta.InitKey)) > 0
}

// addMetadata comes after the user data, whose changes may replace the instances anyway.
func (t *templates) addMetadata() {
	machines := t.machines()
	for _, r := range t.after.Resources {
		old := t.before.Resource(r.ID)
		if old == nil || !hasInit(old) && !hasInit(r) && !slices.ContainsFunc(machines, func(m machine) bool { return m.watches(r.ID) }) {
			continue
		}
		var changes []MetadataChange
		shown, everywhere := map[string]bool{}, true
		for _, rev := range t.revisions(old, r) {
			change, changed := t.metadataChange(rev, machines)
			everywhere = everywhere && changed
			if gist := gistOf(change.Changes) + fmt.Sprint(change.Effects); changed && !shown[gist] {
				shown[gist], changes = true, append(changes, change)
			}
		}
		if everywhere && len(changes) == 1 {
			changes[0].When = ""
		}
		t.Metadata = append(t.Metadata, changes...)
	}
	if len(t.Metadata) > 0 {
		t.Outcome = Different
	}
}

// revisions pairs the two sides in each case that either has.
func (t *templates) revisions(old, r *cfntemplate.Resource) (all []revision) {
	for _, now := range t.after.metadata(r) {
		before := t.before.evaluator.StructureIn(old.Get("Metadata"), now.Case)
		all = append(all, revision{r, before, now, before.Case})
	}
	for _, before := range t.before.metadata(old) {
		now := t.after.evaluator.StructureIn(r.Get("Metadata"), before.Case)
		all = append(all, revision{r, before, now, now.Case})
	}
	for _, rev := range all {
		for _, gap := range slices.Concat(rev.old.Gaps, rev.now.Gaps) {
			t.skip(gap)
		}
	}
	var uses cfntemplate.Value
	for _, name := range cfntemplate.Mentions(r.Get("Metadata")) {
		uses.References = append(uses.References, cfntemplate.Reference{Name: name})
	}
	t.skipNewDefaults(&uses, "metadata if the update uses it")
	return all
}

func (s side) metadata(r *cfntemplate.Resource) []*cfntemplate.Structure {
	if r == nil || r.Get("Metadata") == nil {
		return nil
	}
	return s.evaluator.Structures(r, r.Get("Metadata"))
}

// metadataChange leaves out other keys, such as a linter's, unless a hook answers them.
func (t *templates) metadataChange(rev revision, machines []machine) (MetadataChange, bool) {
	if rev.old.Root.Equal(rev.now.Root) {
		return MetadataChange{}, false
	}
	effects, hooked := t.metadataEffects(rev, machines)
	c := comparison{section: Metadata}
	old, now := readable(rev.old.Root), readable(rev.now.Root)
	// Every path would start with the Init key.
	c.values(place{}, old.Get(initmeta.InitKey), now.Get(initmeta.InitKey))
	if hooked {
		c.mappings(place{}, withoutInit(old), withoutInit(now))
	} else {
		c.values(place{}.key(initmeta.AuthenticationKey), old.Get(initmeta.AuthenticationKey), now.Get(initmeta.AuthenticationKey))
	}
	t.restore(c.Changes)
	r := rev.resource
	return MetadataChange{printable.Line(r.ID), r.Type, printable.Line(rev.in.String()), c.Changes, c.Omitted, effects}, len(c.Changes) > 0
}

// readable decodes the files that are text in base64, so that their lines are compared and their secrets are seen.
func readable(metadata *yamlx.Node) *yamlx.Node {
	if metadata == nil {
		return nil
	}
	return metadata.Rebuild(func(node *yamlx.Node) *yamlx.Node {
		if content, encoding := node.Get("content"), node.Get("encoding"); content != nil && encoding != nil && encoding.Text == "base64" {
			if plain, err := base64.StdEncoding.DecodeString(content.Text); err == nil && content.Kind == yamlx.Scalar && utf8.Valid(plain) {
				*content = *yamlx.String(string(plain), content.At)
			}
		}
		return node
	})
}

func withoutInit(metadata *yamlx.Node) *yamlx.Node {
	return cmp.Or(metadata, &yamlx.Node{}).Without(initmeta.InitKey)
}
