package terraform

import (
	"encoding/base64"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// digest matches what the AWS provider stores in place of user_data: always for a
// launch configuration, and before its version 6 for an instance.
var digest = lazyregexp.New(`\A[0-9a-f]{40}\z`)

const digestOfNothing = "da39a3ee5e6b4b0d3255bfef95601890afd80709"

// value is the user data as an instance gets it, and the node that gives it, if any.
func (a attributes) value(resourceType string, declared *declaration) (value embedded.Value, given *yamlx.Node) {
	if !a.exist() {
		return embedded.Value{Absent: true}, nil
	}
	names := []string{"user_data_base64", "user_data"}
	if Renders(resourceType) {
		names = []string{"rendered"}
	}
	value.Sensitive = a.sensitive.IsTrue() || marked(a.sensitive.Get("part"))
	for _, name := range names {
		value.Sensitive = value.Sensitive || marked(a.sensitive.Get(name))
	}
	for _, name := range names {
		given = a.values.Get(name)
		switch text := given.TextOrEmpty(); {
		case text == "" || text == digestOfNothing:
		case digest().MatchString(text):
			value.Unknown, value.Digest = "stored only as a hash, which user_data_base64 avoids", text
			return value, given
		default:
			// The provider encodes only what is not base64 already.
			var err error
			if value.Data, err = base64.StdEncoding.DecodeString(text); err != nil {
				value.Data = []byte(text)
			}
			return value, given
		}
	}
	for _, name := range names {
		// The provider also leaves unknown an attribute that nobody has set.
		if mark := a.unknown.Get(name); mark.IsTrue() && declared.maySet(name) {
			value.Unknown = "known only after apply"
			return value, mark
		}
	}
	return embedded.Value{Absent: true}, nil
}

func marked(marks *yamlx.Node) bool {
	for node := range marks.All() {
		if node.IsTrue() {
			return true
		}
	}
	return false
}

// checkEncoding is for a launch template, whose user_data the provider sends as it is.
func (r *resource) checkEncoding(given *yamlx.Node) diag.Findings {
	if r.Type != LaunchTemplate {
		return nil
	}
	if _, err := base64.StdEncoding.DecodeString(given.TextOrEmpty()); err == nil {
		return nil
	}
	return diag.Findings{rule.UserDataNotBase64.At(given.At, "pass it through base64encode()", "%s: user_data is plain text, and a launch template takes only base64", r.Address)}
}
