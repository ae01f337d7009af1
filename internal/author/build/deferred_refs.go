package build

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

const ownStack = "AWS::StackId"

// pseudoParameters are those that are text.
var pseudoParameters = []string{"AWS::AccountId", "AWS::Partition", "AWS::Region", ownStack, "AWS::StackName", "AWS::URLSuffix"}

// deferRef leaves a value for CloudFormation, if it can fill a ref of that name in that place.
func (b *builder) deferRef(r spec.Ref, value *plan.Value) {
	name, at := r.Name, r.At
	orSet := fmt.Sprintf("or pass --set %s=VALUE", name)
	switch isKey := r.Kind == spec.SSHKey; {
	case strings.Contains(name, "::") && !slices.Contains(pseudoParameters, name):
		b.fail(rule.UnfilledRef, at, wording.Hint(name, pseudoParameters), "CloudFormation has no text for the pseudo parameter %q", name)
	case !strings.Contains(name, "::") && !regexp.MustCompile(`^[A-Za-z0-9]+(\.[\w-]+)*$`).MatchString(name):
		b.fail(rule.UnfilledRef, at, "name a parameter, a resource or Resource.Attribute, "+orSet,
			"CloudFormation cannot fill the reference %q: a logical id has only letters and digits", name)
	case isKey && b.spec.EKS.IsBottlerocket():
		b.fail(rule.UnfilledRef, at, "write the key itself, "+orSet,
			"CloudFormation cannot fill this key: Bottlerocket takes keys in JSON, which a quote in a key's options or comment would break")
	case isKey && b.isRewritten():
		b.fail(rule.UnfilledRef, at, "write the key itself, use the launch template's KeyName, "+orSet,
			"CloudFormation cannot fill this key: %s may drop a part's encoding, and cloud-init then loses a key whose comment is not ASCII", b.launch.Target)
	default:
		value.Mark = b.marks.ref(name, assumedLength(r))
	}
}

// assumedLength is what the size check allows for a value. docs/spec.md lists them.
func assumedLength(r spec.Ref) int {
	switch {
	case r.Kind == spec.ClusterCA:
		return 2048
	case r.Kind == spec.Handle, r.Kind == spec.SSHKey:
		return 1024
	case r.Kind == spec.Digest, r.Kind == spec.ServiceCIDR, r.Kind == spec.Label,
		slices.Contains(pseudoParameters, r.Name) && !strings.HasPrefix(r.Name, "AWS::Stack"):
		return 64
	}
	return 256
}

// deferredKeysPart adds the public keys that CloudFormation fills, or is nothing.
//
// cloud-init takes no !!binary for a key. A block scalar takes any one line as it
// is, and CloudFormation encodes the whole part, which keeps non-ASCII text exact.
// Being a part of its own, it leaves the merged config free to be compressed.
func (b *builder) deferredKeysPart() []mime.Part {
	var items strings.Builder
	for _, key := range b.spec.SSHAuthorizedKeys {
		if key.Mark != "" {
			fmt.Fprintf(&items, "- |-\n  %s\n", key.Mark)
		}
	}
	if items.Len() == 0 {
		return nil
	}
	const head = "#cloud-config\nmerge_how: list(append)+dict(no_replace,recurse_list)+str()\nssh_authorized_keys:\n"
	part := mime.Part{Type: mime.TypeCloudConfig, Body: []byte(b.marks.base64(head + items.String()))}
	b.shares = append(b.shares, share{"the public keys that are refs", part})
	return []mime.Part{part}
}
