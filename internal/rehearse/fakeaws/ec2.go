package fakeaws

import (
	"encoding/xml"
	"maps"
	"net/http"
	"slices"
)

// SetTags replaces all the instance's tags, CloudFormation's too, and returns the
// old ones. On AWS they may be missing for a moment after launch.
func (i *Instance) SetTags(tags map[string]string) map[string]string {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	old := i.config.Tags
	i.config.Tags = maps.Clone(tags)
	return old
}

func (c *Cloud) routeEC2(r *request) (operation, bool) {
	const action = "DescribeTags"
	return operation{service: EC2, action: action, refuse: ec2Error, run: func() reply {
		if refused := c.authorize(r, EC2, action, "*"); refused != nil {
			return ec2Error(refused)
		}
		return c.describeTags(r)
	}}, r.params.Get("Action") == action && r.params.Get("Version") == "2016-11-15"
}

func (c *Cloud) describeTags(r *request) reply {
	if r.params.Get("Filter.1.Name") != "resource-id" {
		return ec2Error(refusal(http.StatusBadRequest, "InvalidParameterValue", "The stand-in filters only by resource-id"))
	}
	type tag struct {
		Key   string `xml:"key"`
		Value string `xml:"value"`
	}
	var response struct {
		XMLName xml.Name `xml:"DescribeTagsResponse"`
		Tags    []tag    `xml:"tagSet>item"`
	}
	if instance := c.instances[r.params.Get("Filter.1.Value.1")]; instance != nil {
		for _, key := range slices.Sorted(maps.Keys(instance.config.Tags)) {
			response.Tags = append(response.Tags, tag{key, instance.config.Tags[key]})
		}
	}
	return xmlReply(http.StatusOK, "", response)
}

// ec2Error has EC2's own shape and codes, which are unlike the other query APIs'.
func ec2Error(e *apiError) reply {
	switch e.code {
	case "AccessDenied":
		e = refusal(http.StatusForbidden, "UnauthorizedOperation", "You are not authorized to perform this operation. %s", e.message)
	case codeThrottling:
		e = refusal(http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded.")
	}
	return xmlReply(e.status, e.code, struct {
		XMLName xml.Name `xml:"Response"`
		Code    string   `xml:"Errors>Error>Code"`
		Message string   `xml:"Errors>Error>Message"`
	}{Code: e.code, Message: e.message})
}
