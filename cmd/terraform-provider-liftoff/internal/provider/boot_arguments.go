package provider

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"time"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

const defaultBootTimeout = "30m"

// wait gives a result that counts only if every argument is known. Its diagnostics
// hold whatever the unknown ones turn out to be.
func (c bootConfig) wait(diagnostics *tfdiag.Diagnostics) bootWait {
	refuse := func(argument, why string) {
		diagnostics.AddAttributeError(path.Root(argument), "Invalid "+argument, why)
	}
	w := bootWait{instances: 1, instance: c.Instance.ValueString(), origin: report.Origin{
		Group: c.Group.ValueString(), Image: c.Image.ValueString(), LaunchTemplateVersion: c.TemplateVersion.ValueString(),
	}}
	// An empty filter would let every instance count.
	for argument, value := range map[string]types.String{
		"instance_id": c.Instance, "group": c.Group, "image_id": c.Image, "launch_template_version": c.TemplateVersion, "from": c.From,
	} {
		if value.Equal(types.StringValue("")) {
			refuse(argument, "It is empty. To leave it out, give null.")
		}
	}
	if _, err := strconv.ParseUint(cmp.Or(w.origin.LaunchTemplateVersion, "1"), 10, 64); err != nil {
		refuse("launch_template_version", "A report has the version's number. Give the launch template's latest_version or default_version.")
	}
	if !c.Instances.IsNull() {
		w.instances = int(c.Instances.ValueInt64())
	}
	switch {
	case w.instances < 0:
		refuse("instances", "It must be 0 or more.")
	case w.instances > 1 && w.instance != "":
		refuse("instances", "It is for a group, and instance_id names one instance.")
	}
	var err error
	if w.timeout, err = time.ParseDuration(cmp.Or(c.Timeout.ValueString(), defaultBootTimeout)); err != nil || w.timeout <= 0 {
		refuse("timeout", "Give a length of time, such as 15m.")
	}

	from := c.From.ValueString()
	if !c.UserData.IsUnknown() {
		data, err := base64.StdEncoding.DecodeString(c.UserData.ValueString())
		if err != nil || len(data) == 0 {
			refuse("user_data_base64", "Give the user data in base64: the result base64 of a build, or base64encode of its text.")
			return w
		}
		w.origin.UserDataID = userdata.Identify(data)
		if c.From.IsNull() {
			if from = storeNamedIn(data); from == "" {
				diagnostics.AddAttributeError(path.Root("user_data_base64"), "The user data names no report store",
					`Add report: {s3: "s3://bucket/prefix"} to the spec. If the image's defaults name a store, give that as from.`)
			}
		}
	}
	if from != "" {
		if w.store, err = parseStore(from); err != nil {
			refuse("from", err.Error())
		}
	}
	return w
}

func parseStore(from string) (reportstore.Location, error) {
	store, err := reportstore.ParseLocation(from)
	if err == nil && store.IsOneReport() {
		err = errors.New("this is one report's URL: give its prefix, and the instance as instance_id")
	}
	return store, err
}

// storeNamedIn prefers S3, which dates a report by its own clock rather than the instance's.
func storeNamedIn(data []byte) string {
	document, _ := mime.Read(data) // What cannot be read names no store.
	at := slices.IndexFunc(document.Parts, userdata.IsPlan)
	if at < 0 {
		return ""
	}
	carried, _ := plan.FromBoothook(document.Parts[at].Body)
	if where := carried.Report; where.S3.Text == "" && where.LogGroup.Text != "" {
		return "logs:" + where.LogGroup.Text
	}
	return carried.Report.S3.Text
}
