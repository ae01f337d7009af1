package lint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// nodeImage has the final modules of EKS's Amazon Linux 2023 that a key can ask for.
// It is Amazon Linux's list without package_update_upgrade_install.
const nodeImage = `cloud_final_modules: [write_files_deferred, puppet, chef, mcollective, salt_minion, scripts_user, phone_home, power_state_change]`

// noteForModules records what a part needs of the module lists, and may do to them.
func (c *Checker) noteForModules(part mime.Part, locate yamlx.Locator) {
	if module := userdata.ScriptModule(part); module != "" && !slices.Contains(c.scriptModules, module) {
		c.scriptModules = append(c.scriptModules, module)
	}
	mentioned := bytes.Contains(part.Body, []byte("_modules")) || bytes.Contains(part.Body, []byte("power_state"))
	if userdata.IsInclude(part) || mentioned && (part.RenderedType() == mime.TypeCloudConfig || part.Type == mime.TypeJSONPatch) {
		c.mergesMore = true
	}
	if part.Type == mime.TypeCloudConfig {
		config, _ := ccdoc.Parse(ccdoc.Source{Text: part.Body, Locate: locate})
		c.findings = append(c.findings, findUndoneApart(config)...)
	}
}

// findUndoneApart judges a config that is merged with the rest only on the instance.
func findUndoneApart(config ccdoc.Config) diag.Findings {
	return (&Checker{Merged: config, mergesMore: true}).findUndone()
}

// findUndone reports work that is asked for, and that cloud-init will pass over in silence.
func (c *Checker) findUndone() diag.Findings {
	findings := ccdoc.NotRun(c.Merged, ccdoc.Config{}, nil)
	for _, module := range c.scriptModules {
		if at, left := c.Merged.LeavesOut(module); left {
			findings = append(findings, rule.ScriptNotRun.At(at, "add "+module+" to the list, or remove the list",
				"this replaces the image's cloud_final_modules, and lacks the module %s, so scripts do not run", module))
		}
	}
	ofImage := c.findUndoneByImage()
	if !c.hasStockNodeImage() {
		soften(ofImage)
	}
	if findings = append(findings, ofImage...); c.mergesMore {
		soften(findings)
	}
	return findings
}

func (c *Checker) findUndoneByImage() diag.Findings {
	var findings diag.Findings
	if at, open := c.Merged.OpenPowerState(); open {
		findings = append(findings, rule.PowerStateCancelled.At(at, "add condition: true to it",
			"on Amazon Linux 2023 this takes the condition of the image's own power_state, and so does nothing"))
	}
	if !c.Node {
		return findings
	}
	image, _ := ccdoc.Parse(ccdoc.Source{Text: []byte(nodeImage)})
	onAnyImage := ccdoc.NotRun(c.Merged, ccdoc.Config{}, nil)
	for _, f := range ccdoc.NotRun(c.Merged, image, nil) {
		if slices.ContainsFunc(onAnyImage, func(known diag.Finding) bool { return known.Position == f.Position }) {
			continue
		}
		if f.Message = "on EKS's Amazon Linux, " + f.Message; f.Severity == diag.Error {
			f.Hint = "do it in a script, such as with dnf install -y; if an image of your own runs the module, allow " + f.Rule
		}
		findings = append(findings, f)
	}
	return findings
}

// hasStockNodeImage is true of a node unless its image is said to be custom, or the
// user data may change the image's config.
func (c *Checker) hasStockNodeImage() bool {
	const imageConfig = "/etc/cloud/cloud.cfg"
	return c.Node && c.Launch.IsNode() && !c.Launch.CustomImage &&
		!slices.ContainsFunc(c.scripts, func(s script.Script) bool { return bytes.Contains(s.Text, []byte(imageConfig)) }) &&
		!slices.ContainsFunc(c.Merged.Tree().Get("write_files").List(), func(file *yamlx.Node) bool {
			return strings.HasPrefix(textOf(file.Get("path")), imageConfig)
		})
}

// soften turns errors into warnings.
func soften(findings diag.Findings) {
	for i, f := range findings {
		if f.Severity == diag.Error {
			findings[i].Severity = diag.Warning
		}
	}
}
