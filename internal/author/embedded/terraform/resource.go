package terraform

import (
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The types of resource that launch with user data.
const (
	Instance            = "aws_instance"
	SpotInstance        = "aws_spot_instance_request"
	LaunchTemplate      = "aws_launch_template"
	LaunchConfiguration = "aws_launch_configuration"
)

// Renders reports whether a type of resource makes user data for others.
func Renders(resourceType string) bool {
	return resourceType == "cloudinit_config" || resourceType == "template_cloudinit_config"
}

// header is what every entry for a resource starts with.
type header struct {
	Address string `json:"address"`
	Mode    string `json:"mode"`
	Type    string `json:"type"`
	// Deposed is set for an object that has been replaced, and waits to be destroyed.
	Deposed    string `json:"deposed"`
	DeposedKey string `json:"deposed_key"`
}

func (h header) hasUserData() bool {
	launches := h.Mode != "data" && slices.Contains([]string{Instance, SpotInstance, LaunchTemplate, LaunchConfiguration}, h.Type)
	return (launches || Renders(h.Type)) && h.Deposed+h.DeposedKey == ""
}

// resource is one instance of a resource. In state it has only an after.
type resource struct {
	header

	at            diag.Position
	before, after attributes
	replaced      bool
}

// attributes are those of a resource at one time. The marks have the shape of the values.
type attributes struct {
	values, unknown, sensitive *yamlx.Node
}

func (a attributes) exist() bool { return a.values != nil && a.values.Kind == yamlx.Mapping }

func fromChange(h header, entry *yamlx.Node) []*resource {
	change := entry.Get("change")
	return []*resource{{
		header: h, at: entry.At,
		before:   attributes{change.Get("before"), nil, change.Get("before_sensitive")},
		after:    attributes{change.Get("after"), change.Get("after_unknown"), change.Get("after_sensitive")},
		replaced: len(change.Get("actions").List()) > 1,
	}}
}

func fromState(h header, entry *yamlx.Node) []*resource {
	return []*resource{{header: h, at: entry.At, after: attributes{entry.Get("values"), nil, entry.Get("sensitive_values")}}}
}

// fromStateFile reads an entry of terraform.tfstate, which has all the instances of a resource.
func fromStateFile(h header, entry *yamlx.Node) (resources []*resource) {
	address := h.Type + "." + entry.Get("name").TextOrEmpty()
	if h.Mode == "data" {
		address = "data." + address
	}
	address = strings.TrimPrefix(entry.Get("module").TextOrEmpty()+"."+address, ".")
	for _, instance := range entry.Get("instances").List() {
		if instance.Get("deposed") != nil {
			continue
		}
		switch key := instance.Get("index_key"); {
		case key == nil:
			h.Address = address
		case key.Plain:
			h.Address = address + "[" + key.Text + "]"
		default:
			h.Address = address + "[" + strconv.Quote(key.Text) + "]"
		}
		marks := &yamlx.Node{Kind: yamlx.Mapping}
		for _, path := range instance.Get("sensitive_attributes").List() {
			name := yamlx.String(first(path).Get("value").TextOrEmpty(), path.At)
			marks.Pairs = append(marks.Pairs, yamlx.Pair{Key: name, Value: yamlx.Plain("true")})
		}
		resources = append(resources, &resource{header: h, at: instance.At, after: attributes{instance.Get("attributes"), nil, marks}})
	}
	return resources
}

func (r *resource) userData(c configuration) (embedded.UserData, diag.Findings) {
	u := embedded.UserData{Name: r.Address, At: r.at, Type: r.Type, Replaced: r.replaced}
	declared := c.of(r.Address)
	var given *yamlx.Node
	if u.Value, given = r.after.value(r.Type, declared); given != nil {
		u.At = given.At
	}
	if r.before.exist() {
		before, _ := r.before.value(r.Type, declared)
		u.Before = &before
	}
	u.Added, u.Removed = !r.before.exist(), !r.after.exist()
	r.describeLaunch(&u, declared)
	return u, r.checkEncoding(given)
}

// first is the first item of a list, which is how a block is written, or nil.
func first(list *yamlx.Node) *yamlx.Node {
	if items := list.List(); len(items) > 0 {
		return items[0]
	}
	return nil
}
