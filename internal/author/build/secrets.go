package build

import (
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// checkSecretsUsed passes over those of a base spec, which other specs may use.
func (b *builder) checkSecretsUsed() {
	used := map[string]bool{}
	use := func(names ...string) {
		for _, name := range names {
			used[name] = true
		}
	}
	for _, step := range b.spec.Steps {
		use(step.Secrets...)
	}
	for _, file := range b.spec.Files {
		use(file.Secret)
		use(file.Secrets...)
	}
	for _, f := range b.findings {
		if placeholder, _, _ := strings.Cut(f.Message, "}"); f.Rule == rule.UnrenderedSecret.ID {
			use(strings.TrimPrefix(placeholder, "${")) // That finding says where it is meant to go.
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.spec.Secrets)) {
		path := yamlx.Join("secrets", name)
		_, isGiven := b.options.Given.Secrets[name]
		if at := b.spec.Positions.At(path); !used[name] && (isGiven || b.spec.Positions.Has(path) && at.File == b.spec.Name) {
			b.report(rule.UnusedSecret.At(at, "add secrets: ["+name+"] to each step or rendered file that needs it, or remove it",
				"no step or file names the secret %s, so it is never fetched", name))
		}
	}
}
