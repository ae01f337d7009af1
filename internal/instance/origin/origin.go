// Package origin finds out where an instance came from, for its reports. None of it is
// worth a permission or a failure, so what cannot be known is left empty.
package origin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// The tags that AWS gives an instance.
const (
	stackTag    = "aws:cloudformation:stack-name"
	groupTag    = "aws:autoscaling:groupName"
	templateTag = "aws:ec2launchtemplate:id"
	versionTag  = "aws:ec2launchtemplate:version"
)

// Of is the origin in the journal's report, brought up to date with its latest identity
// document: a stopped instance can be given another type. The journal may be nil, or
// that of an older agent.
func Of(j *journal.Journal) report.Origin {
	if j == nil {
		return report.Origin{}
	}
	o := j.Report.Origin
	if instance, err := awsapi.Identity(j.Identity).Instance(); err == nil {
		o.Image, o.Zone, o.InstanceType, o.LaunchedAt = instance.Image, instance.Zone, instance.Type, instance.LaunchedAt()
	}
	if o.UserDataSHA256 == "" {
		o.UserDataID = userdata.Identify(j.UserData)
	}
	return o
}

// Tags are an instance's, by key.
type Tags map[string]string

// TagsInMetadata gives those that bear on the origin, and on an error those that it has so
// far. The error is awsapi.ErrNoMetadata unless the instance was launched with tags in IMDS.
func TagsInMetadata(ctx context.Context, client *awsapi.Client) (Tags, error) {
	const folder = "tags/instance"
	listing, err := client.Metadata(ctx, folder)
	if err != nil {
		return nil, err
	}
	tags, present := Tags{}, strings.Fields(listing)
	for _, key := range []string{groupTag, stackTag, templateTag, versionTag} {
		if !slices.Contains(present, key) {
			continue
		}
		if tags[key], err = client.Metadata(ctx, folder+"/"+key); err != nil {
			break
		}
	}
	return tags, err
}

// AddTo keeps what the origin has where a tag is missing.
func (t Tags) AddTo(o *report.Origin) {
	o.Stack = cmp.Or(t[stackTag], o.Stack)
	o.Group = cmp.Or(t[groupTag], o.Group)
	o.LaunchTemplate = cmp.Or(t[templateTag], o.LaunchTemplate)
	o.LaunchTemplateVersion = cmp.Or(t[versionTag], o.LaunchTemplateVersion)
}

// StackName takes a stack's name or its id, which ends in stack/NAME/UUID.
func StackName(nameOrID string) string {
	if _, rest, isID := strings.Cut(nameOrID, ":stack/"); isID {
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	return nameOrID
}
