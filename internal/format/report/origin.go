package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Origin says which fleet an instance belongs to, and what it was launched from. A field
// is empty where it could not be known, and all are in a report of an older agent.
type Origin struct {
	// Stack is the stack's name, never its ARN.
	Stack string `json:"stack,omitempty"`
	// Group is the Auto Scaling group's name.
	Group        string `json:"group,omitempty"`
	Image        string `json:"image_id,omitempty"`
	Zone         string `json:"zone,omitempty"`
	InstanceType string `json:"instance_type,omitempty"`
	// LaunchTemplate is the template's id, and LaunchTemplateVersion a number.
	LaunchTemplate        string `json:"launch_template_id,omitempty"`
	LaunchTemplateVersion string `json:"launch_template_version,omitempty"`
	// LaunchedAt is by EC2's clock: when the instance was launched, or last started before its verdict.
	LaunchedAt time.Time `json:"launched_at,omitzero"`

	UserDataID
}

// rows lays out what is known, for a person.
func (o Origin) rows() (rows []string) {
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, fmt.Sprintf("%-16s %s", label, value))
		}
	}
	add("stack", o.Stack)
	add("group", o.Group)
	add("launch template", strings.TrimSuffix(o.LaunchTemplate+" version "+o.LaunchTemplateVersion, " version "))
	add("image", o.Image)
	add("instance", strings.TrimSuffix(o.InstanceType+" in "+o.Zone, " in "))
	add("user data", o.UserDataSHA256)
	return rows
}

// UserDataID tells one user data from another. Each digest is in lowercase hexadecimal.
// userdata.Identify makes one.
type UserDataID struct {
	// UserDataSHA256 is of the bytes that IMDS served in the first boot: after base64 has
	// been taken off, and with any gzip left on. That is the file that liftoff build
	// writes, unless a platform has rewritten it.
	UserDataSHA256 string `json:"user_data_sha256,omitempty"`

	// EKS, Karpenter and Terraform's modules move the parts into an archive of their own,
	// and add one that names the cluster. ClusterParts has a digest of each part that does
	// so, whoever wrote it, and PartsSHA256 is of the types and contents of all the others.
	PartsSHA256  string   `json:"parts_sha256,omitempty"`
	ClusterParts []string `json:"cluster_parts,omitempty"`

	// PlanSHA256 is of the plan's line in the boothook, with its line end. A boothook
	// that fails cannot take an archive apart, and gives this in place of PartsSHA256.
	PlanSHA256 string `json:"plan_sha256,omitempty"`
}

// Ran reports whether the instance got the user data that wanted identifies, either byte
// for byte or in a platform's archive.
func (id UserDataID) Ran(wanted UserDataID) bool {
	same := func(got, wanted string) bool { return got != "" && got == wanted }
	switch {
	case same(id.UserDataSHA256, wanted.UserDataSHA256):
		return true
	case id.PartsSHA256 == "":
		return same(id.PlanSHA256, wanted.PlanSHA256)
	}
	missing := func(part string) bool { return !slices.Contains(id.ClusterParts, part) }
	return id.PartsSHA256 == wanted.PartsSHA256 && !slices.ContainsFunc(wanted.ClusterParts, missing)
}
