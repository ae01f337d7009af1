package fakeaws

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
)

type parameter struct {
	values []string
	// selectors has the version for each number and label.
	selectors map[string]int
}

// ParameterVersion names what was put.
type ParameterVersion struct {
	ARN    string
	Number int
}

// PutParameter adds a version of a SecureString, and moves the labels to it.
func (c *Cloud) PutParameter(name, value string, labels ...string) ParameterVersion {
	c.mu.Lock()
	defer c.mu.Unlock()
	arn := c.parameterARN(name)
	p := cmp.Or(c.parameters[arn], &parameter{selectors: map[string]int{}})
	c.parameters[arn], p.values = p, append(p.values, value)
	for _, selector := range append([]string{"", strconv.Itoa(len(p.values))}, labels...) {
		p.selectors[selector] = len(p.values)
	}
	return ParameterVersion{ARN: arn, Number: len(p.values)}
}

func (c *Cloud) parameterARN(name string) string {
	return c.arn("ssm", c.region, "parameter/"+strings.TrimPrefix(name, "/"))
}

type getParameterInput struct {
	Name           string
	WithDecryption bool
}

func (c *Cloud) routeSSM(r *request) (operation, bool) {
	return jsonAction(c, r, SSM, "AmazonSSM.GetParameter", c.getParameter)
}

func (c *Cloud) getParameter(caller *principal, in getParameterInput) (any, *apiError) {
	name, selector, _ := strings.Cut(strings.TrimPrefix(in.Name, c.parameterARN("")), ":")
	if refused := caller.may("ssm:GetParameter", c.parameterARN(name)); refused != nil {
		return nil, refused
	}
	p := c.parameters[c.parameterARN(name)]
	if p == nil {
		return nil, refusal(http.StatusBadRequest, "ParameterNotFound", "")
	}
	version := p.selectors[selector]
	if version == 0 {
		return nil, refusal(http.StatusBadRequest, "ParameterVersionNotFound", "Systems Manager could not find version %s of %s.", selector, name)
	}
	var out struct {
		Parameter struct {
			Value   string
			Version int
		}
	}
	out.Parameter.Value, out.Parameter.Version = p.values[version-1], version
	if !in.WithDecryption {
		out.Parameter.Value = sha256Hex([]byte(c.secret + out.Parameter.Value))
	}
	return out, nil
}
