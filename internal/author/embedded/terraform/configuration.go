package terraform

import (
	"encoding/json"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// configuration has what a plan says of the resources' source, by address without any index.
type configuration map[string]*declaration

// declaration is one resource block. It is nil where there is no configuration, as in state.
type declaration struct {
	Address     string                     `json:"address"`
	Type        string                     `json:"type"`
	Expressions map[string]json.RawMessage `json:"expressions"`

	// forNodeGroup says that an EKS node group of the same module launches with it.
	forNodeGroup bool
}

// variable is an input, of which a plan has the value in one place and the declaration in another.
type variable struct {
	Value     json.RawMessage `json:"value"`
	Sensitive bool            `json:"sensitive"`
}

type module struct {
	Variables map[string]variable `json:"variables"`
	Resources []declaration       `json:"resources"`
	Calls     map[string]struct {
		Module module `json:"module"`
	} `json:"module_calls"`
}

func readConfiguration(text json.RawMessage) (configuration, map[string]variable) {
	var parsed struct {
		Root module `json:"root_module"`
	}
	// Whatever does not fit is left out, and user data is read without it.
	_ = json.Unmarshal(text, &parsed)
	c := configuration{}
	c.add("", parsed.Root)
	return c, parsed.Root.Variables
}

// maxAddress keeps deep modules from costing the square of their depth.
const maxAddress = 1024

func (c configuration) add(prefix string, m module) {
	if len(prefix) > maxAddress {
		return
	}
	for i, d := range m.Resources {
		c[prefix+d.Address] = &m.Resources[i]
	}
	for _, d := range m.Resources {
		for _, address := range d.nodeTemplates() {
			if template := c.of(prefix + address); template != nil {
				template.forNodeGroup = true
			}
		}
	}
	for name, call := range m.Calls {
		c.add(prefix+"module."+name+".", call.Module)
	}
}

// nodeTemplates is what a node group refers to for its launch template.
func (d *declaration) nodeTemplates() (addresses []string) {
	var blocks []map[string]struct {
		References []string `json:"references"`
	}
	if d.Type != "aws_eks_node_group" || json.Unmarshal(d.Expressions["launch_template"], &blocks) != nil {
		return nil
	}
	for _, block := range blocks {
		addresses = append(append(addresses, block["id"].References...), block["name"].References...)
	}
	return addresses
}

var index = lazyregexp.New(`\[(?:\d+|"(?:[^"\\]|\\.)*")\]`)

func (c configuration) of(address string) *declaration {
	return c[index().ReplaceAllLiteralString(address, "")]
}

func (d *declaration) maySet(attribute string) bool {
	return d == nil || Renders(d.Type) || d.Expressions[attribute] != nil
}
