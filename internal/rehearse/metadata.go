package rehearse

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// Resource is one of a template's, as DescribeStackResource tells of it.
type Resource struct {
	ID, Type string
	// Metadata is evaluated, and nil if there is none.
	Metadata *yamlx.Node
}

// readResources evaluates all metadata, and returns the values that cfn-init may read. What
// cannot be evaluated is an error only if the user data looks set to ask for it.
func (t *Template) readResources(template *cfntemplate.Template, evaluator *cfntemplate.Evaluator, userData []byte) (used []*cfntemplate.Value, err error) {
	for _, resource := range template.Resources {
		t.Resources = append(t.Resources, Resource{ID: resource.ID, Type: resource.Type})
		written := resource.Get("Metadata")
		if written == nil {
			continue
		}
		value, err := onlyCase("the metadata of "+resource.ID, evaluator.AsJSON(resource, written))
		switch asked := readsMetadata(userData) && bytes.Contains(userData, []byte(resource.ID)); {
		case err != nil && asked:
			return nil, err
		case err != nil && written.Get(initmeta.InitKey) != nil:
			t.Notes = append(t.Notes, fmt.Sprintf("%s has no metadata in this rehearsal: %v", resource.ID, err))
		case err == nil && !value.Absent:
			limits := yamlx.Limits{Bytes: 4 * cfntemplate.MaxTemplate, Nodes: cfntemplate.MaxTemplate, ExpandedBytes: 4 * cfntemplate.MaxTemplate}
			metadata, findings := limits.ParseJSON(value.Data, yamlx.InFile(resource.ID))
			if metadata == nil {
				return nil, fmt.Errorf("%s: the metadata cannot be served: %s", value.At, findings[0].Message)
			}
			if t.Resources[len(t.Resources)-1].Metadata = metadata; asked {
				used = append(used, value)
			}
		}
	}
	return used, nil
}

func readsMetadata(userData []byte) bool {
	return bytes.Contains(userData, []byte("cfn-init")) || bytes.Contains(userData, []byte("cfn-get-metadata"))
}

// serveResources has the stack tell of a template's resources. With no status, each keeps its own.
func (r *Rehearsal) serveResources(resources []Resource, status fakeaws.Status) {
	for _, resource := range resources {
		detail := fakeaws.Detail{Type: resource.Type, PhysicalID: StackName + "-" + strings.ToLower(resource.ID), Status: status}
		if resource.ID == r.config.Template.Launcher && resource.Type == cfntemplate.Instance {
			detail.PhysicalID = r.instance.ID()
		}
		if resource.Metadata != nil {
			detail.Metadata = string(r.adaptMetadata(resource.Metadata).JSON())
		}
		r.stack.SetDetail(resource.ID, detail)
	}
}

// adaptMetadata gives a copy that leads to the stand-ins, in which the steps to skip have a test that fails.
func (r *Rehearsal) adaptMetadata(metadata *yamlx.Node) *yamlx.Node {
	adapted := metadata.Rebuild(func(node *yamlx.Node) *yamlx.Node {
		node.Text = r.imds.redirect(node.Text)
		if content, encoding := node.Get("content"), node.Get("encoding"); content != nil && encoding != nil && encoding.Text == "base64" {
			if plain, err := base64.StdEncoding.DecodeString(content.Text); err == nil && namesIMDS(plain) {
				content.Text = base64.StdEncoding.EncodeToString([]byte(r.imds.redirect(string(plain))))
			}
		}
		return node
	})
	for _, command := range initCommands(adapted) {
		if slices.ContainsFunc(r.config.SkipSteps, command.isCalled) {
			command.skip()
		}
	}
	return adapted
}
