package eks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/plan"
)

type description struct {
	Name, Endpoint, ID      string
	CertificateAuthority    struct{ Data string }
	KubernetesNetworkConfig struct{ ServiceIPv4CIDR, ServiceIPv6CIDR string }
	OutpostConfig           *struct{}
}

// Fill takes what the spec does not give from the JSON that aws eks
// describe-cluster prints, with or without --query cluster. line is where an error
// lies, or 0.
func (c *Cluster) Fill(file []byte) (line int, err error) {
	var reply struct {
		Cluster *description
		description
	}
	text := textfile.Decode(file)
	if err := json.Unmarshal(text, &reply); err != nil {
		if syntax, placed := errors.AsType[*json.SyntaxError](err); placed {
			line = textfile.LineAt(text, int(max(syntax.Offset-1, 0)))
		}
		return line, fmt.Errorf("it is not the JSON of a cluster: %w", err)
	}
	d := cmp.Or(reply.Cluster, &reply.description)
	switch {
	case d.Name == "":
		return 0, errors.New("it describes no cluster")
	case d.Endpoint == "" || d.CertificateAuthority.Data == "":
		return 0, errors.New("the cluster has no endpoint or certificate yet: describe it again once it is ACTIVE")
	}
	c.Name = cmp.Or(c.Name, plan.Value{Text: d.Name})
	c.Endpoint = cmp.Or(c.Endpoint, plan.Value{Text: d.Endpoint})
	c.CertificateAuthority = cmp.Or(c.CertificateAuthority, plan.Value{Text: d.CertificateAuthority.Data})
	c.ServiceCIDR = cmp.Or(c.ServiceCIDR, plan.Value{Text: cmp.Or(d.KubernetesNetworkConfig.ServiceIPv6CIDR, d.KubernetesNetworkConfig.ServiceIPv4CIDR)})
	if d.OutpostConfig != nil {
		c.OutpostID = cmp.Or(c.OutpostID, plan.Value{Text: d.ID})
	}
	return 0, nil
}
