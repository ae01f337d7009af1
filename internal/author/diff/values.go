package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// place is where a value lies. Its path is spelt out only for a change that is shown.
type place struct {
	parent *place
	name   string
	isItem bool
}

func (p place) key(name string) place  { return place{&p, name, false} }
func (p place) item(name string) place { return place{&p, name, true} }

func (p place) String() string {
	switch {
	case p.parent == nil:
		return ""
	case p.isItem:
		return p.parent.String() + "[" + showName(p.name) + "]"
	}
	return yamlx.Join(p.parent.String(), showName(p.name))
}

func (p place) size() int {
	if p.parent == nil {
		return 0
	}
	return len(p.name) + p.parent.size()
}

// namedBy has the lists whose entries are known by one of their keys.
var namedBy = map[string]string{"write_files": "path", "users": "name", "steps": "name"}

// values compares two nodes, either of which may be absent.
func (c *comparison) values(at place, a, b *yamlx.Node) {
	either := cmp.Or(a, b)
	switch {
	case either == nil:
	case a != nil && b != nil && a.Kind != b.Kind:
		c.values(at, a, nil)
		c.values(at, nil, b)
	case either.Kind == yamlx.Scalar, (a == nil || b == nil) && len(either.Pairs)+len(either.Items) == 0,
		(at.isItem || c.section == Metadata && (at.name == "command" || at.name == "test")) && isWords(a) && isWords(b):
		c.leaves(at, a, b)
	case either.Kind == yamlx.Mapping:
		c.mappings(at, cmp.Or(a, &yamlx.Node{}), cmp.Or(b, &yamlx.Node{}))
	case namedBy[at.name] != "":
		c.namedLists(at, cmp.Or(a, &yamlx.Node{}).Items, cmp.Or(b, &yamlx.Node{}).Items)
	default:
		c.lists(at, cmp.Or(a, &yamlx.Node{}).Items, cmp.Or(b, &yamlx.Node{}).Items)
	}
}

// isWords holds for a command given as a list, which reads best as one value.
func isWords(n *yamlx.Node) bool {
	return n == nil || n.Kind == yamlx.Sequence && !slices.ContainsFunc(n.Items, func(item *yamlx.Node) bool { return item.Kind != yamlx.Scalar })
}

func (c *comparison) mappings(at place, a, b *yamlx.Node) {
	inOld, inNew := a.Index(), b.Index()
	for _, pair := range a.Pairs {
		if _, kept := inNew[pair.Key.Identity()]; !kept {
			c.values(at.key(pair.Key.Text), pair.Value, nil)
		}
	}
	for _, pair := range b.Pairs {
		var old *yamlx.Node
		if i, kept := inOld[pair.Key.Identity()]; kept {
			old = a.Pairs[i].Value
		}
		c.values(at.key(pair.Key.Text), old, pair.Value)
	}
}

// lists numbers a removed item as in the old list, and any other as in the new.
func (c *comparison) lists(at place, a, b []*yamlx.Node) {
	identities := func(items []*yamlx.Node) (all []string) {
		for _, item := range items {
			all = append(all, item.Identity())
		}
		return all
	}
	for _, edit := range edits(identities(a), identities(b)) {
		old, now := a[edit.Start:edit.End], b[edit.ReplStart:edit.ReplEnd]
		for i := range max(len(old), len(now)) {
			index := edit.ReplStart + i
			if i >= len(now) {
				index = edit.Start + i
			}
			c.values(at.item(strconv.Itoa(index)), itemAt(old, i), itemAt(now, i))
		}
	}
}

// edits are the fewest for sides that are alike. The search is bounded, so for others
// they are right but may be more than needed.
func edits(a, b []string) []lcs.Diff {
	switch {
	case slices.Equal(a, b):
		return nil
	case len(a) == 0 || len(b) == 0:
		return []lcs.Diff{{End: len(a), ReplEnd: len(b)}}
	}
	return lcs.DiffLines(a, b)
}

func itemAt(items []*yamlx.Node, i int) *yamlx.Node {
	if i < len(items) {
		return items[i]
	}
	return nil
}

func (c *comparison) namedLists(at place, a, b []*yamlx.Node) {
	key := namedBy[at.name]
	oldNames, old := byName(a, key)
	newNames, now := byName(b, key)
	// The path has the name already, unless the entry has nothing else.
	alone := func(entry *yamlx.Node) *yamlx.Node {
		if len(entry.Pairs) > 1 {
			return entry.Without(key)
		}
		return entry
	}
	var was, is []string
	for _, name := range oldNames {
		if now[name] == nil {
			c.values(at.item(name), alone(old[name]), nil)
		} else {
			was = append(was, name)
		}
	}
	for _, name := range newNames {
		if old[name] == nil {
			c.values(at.item(name), nil, alone(now[name]))
		} else {
			is = append(is, name)
			c.values(at.item(name), old[name], now[name])
		}
	}
	if !slices.Equal(was, is) && !c.omits() {
		c.keyBytes += at.size() + maxShown
		c.add(Change{Action: Reordered, Path: at.String(), Old: showLine(strings.Join(was, ", ")), New: showLine(strings.Join(is, ", "))})
	}
}

// byName numbers a name that comes again, as that of a file which is appended to.
func byName(items []*yamlx.Node, key string) (names []string, entries map[string]*yamlx.Node) {
	entries, seen := map[string]*yamlx.Node{}, map[string]int{}
	for _, item := range items {
		given := cmp.Or(item.Get(key), item).Text
		name := given
		for entries[name] != nil {
			seen[given]++
			name = fmt.Sprintf("%s #%d", given, seen[given]+1)
		}
		names, entries[name] = append(names, name), item
	}
	return names, entries
}
