package provider

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// settings are a build's options, with nothing unknown in them.
type settings struct {
	build.Options
	lifecycleHook string
}

type textOption struct {
	name  string
	value types.String
	// standIn is a sound value.
	standIn string
	set     func(*settings, string)
}

func (c config) textOptions() []textOption {
	return []textOption{
		{"target", c.Target, compose.TargetEC2, func(s *settings, text string) { s.Target = text }},
		{"lifecycle_hook", c.LifecycleHook, "hook", func(s *settings, text string) { s.lifecycleHook = text }},
		{"stack", c.Stack, "stack", func(s *settings, text string) { s.Stack = text }},
		{"resource", c.Resource, "Resource", func(s *settings, text string) { s.Resource = text }},
		// checkOption refuses the zero that a mistake gives.
		{"timeout", c.Timeout, "30m", func(s *settings, text string) { s.Timeout, _ = time.ParseDuration(text) }},
		{"agent_url", c.AgentURL, "s3://tools/liftoff", func(s *settings, text string) { s.AgentURL = text }},
		{"agent_sha256", c.AgentSHA256, strings.Repeat("0", 64), func(s *settings, text string) { s.AgentSHA256 = text }},
		{"assets_url", c.AssetsURL, "s3://assets/boot", func(s *settings, text string) { s.Assets = text }},
	}
}

// candidates is the block's settings or, while some are unknown, the ways in
// which they may turn out: left out or given, and for each target.
func (c config) candidates() []settings {
	without := settings{Options: build.Options{CustomImage: c.CustomImage.ValueBool(), Standalone: c.Standalone.ValueBool()}}
	for _, element := range c.Allow.Elements() {
		if id, isText := element.(types.String); isText && isGiven(id) {
			without.Allow = append(without.Allow, id.ValueString())
		}
	}
	with, unknown := without, c.CustomImage.IsUnknown() || c.Standalone.IsUnknown()
	with.CustomImage = with.CustomImage || c.CustomImage.IsUnknown()
	with.Standalone = with.Standalone || c.Standalone.IsUnknown()
	if c.Allow.IsUnknown() || slices.ContainsFunc(c.Allow.Elements(), attr.Value.IsUnknown) {
		with.Allow, unknown = slices.Clone(with.Allow), true
		for _, r := range rule.Desk() {
			with.Allow = append(with.Allow, r.ID)
		}
	}
	for _, option := range c.textOptions() {
		if option.value.IsUnknown() {
			option.set(&with, option.standIn)
			unknown = true
		} else if !option.value.IsNull() {
			option.set(&with, option.value.ValueString())
			option.set(&without, option.value.ValueString())
		}
	}
	if !unknown {
		return []settings{without}
	}
	candidates := []settings{without, with}
	if c.Target.IsUnknown() {
		for _, target := range compose.Targets() {
			without.Target, with.Target = target, target
			candidates = append(candidates, without, with)
		}
	}
	return candidates
}
