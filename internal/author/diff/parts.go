package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/liftoff/liftoff/mime"
)

// likeness is what two parts must share to be taken for the same one.
type likeness struct {
	stem, kind, body string
	dropped          bool
}

// likenesses go from the surest to the loosest. A zero likeness matches nothing.
var likenesses = []func(p *part) likeness{
	func(p *part) likeness { return when(p.carriesPlan, likeness{kind: "plan"}) },
	func(p *part) likeness { return likeness{p.stem, p.Type, string(p.Body), p.Dropped} },
	func(p *part) likeness { return when(p.stem != "", likeness{stem: p.stem, kind: p.Type}) },
	func(p *part) likeness { return likeness{kind: p.Type, body: string(p.Body)} },
	func(p *part) likeness { return likeness{stem: p.stem} },
	func(p *part) likeness { return likeness{body: string(p.Body)} },
	func(p *part) likeness { return when(p.stem == "", likeness{kind: p.Type}) },
}

func when(holds bool, l likeness) likeness {
	if holds {
		return l
	}
	return likeness{}
}

// match maps each part that is on both sides to its other self, in both directions.
func match(before, after []*part) map[*part]*part {
	pairs := map[*part]*part{}
	pair := func(likenessOf func(*part) likeness, fits func(a, b []*part) bool) {
		group := func(parts []*part) map[likeness][]*part {
			groups := map[likeness][]*part{}
			for _, p := range parts {
				if l := likenessOf(p); pairs[p] == nil && l != (likeness{}) {
					groups[l] = append(groups[l], p)
				}
			}
			return groups
		}
		others := group(after)
		for l, a := range group(before) {
			if b := others[l]; fits(a, b) {
				for i := range min(len(a), len(b)) {
					pairs[a[i]], pairs[b[i]] = b[i], a[i]
				}
			}
		}
	}
	for _, likenessOf := range likenesses {
		pair(likenessOf, func(_, _ []*part) bool { return true })
	}
	// A bare script has no name, and stands for the only one that is left.
	pair(func(p *part) likeness { return when(!p.carriesPlan, likeness{kind: p.Type}) }, func(a, b []*part) bool {
		return len(a) == 1 && len(b) == 1 && (a[0].stem == "" || b[0].stem == "")
	})
	return pairs
}

func (c *comparison) parts(a, b meaning) map[*part]*part {
	pairs := match(a.parts, b.parts)
	for _, p := range a.parts {
		if pairs[p] == nil {
			c.add(Change{Action: Removed, Path: p.label(), Old: p.kind(), Notes: p.describe(), Diff: c.unified(p.ownText(), "", false)})
		}
	}
	keys := sharedKeys(a, b)
	for _, p := range b.parts {
		old := pairs[p]
		if old == nil {
			c.add(Change{Action: Added, Path: p.label(), New: p.kind(), Notes: p.describe(), Diff: c.unified("", p.ownText(), false)})
			continue
		}
		change := Change{Action: Changed, Path: p.label(), Notes: partNotes(old, p)}
		if p.queue() == configQueue {
			if i := slices.IndexFunc(keys, func(k sharedKey) bool { return k.old > old.index != (k.new > p.index) }); i >= 0 {
				change.Notes = append(change.Notes, "it has changed places with the cloud-config that sets "+showName(keys[i].name))
			}
		}
		if !old.generated || !p.generated {
			change.Diff = c.unified(string(old.Body), string(p.Body), false)
		}
		if len(change.Notes)+len(change.Diff) > 0 {
			if old.Dropped && p.Dropped {
				change.Notes = append(change.Notes, "cloud-init ignores it on both sides")
			}
			c.add(change)
		}
	}
	return pairs
}

// sharedKey is a top-level key of both configs, with the last part that sets it in each.
type sharedKey struct {
	name     string
	old, new int
}

func sharedKeys(a, b meaning) (keys []sharedKey) {
	for _, name := range slices.Sorted(maps.Keys(a.lastSet)) {
		if index, shared := b.lastSet[name]; shared {
			keys = append(keys, sharedKey{name, a.lastSet[name], index})
		}
	}
	return keys
}

func (p *part) ownText() string {
	if p.generated {
		return ""
	}
	return string(p.Body)
}

func (p *part) describe() (notes []string) {
	if p.Dropped {
		notes = append(notes, "cloud-init ignores it")
	}
	if p.LaunchIndex != "" {
		notes = append(notes, "only for launch index "+showName(p.LaunchIndex))
	}
	return append(notes, p.faults.notIn(nil, "fault")...)
}

func partNotes(a, b *part) (notes []string) {
	differs := func(what, old, now string) {
		if old != now {
			notes = append(notes, fmt.Sprintf("%s: %s -> %s", what, showName(cmp.Or(old, "none")), showName(cmp.Or(now, "none"))))
		}
	}
	if a.stem != "" && b.stem != "" && !b.carriesPlan {
		differs("renamed", a.stem, b.stem)
	}
	if a.Type != b.Type {
		differs("type", a.kind(), b.kind())
	}
	differs("launch index", a.LaunchIndex, b.LaunchIndex)
	if b.RenderedType() == mime.TypeCloudConfig {
		differs("merge rule", a.MergeType, b.MergeType)
	}
	switch {
	case b.Dropped && !a.Dropped:
		notes = append(notes, "cloud-init now ignores it")
	case a.Dropped && !b.Dropped:
		notes = append(notes, "cloud-init no longer ignores it")
	}
	return slices.Concat(notes, a.faults.notIn(b.faults, "mended"), b.faults.notIn(a.faults, "new fault"))
}

func (f faults) notIn(other faults, prefix string) (notes []string) {
	for _, rule := range f.rulesNotIn(other) {
		notes = append(notes, fmt.Sprintf("%s: %s [%s]", prefix, showLine(f[rule]), rule))
	}
	return notes
}

func (f faults) rulesNotIn(other faults) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(rule string) bool { return other[rule] != "" })
}

func (c *comparison) envelopes(a, b faults) {
	for _, rule := range a.rulesNotIn(b) {
		c.add(Change{Action: Removed, Path: rule, Old: showLine(a[rule])})
	}
	for _, rule := range b.rulesNotIn(a) {
		c.add(Change{Action: Added, Path: rule, New: showLine(b[rule])})
	}
}
