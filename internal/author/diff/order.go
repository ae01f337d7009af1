package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// configQueue has what may join the merged config, but only on the instance.
const configQueue = "templates, patches and includes"

// queue names the parts among which this one's place matters.
func (p *part) queue() string {
	switch rendered := p.RenderedType(); {
	case p.Dropped:
		return ""
	case rendered == mime.TypeBoothook || rendered == mime.TypePartHandler || userdata.ScriptModule(p.Part) != "":
		return kindNames[rendered] + "s"
	}
	return configQueue
}

// runOrder looks only at what is on both sides, so an insertion moves nothing.
func (c *comparison) runOrder(a, b meaning, pairs map[*part]*part) {
	before, after := a.parts, b.parts
	if a.config.Get("runcmd") != nil && b.config.Get("runcmd") != nil {
		var old, now *part
		before, old = withRuncmd(before)
		after, now = withRuncmd(after)
		pairs[old], pairs[now] = now, old
	}
	queues := func(parts []*part) map[string][]*part {
		queues := map[string][]*part{}
		for _, p := range parts {
			if other := pairs[p]; other != nil && p.queue() != "" && p.queue() == other.queue() {
				queues[p.queue()] = append(queues[p.queue()], p)
			}
		}
		return queues
	}
	old, now := queues(before), queues(after)
	for _, name := range slices.Sorted(maps.Keys(now)) {
		// Parts with one body do the same in any order.
		if slices.EqualFunc(old[name], now[name], func(x, y *part) bool { return pairs[x] == y || string(pairs[x].Body) == string(y.Body) }) {
			continue
		}
		var was, is []string
		for i, p := range now[name] {
			was, is = append(was, pairs[old[name][i]].label()), append(is, p.label())
		}
		c.add(Change{Action: Reordered, Path: name, Old: strings.Join(was, ", "), New: strings.Join(is, ", ")})
	}
}

// withRuncmd adds the script that cloud-init makes of runcmd, where its name puts it.
func withRuncmd(parts []*part) ([]*part, *part) {
	runcmd := &part{Part: mime.Part{Type: mime.TypeScript, Name: userdata.Runcmd}}
	return userdata.ByName(slices.Concat([]*part{runcmd}, parts), (*part).runKey), runcmd
}
