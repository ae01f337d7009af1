package ccsubset

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// This file turns user data into the work that the agent does without
// cloud-init, and finds all in it that the agent could not do. It changes nothing.

// Instance is what only the instance can tell. At the desk it is the zero value:
// includes are not followed, and every part counts.
type Instance struct {
	// Fetch's error must not show the URL, which may be presigned.
	Fetch       func(url string) ([]byte, error)
	LaunchIndex string
	// Image is the image's own cloud-config files, in order.
	Image []*yamlx.Node
}

// Work is what user data asks for.
type Work struct {
	// Programs are the boothooks and scripts, in the order given.
	Programs []mime.Part
	// Config is the merged cloud-config, and Settings what it comes to on the image.
	Config   ccdoc.Config
	Settings Settings
}

// ReadUserData merges as cloud-init does. What cloud-init would drop or garble, it mends
// where the meaning is beyond doubt, and reports as an error otherwise.
func ReadUserData(userData []byte, locate yamlx.Locator, instance Instance) (Work, diag.Findings) {
	r := partReader{Instance: instance}
	r.addDocument(userData, locate, 0)

	var configs []ccdoc.Config
	for _, origin := range r.configs {
		configs = append(configs, origin.Config)
	}
	merged, lost := ccdoc.MergeAsCloudInit(configs...)
	// In user data that liftoff built, strictness was the author's choice.
	if built := slices.ContainsFunc(r.programs, userdata.IsPlan) && r.includes == 0; !built {
		var unchecked diag.Findings
		merged, unchecked = merged.Strict(r.configs...)
		lost = append(lost, unchecked...)
	}
	// An image's condition is for its own power_state, and must not cancel the user's.
	read, refused := Read(merged.WithPowerCondition().Tree(), instance.Image...)
	// That a key is misspelt or misplaced says more than that it is not supported.
	refused = slices.DeleteFunc(refused, func(refusal diag.Finding) bool {
		return slices.ContainsFunc(r.findings, func(f diag.Finding) bool {
			return isAboutAStrayKey(f) && f.Position == refusal.Position
		})
	})
	return Work{r.programs, merged, read}, slices.Concat(r.findings, refused, lost)
}

func isAboutAStrayKey(f diag.Finding) bool {
	return f.Rule == rule.MisspeltKey.ID || f.Rule == rule.MisplacedKey.ID
}

type partReader struct {
	Instance
	// leaves counts the parts, to number those that have no name.
	leaves, includes, bytesIncluded int

	programs []mime.Part
	configs  []ccdoc.Origin
	findings diag.Findings
}

func (r *partReader) fail(broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	r.findings = append(r.findings, broken.As(diag.Error).At(at, hint, format, args...))
}

func (r *partReader) addDocument(data []byte, locate yamlx.Locator, depth int) {
	document, err := mime.Read(data)
	if err != nil {
		r.fail(rule.InputLimit, locate(1, 0), "keep large content out of user data", "%v", err)
		return
	}
	unusable := map[int]bool{}
	for _, problem := range document.Problems {
		problem.Position = locate(problem.Line, 0)
		switch {
		case problem.Part >= 0 && userdata.AsksForNothing(document.Parts[problem.Part]):
			unusable[problem.Part] = true
		case problem.Repaired, problem.Rule == mime.RuleDuplicateName, problem.Rule == mime.RuleLaunchIndex, problem.Rule == mime.RuleForeignPart:
			// None of these loses anything here.
		default:
			unusable[problem.Part] = unusable[problem.Part] || problem.Severity == diag.Error
			r.findings = append(r.findings, problem.Finding)
		}
	}
	for i, part := range document.Parts {
		if !userdata.IsInclude(part) {
			if r.leaves++; part.DeclaredName == "" || part.Name == "" {
				part.Name = fmt.Sprintf("part-%03d", r.leaves)
			}
		}
		if !unusable[i] && r.isForThisInstance(part.LaunchIndex) {
			r.addPart(part, userdata.Within(part, locate), depth)
		}
	}
}

func (r *partReader) isForThisInstance(launchIndex string) bool {
	wanted, err := strconv.Atoi(launchIndex)
	return err != nil || r.LaunchIndex == "" || strconv.Itoa(wanted) == r.LaunchIndex
}

func (r *partReader) addPart(part mime.Part, locate yamlx.Locator, depth int) {
	switch {
	case len(bytes.TrimSpace(part.Body)) == 0:
	case part.IsScript(), part.Type == mime.TypeBoothook:
		r.programs = append(r.programs, part)
	case part.Type == mime.TypeCloudConfig:
		r.addConfig(part, locate)
	case userdata.IsInclude(part):
		r.addIncludes(part, locate, depth)
	default:
		r.findings = append(r.findings, CheckType(part, locate)...)
	}
}

// CheckType refuses the types of part that only cloud-init can handle.
func CheckType(part mime.Part, locate yamlx.Locator) diag.Findings {
	name, refused := map[string]string{
		mime.TypeJinja: "a Jinja template", mime.TypePartHandler: "a part handler", mime.TypeJSONPatch: "a JSON patch", "text/upstart-job": "an Upstart job",
	}[part.Type]
	if !refused {
		return nil
	}
	return diag.Findings{Unsupported(locate(1, 0), fmt.Sprintf("%s (%s)", name, part.Type))}
}

func (r *partReader) addConfig(part mime.Part, locate yamlx.Locator) {
	config, findings := ccdoc.Parse(ccdoc.Source{Text: part.Body, MergeType: part.MergeType, Locate: locate})
	if index := config.Tree().Get("launch-index"); index != nil && !r.isForThisInstance(index.Text) {
		return
	}
	// What only PyYAML refuses is no fault here. Of Check's, settings finds the rest.
	findings = slices.DeleteFunc(findings, func(f diag.Finding) bool { return yamlx.IsStrictRule(f.Rule) })
	stray := slices.DeleteFunc(ccdoc.Check(config), func(f diag.Finding) bool { return !isAboutAStrayKey(f) })
	for i, finding := range findings {
		if finding.Rule == rule.InvalidYAML.ID {
			findings[i].Message = part.Name + " is invalid YAML: " + strings.TrimPrefix(finding.Message, "invalid YAML: ")
		}
	}
	r.findings = slices.Concat(r.findings, findings, stray)
	r.configs = append(r.configs, ccdoc.Origin{Name: part.Name, Config: config})
}
