package stack

import (
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// AgentHint is the way out of rule.AgentMissing.
const AgentHint = "run liftoff publish s3://BUCKET/PREFIX and add agent: locked to the spec, or launch an image that has the agent"

// stockness is how sure it is that an image is a vendor's own, which has no agent.
type stockness int

const (
	notKnown stockness = iota
	byDefault
	surely
)

// stockImage judges what a launcher boots, and gives the parameter in which AWS publishes it.
// That is empty for the image that EKS chooses.
func (c *checker) stockImage(launcher *cfntemplate.Resource) (sure stockness, parameter string) {
	images, complete := launcher.Setting("ImageId")
	if len(images) == 0 {
		if complete && launcher.Is(cfntemplate.NodeGroup) {
			return surely, ""
		}
		return notKnown, ""
	}
	sure = surely
	for _, image := range images {
		if parameter = publicParameter(c.evaluator, c.template, launcher, image, false); parameter != "" {
			continue
		}
		if parameter, sure = publicParameter(c.defaults, c.template, launcher, image, true), byDefault; parameter == "" {
			return notKnown, ""
		}
	}
	return sure, parameter
}

// publicParameter is the name below /aws/service/ that an ImageId is read from in every case, or else empty.
func publicParameter(e *cfntemplate.Evaluator, t *cfntemplate.Template, owner *cfntemplate.Resource, image *yamlx.Node, defaults bool) string {
	names := publicParameters(e, t, owner, image, defaults)
	if names == nil {
		return ""
	}
	return names[len(names)-1]
}

// publicParameters has the name for each case, and is nil if any case has none.
func publicParameters(e *cfntemplate.Evaluator, t *cfntemplate.Template, owner *cfntemplate.Resource, image *yamlx.Node, defaults bool) (names []string) {
	for _, value := range e.Text(owner, image) {
		var name string
		text := string(value.Data)
		if parameter := t.Parameters[e.Name(text)]; defaults && strings.HasPrefix(parameter.Type, "AWS::SSM::Parameter::Value") {
			name = cfntemplate.Literal(parameter.Default)
		} else {
			_, name, _ = strings.Cut(strings.TrimSuffix(e.Restore(text), "}}"), "resolve:ssm:")
		}
		if !strings.HasPrefix(name, "/aws/service/") {
			return nil
		}
		names = append(names, name)
	}
	return names
}

func (c *checker) checkAgent(d deployment) {
	if !d.hasPlan() {
		return
	}
	launchers := d.Launchers
	if len(launchers) == 0 {
		launchers = []*cfntemplate.Resource{d.Owner}
	}
	for _, launcher := range launchers {
		switch sure, parameter := c.stockImage(launcher); {
		case sure == notKnown:
		case d.plan.Agent != (plan.Agent{}):
			c.checkArchitecture(d.plan.Agent, launcher, parameter)
		case parameter == "" && c.wired: // The build has told from its target.
		case parameter == "":
			c.report(rule.AgentMissing, launcher.At, AgentHint, "%s runs EKS's own image, which has no liftoff agent, and the user data downloads none, so no node joins", launcher.ID)
		case sure == surely && len(d.Launchers) > 0:
			c.report(rule.AgentMissing, launcher.At, AgentHint, "%s runs the image in %s, which has no liftoff agent, and the user data downloads none", launcher.ID, parameter)
		default:
			c.report(rule.AgentMissing.AsWarning(), launcher.At, AgentHint,
				"unless it is given another, %s runs the image in %s, which has no liftoff agent, and the user data downloads none", launcher.ID, parameter)
		}
	}
}

// checkArchitecture goes by the name of the parameter in which AWS publishes the image.
func (c *checker) checkArchitecture(agent plan.Agent, launcher *cfntemplate.Resource, parameter string) {
	var lacking string
	switch none := (plan.Download{}); {
	case agent.Download != none:
	case agent.ARM64 == none && strings.Contains(parameter, "arm64"):
		lacking = "arm64"
	case agent.AMD64 == none && (strings.Contains(parameter, "x86_64") || strings.Contains(parameter, "amd64")):
		lacking = "amd64"
	}
	if lacking != "" {
		c.report(rule.AgentMissing.AsWarning(), launcher.At, "run liftoff publish with --agents DIR, a folder that has liftoff-linux-"+lacking,
			"%s runs the image in %s, and the user data downloads no agent for %s", launcher.ID, parameter, lacking)
	}
}
