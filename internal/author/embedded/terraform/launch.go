package terraform

import (
	"cmp"
	"strings"

	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
)

// describeLaunch adds what the resource's other attributes say.
func (r *resource) describeLaunch(u *embedded.UserData, declared *declaration) {
	values := r.after.values
	image := cmp.Or(values.Get("image_id").TextOrEmpty(), values.Get("ami").TextOrEmpty())
	if parameter, named := strings.CutPrefix(image, "resolve:ssm:"); named {
		u.Image = parameter
	}
	u.Tokens = embedded.Tokens(first(values.Get("metadata_options")).Get("http_tokens").TextOrEmpty())
	if r.Type == LaunchTemplate && declared != nil && declared.forNodeGroup {
		u.Launch = nodeconfig.Launch{Target: nodeconfig.Managed, CustomImage: image != "" || r.after.unknown.Get("image_id").IsTrue()}
	}
}
