package provider

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// inRunOrder puts the scripts in the order in which they ran under cloudinit_config,
// that of their names, and says where moving over changes what runs.
func inRunOrder(parts []part) ([]part, diag.Findings) {
	scripts := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.scriptType() == "" })
	scripts = userdata.ByName(scripts, func(p part) string { return p.name })

	var findings diag.Findings
	report := func(broken rule.Rule, p part, hint, format string, args ...any) {
		findings = append(findings, broken.At(diag.Position{File: p.file.Name}, hint, format, args...))
	}
	hasRuncmd, moved, last := slices.ContainsFunc(parts, part.hasRuncmd), false, map[string]part{}
	for _, script := range scripts {
		switch earlier, follows := last[script.scriptType()]; {
		case follows && earlier.name == script.name:
			report(rule.DuplicateFileName.AsWarning(), earlier, "remove one, or give each its own filename",
				"both scripts named %q run, where cloudinit_config's user data ran only the later", script.name)
		case follows && earlier.index > script.index && !moved:
			moved = true
			report(rule.RunOrder.As(diag.Note), earlier, "put the blocks in that order, or rename the scripts",
				"%q runs before %q: scripts go by file name, as with cloudinit_config", earlier.name, script.name)
		}
		if hasRuncmd && userdata.RunsAfterRuncmd(script.scriptType(), script.name) {
			report(rule.RunOrder, script, "if it needs runcmd, move those commands into an earlier script; if not, start its filename with a digit",
				"%q runs before runcmd, and with cloudinit_config ran after it", script.name)
		}
		last[script.scriptType()] = script
	}

	ordered := slices.Clone(parts)
	for i, p := range parts {
		if p.scriptType() != "" {
			ordered[i], scripts = scripts[0], scripts[1:]
		}
	}
	return ordered, findings
}

func (p part) hasRuncmd() bool {
	return slices.ContainsFunc(p.parts, func(inner mime.Part) bool {
		if inner.Type != mime.TypeCloudConfig {
			return false
		}
		config, _ := ccdoc.Parse(ccdoc.Source{Text: inner.Body, Locate: yamlx.InFile("")}) // The composer reports its faults.
		return slices.Contains(config.Keys(), "runcmd")
	})
}
