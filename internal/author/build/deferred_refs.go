package build

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

const ownStack = "AWS::StackId"

// pseudoParameters are those that are text.
var pseudoParameters = []string{"AWS::AccountId", "AWS::Partition", "AWS::Region", ownStack, "AWS::StackName", "AWS::URLSuffix"}

// deferValue leaves what is unknown of a value for CloudFormation, if it can fill that in that place.
func (b *builder) deferValue(r spec.Ref, rest cfnexpr.Expr, value *plan.Value) {
	sound := b.canDeferAt(r, rest)
	for _, e := range rest.All() {
		switch e.Op {
		case cfnexpr.Ref:
			sound = b.canDeferName(r, e) && sound
		case cfnexpr.Text, cfnexpr.Join:
			sound = b.canDeferText(r, e.Text) && sound
		default:
		}
	}
	switch {
	case !sound:
	case rest.Op == cfnexpr.Ref:
		r.Name = rest.Text
		value.Mark = b.marks.ref(rest.Text, assumedLength(r))
	default:
		value.Mark = b.marks.add(Piece{Function: &rest, length: assumedFunctionLength(r, rest)})
	}
}

func (b *builder) canDeferName(r spec.Ref, e cfnexpr.Expr) bool {
	switch name := e.Text; {
	case e.IsList && name == "AWS::NotificationARNs":
		return true
	case strings.Contains(name, "::") && !slices.Contains(pseudoParameters, name):
		b.fail(rule.UnfilledRef, r.At, wording.Hint(name, pseudoParameters), "CloudFormation has no text for the pseudo parameter %q", name)
	case !strings.Contains(name, "::") && !regexp.MustCompile(`^[A-Za-z0-9]+(\.[\w-]+)*$`).MatchString(name):
		b.fail(rule.UnfilledRef, r.At, fmt.Sprintf("name a parameter, a resource or Resource.Attribute, or pass --set %s=VALUE", name),
			"CloudFormation cannot fill the reference %q: a logical id has only letters and digits", name)
	default:
		return true
	}
	return false
}

func (b *builder) canDeferAt(r spec.Ref, rest cfnexpr.Expr) bool {
	orSet := "or fill it with --set"
	if rest.Op == cfnexpr.Ref {
		orSet = fmt.Sprintf("or pass --set %s=VALUE", rest.Text)
	}
	switch isKey := r.Kind == spec.SSHKey; {
	case isKey && b.spec.EKS.IsBottlerocket():
		b.fail(rule.UnfilledRef, r.At, "write the key itself, "+orSet,
			"CloudFormation cannot fill this key: Bottlerocket takes keys in JSON, which a quote in a key's options or comment would break")
	case isKey && b.isRewritten():
		b.fail(rule.UnfilledRef, r.At, "write the key itself, use the launch template's KeyName, "+orSet,
			"CloudFormation cannot fill this key: %s may drop a part's encoding, and cloud-init then loses a key whose comment is not ASCII", b.launch.Target)
	default:
		return true
	}
	return false
}

// canDeferText checks text that stands in the template as it is, inside a function.
func (b *builder) canDeferText(r spec.Ref, text string) bool {
	const fillAll = "fill the whole value with --set"
	switch {
	case strings.Contains(text, dynamicReference):
		b.fail(rule.UnwritablePart, r.At, "fetch the value under secrets or pass it as a {ref: NAME}; if it is meant as text, "+fillAll,
			"%s holds %s…}}, which CloudFormation would take for a dynamic reference", r.Path, dynamicReference)
	case strings.ContainsRune(text, 0):
		b.fail(rule.InvalidValue, r.At, "encode binary values, for example as base64", "%s holds a NUL byte", r.Path)
	case r.Kind == spec.SSHKey && strings.ContainsFunc(text, unicode.IsControl):
		b.fail(rule.InvalidValue, r.At, "write the key on one line", "a public key cannot hold a line break or other control character")
	case b.spec.EKS.IsBottlerocket() && (strings.ContainsAny(text, `"\`) || strings.ContainsFunc(text, unicode.IsControl)):
		b.fail(rule.InvalidValue, r.At, "remove it, or "+fillAll, "%s goes into the TOML as it is, so it can hold no quote, backslash or line break", r.Path)
	case strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII }):
		b.report(rule.InvalidValue.As(diag.Warning).At(r.At, "keep to ASCII beside a ref, or "+fillAll,
			"%s puts text that is not ASCII into the template, where CloudFormation may turn it into ?", r.Path))
		return true
	default:
		return true
	}
	return false
}

// assumedFunctionLength counts a function's own text, and assumedLength for each value that it looks up.
func assumedFunctionLength(r spec.Ref, e cfnexpr.Expr) (length int) {
	switch e.Op {
	case cfnexpr.Text:
		return len(e.Text)
	case cfnexpr.If:
		return max(assumedFunctionLength(r, e.Args[0]), assumedFunctionLength(r, e.Args[1]))
	case cfnexpr.Sub, cfnexpr.List, cfnexpr.Join:
		for _, arg := range e.Args {
			length += len(e.Text)*len(arg.All()) + assumedFunctionLength(r, arg)
		}
		return length
	default:
		r.Name = e.Text
		return assumedLength(r)
	}
}

// assumedLength is what the size check allows for a value. docs/reference/spec.md lists them.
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

// appendingConfig starts a cloud-config whose lists the instance adds to those of the merged one.
const appendingConfig = "#cloud-config\nmerge_how: list(append)+dict(no_replace,recurse_list)+str()\n"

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
	const head = appendingConfig + "ssh_authorized_keys:\n"
	part := mime.Part{Type: mime.TypeCloudConfig, Body: []byte(b.marks.base64(head + items.String()))}
	b.shares = append(b.shares, share{"the public keys that are refs", part})
	return []mime.Part{part}
}
