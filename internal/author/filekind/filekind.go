// Package filekind says what kind a file is, from its content alone. A file counts
// as the kind that it is meant to be, so that the right reader reports its faults.
package filekind

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// Kind is what a file is.
type Kind string

// The kinds. Of these, an instance can be given UserData, Windows and Bottlerocket.
const (
	UserData     Kind = "user data"
	Windows      Kind = "Windows user data"
	Bottlerocket Kind = "Bottlerocket's settings"
	Template     Kind = "a CloudFormation template"
	AWSReply     Kind = "the AWS CLI's JSON"
	Spec         Kind = "a spec"
	// TerraformJSON is a plan or state, from Terraform or OpenTofu.
	TerraformJSON Kind = "Terraform's JSON"
	// Manifests has an EC2NodeClass or eksctl's ClusterConfig among its documents.
	Manifests Kind = "a Karpenter or eksctl manifest"
)

// tests are tried in order. One kind of file can quote another, so a test of how a
// file starts comes before one that searches it. Spec, the loosest, stays last.
var tests = []struct {
	kind    Kind
	matches func(data []byte) bool
}{
	{UserData, startsWith("#!", "#cloud-config")},
	{Windows, ec2launch.Is},
	{Bottlerocket, func(data []byte) bool { return userdata.BottlerocketText(data) != nil }},
	{TerraformJSON, isTerraformJSON},
	{Template, cfntemplate.Is},
	{Manifests, isManifests},
	{AWSReply, func(data []byte) bool { _, wrapped, _ := userdata.FromAWSJSON(data); return wrapped }},
	{Spec, isSpec},
}

// Of gives the kind of a file, which is UserData if it is no other. Text may have a
// byte order mark. Of the other kinds, only Bottlerocket is known inside base64 or gzip.
func Of(data []byte) Kind {
	for _, test := range tests {
		if test.matches(data) {
			return test.kind
		}
	}
	return UserData
}

func startsWith(markers ...string) func([]byte) bool {
	return func(data []byte) bool {
		text := bytes.TrimSpace(textfile.Decode(data))
		return slices.ContainsFunc(markers, func(marker string) bool {
			return bytes.EqualFold(text[:min(len(text), len(marker))], []byte(marker))
		})
	}
}

// isSpec is true of a file with no first-line marker, in which a line starts with
// one of a spec's keys or a near miss of one.
func isSpec(data []byte) bool {
	whole, err := mime.Read(data)
	if err != nil || len(whole.Parts) != 1 || whole.Parts[0].DeclaredType != "" {
		return false
	}
	// Read as one part, since a spec that quotes an archive looks like MIME to cloud-init.
	const unmarked = "text/plain"
	single, err := mime.ReadAs(data, unmarked)
	if err != nil || len(single.Parts) != 1 || single.Parts[0].Type != unmarked && single.Parts[0].Type != mime.TypeNodeConfig {
		return false
	}
	for line := range bytes.Lines(textfile.Clean(data)) {
		key, _, isEntry := strings.Cut(string(line), ":")
		nested := strings.HasPrefix(key, " ") || strings.HasPrefix(key, "\t")
		key = strings.ToLower(strings.Trim(key, "{\"' \t"))
		if isEntry && !nested {
			key = wording.Closest(key, specKeys())
		}
		// The other keys also occur in cloud-config that has lost its marker.
		telling := key == "version" || key == "parts" || !nested && key != "ssh_authorized_keys"
		if isEntry && telling && slices.Contains(specKeys(), key) {
			return true
		}
	}
	return false
}
