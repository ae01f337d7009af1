package ccdoc

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// ImageCondition is the condition that the image's config merges into a power_state
// of user's that has none of its own, as text. It is "" if there is none, if it is
// plain true, or if user asks for no power state.
func ImageCondition(user, image Config) string {
	condition := image.root.Get("power_state").Get("condition")
	if _, open := user.OpenPowerState(); !open || condition == nil || condition.IsTrue() {
		return ""
	}
	return commandText(condition)
}

// OpenPowerState finds a power_state that has no condition, and so takes any that
// the image has. One without a mode asks for nothing.
func (c Config) OpenPowerState() (diag.Position, bool) {
	for _, pair := range c.Tree().Pairs {
		if pair.Key.Text == "power_state" && isSet(pair.Value.Get("mode")) && pair.Value.Get("condition") == nil {
			return pair.Key.At, true
		}
	}
	return diag.Position{}, false
}

// WithPowerCondition gives an open power_state the condition true, which is what it
// has on an image that sets none.
func (c Config) WithPowerCondition() Config {
	at, open := c.OpenPowerState()
	if !open {
		return c
	}
	state, added := &yamlx.Node{Kind: yamlx.Mapping, At: at}, &yamlx.Node{Kind: yamlx.Mapping}
	addPair(state, "condition", &yamlx.Node{Text: "true", Plain: true, At: at})
	addPair(added, "power_state", state)
	c.root = new(merger).mergeMappings("", c.root, added)
	return c
}
