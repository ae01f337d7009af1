//go:build linux

package agent

import (
	"context"
	"maps"
	"slices"

	"github.com/liftoff/liftoff/internal/aws/secrets"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/verdict"
)

// fetchSecrets holds each secret that a step names, in memory only. Those of
// finished steps are fetched too, so that later output is still masked.
func (a *agent) fetchSecrets(ctx context.Context) error {
	needed := map[string]bool{}
	for _, s := range a.plan.Steps {
		for _, name := range s.Secrets {
			needed[name] = needed[name] || !a.isDone(s.Name)
		}
	}
	a.secrets = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		value, err := secrets.Fetch(ctx, a.aws, a.plan.Secrets[name])
		switch {
		case err == nil:
			a.secrets[name] = value
		case ctx.Err() != nil:
			return a.cutShort(ctx, "secret "+name+" was being fetched: "+err.Error(), nil)
		case needed[name]:
			return verdict.Failf(verdict.RuleSecret, "cannot fetch secret %s: %v", name, err)
		}
	}
	return nil
}

func (a *agent) mask(text string) string {
	return redact.Values(text, slices.Collect(maps.Values(a.secrets)))
}
