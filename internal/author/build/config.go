package build

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

func (b *builder) addConfig(p piece, locate yamlx.Locator) ccdoc.Config {
	config, findings := ccdoc.Parse(ccdoc.Source{Text: p.Body, MergeType: p.MergeType, Locate: locate})
	if len(config.Keys()) == 0 && findings.HasErrors() {
		b.findings = append(b.findings, findings...)
		return config
	}
	for _, finding := range findings {
		// The merged config is written anew, without them.
		if yamlx.IsStrictRule(finding.Rule) {
			b.reportRepair(finding)
		} else {
			b.report(finding)
		}
	}
	b.checker.AddConfig(config, p.Body, locate)
	b.configs = append(b.configs, ccdoc.Origin{Name: p.source, Config: config})
	b.shares = append(b.shares, share{p.source, p.Part})
	return config
}

// configPart is every cloud-config merged into one, or nothing. It goes before
// the parts that cloud-init merges on the instance.
func (b *builder) configPart(p plan.Plan) []mime.Part {
	var configs []ccdoc.Config
	for _, origin := range b.configs {
		configs = append(configs, origin.Config.Unwrap())
	}
	merged, findings := ccdoc.Merge(configs...)
	b.report(findings...)
	keys := merged.Keys()
	if len(b.spec.SSHAuthorizedKeys) > 0 {
		keys = append(keys, "ssh_authorized_keys") // Those that are refs may be in a part of their own.
	}
	if len(b.deferredFiles) > 0 {
		keys = append(keys, "write_files")
	}
	b.checkUnmerged(keys)
	if b.options.Standalone {
		settings, refused := ccsubset.Read(merged.Tree())
		// The spec's own keys have been reported one by one.
		damaged := slices.DeleteFunc(settings.DamagedKeys, func(f diag.Finding) bool { return f.Position == b.spec.Positions.At("ssh_authorized_keys") })
		b.report(slices.Concat(refused, damaged)...)
	}
	merged = b.securePowerState(merged)
	b.checker.Merged = merged
	if b.isStrict(p) {
		merged, findings = merged.Strict(b.configs...)
		b.report(findings...)
	}
	if p.Agent != (plan.Agent{}) {
		merged = merged.WithBoothookFallback()
	}
	if len(merged.Keys()) == 0 {
		return nil
	}
	body, err := merged.Bytes()
	if err != nil {
		b.fail(rule.UnwritablePart, b.home, "", "%v", err)
	}
	return []mime.Part{{Type: mime.TypeCloudConfig, Body: body}}
}

// securePowerState keeps the image's condition from merging into a power_state that
// has none. It holds back where a part that only the instance merges may bring one,
// which an earlier condition would beat, and where allow asks for the bytes as they are.
func (b *builder) securePowerState(merged ccdoc.Config) ccdoc.Config {
	at, open := merged.OpenPowerState()
	mayBringOne := func(p piece) bool {
		return (p.RenderedType() == mime.TypeCloudConfig || p.Type == mime.TypeJSONPatch) && bytes.Contains(p.Body, []byte("power_state"))
	}
	if !open || slices.ContainsFunc(b.pieces, mayBringOne) || slices.Contains(b.spec.Allow, rule.PowerStateCancelled.ID) {
		return merged
	}
	b.reportRepair(rule.PowerStateCancelled.As(diag.Note).At(at, "",
		"power_state gets condition: true, without which it does nothing on Amazon Linux 2023"))
	return merged.WithPowerCondition()
}

func (b *builder) isStrict(p plan.Plan) bool {
	return *cmp.Or(b.spec.Strict, b.strict, new(p.Signal.HasTarget()))
}

// inheritStrictness keeps the choice that was made when an input was built.
func (b *builder) inheritStrictness(configs []ccdoc.Config, signals bool) {
	for _, config := range configs {
		keys := config.Unwrap().Keys()
		if config.IsStrict() {
			b.strict = new(true)
		} else if signals && b.strict == nil && (slices.Contains(keys, "runcmd") || slices.Contains(keys, "bootcmd")) {
			b.strict = new(false)
		}
	}
}
