package fakeaws

import (
	"encoding/xml"
	"net/http"
	"slices"
	"strings"
)

// LoadBalancing is the stand-in for target groups.
const LoadBalancing Service = "elasticloadbalancing"

// Target is a place in a target group.
type Target struct {
	ID          string `xml:"Target>Id"`
	Port        int    `xml:"Target>Port"`
	State       string `xml:"TargetHealth>State"` // such as "initial" or "healthy"
	Reason      string `xml:"TargetHealth>Reason,omitempty"`
	Description string `xml:"TargetHealth>Description,omitempty"`
}

// TargetGroupARN is the ARN that a target group of that name has in the account.
func (c *Cloud) TargetGroupARN(name string) string {
	return c.arn(string(LoadBalancing), c.region, "targetgroup/"+name+"/0123456789abcdef")
}

// SetTargets makes a target group, or replaces its targets.
func (c *Cloud) SetTargets(groupARN string, targets ...Target) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.targets == nil {
		c.targets = map[string][]Target{}
	}
	c.targets[groupARN] = slices.Clone(targets)
}

func (c *Cloud) routeLoadBalancing(r *request) (operation, bool) {
	const action = "DescribeTargetHealth"
	return operation{service: LoadBalancing, action: action, refuse: r.queryError, run: func() reply {
		// IAM cannot narrow this action to one group.
		if refused := c.authorize(r, LoadBalancing, action, "*"); refused != nil {
			return r.queryError(refused)
		}
		group := r.params.Get("TargetGroupArn")
		targets, exists := c.targets[group]
		switch {
		case !exists && !strings.Contains(group, ":targetgroup/"):
			return r.queryError(refusal(http.StatusBadRequest, "ValidationError", "'%s' is not a valid target group ARN", group))
		case !exists:
			return r.queryError(refusal(http.StatusBadRequest, "TargetGroupNotFound", "Target groups '%s' not found", group))
		}
		return r.queryReply(http.StatusOK, struct {
			XMLName xml.Name `xml:"DescribeTargetHealthResponse"`
			Targets []Target `xml:"DescribeTargetHealthResult>TargetHealthDescriptions>member"`
		}{Targets: targets})
	}}, r.params.Get("Action") == action && r.params.Get("Version") == "2015-12-01"
}
