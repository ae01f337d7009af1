package agent

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const storesInS3 = "report: {s3: \"s3://reports\"}\n"

func fromTemplate(actions ...string) fakeaws.InstanceConfig {
	config := withRole(append(actions, "s3:PutObject")...)
	config.Image, config.Type, config.Zone, config.LaunchTemplate, config.LaunchTemplateVersion = "ami-1", "m7g.large", "us-east-1c", "lt-1", "7"
	config.Group = &fakeaws.Group{Name: "web-asg"}
	return config
}

func (r *trial) storedOrigin(bucket *fakeaws.Bucket, suffix string) report.Origin {
	r.t.Helper()
	var stored struct {
		Origin report.Origin `json:"origin"`
	}
	r.must(json.Unmarshal(bucket.Objects()[r.instance.ID()+suffix], &stored))
	return stored.Origin
}

func TestReportsAndDriftSayWhereTheyCameFrom(t *testing.T) {
	config := fromTemplate()
	config.TagsInMetadata = true
	r := newTrial(t, config)
	bucket := r.CreateBucket("reports")
	r.given(signalsWeb + storesInS3).want(report.Success)
	got := r.storedOrigin(bucket, ".json")
	want := report.Origin{
		Stack: "web", Group: "web-asg", Image: "ami-1", Zone: "us-east-1c", InstanceType: "m7g.large",
		LaunchTemplate: "lt-1", LaunchTemplateVersion: "7", LaunchedAt: got.LaunchedAt, UserDataID: got.UserDataID,
	}
	if !reflect.DeepEqual(got, want) || got.LaunchedAt.IsZero() || got.UserDataSHA256 != fmt.Sprintf("%x", sha256.Sum256(r.instance.UserData())) {
		t.Errorf("got %+v", got)
	}

	// An edit of the user data changes nothing on the instance, and so nothing here.
	r.reboot()
	r.given(signalsWeb + storesInS3 + "env: {A: a}").want(report.Success)
	r.wantVerify("--report", 0)
	if drift := r.storedOrigin(bucket, ".drift.json"); !reflect.DeepEqual(drift, want) {
		t.Errorf("the drift result has %+v", drift)
	}
}

func TestOriginTakesOnlyThePermissionsOfTheSignal(t *testing.T) {
	for signal, c := range map[string]struct {
		actions []string
		want    [3]string
	}{
		"stack: web, resource: Group": {nil, [3]string{"web", "", ""}},
		"discover: true":              {[]string{"ec2:DescribeTags"}, [3]string{"web", "web-asg", "lt-1"}},
		"lifecycle_hook: launch":      {[]string{"autoscaling:*"}, [3]string{"", "web-asg", ""}},
	} {
		t.Run(signal, func(t *testing.T) {
			t.Parallel()
			config := fromTemplate(c.actions...)
			config.Group.Hook = "launch"
			r := newTrial(t, config)
			bucket := r.CreateBucket("reports")
			agent := r.given(storesInS3 + "signal: {" + signal + "}\nsteps: [{name: work, run: sleep 1}]").start()
			r.must(agent.Wait())
			if got := r.storedOrigin(bucket, ".json"); [3]string{got.Stack, got.Group, got.LaunchTemplate} != c.want {
				t.Errorf("got %+v", got)
			}
			asked := slices.ContainsFunc(r.Calls(), func(c fakeaws.Call) bool { return c.Service == fakeaws.EC2 || c.Service == fakeaws.AutoScaling })
			if asked != (c.actions != nil) {
				t.Errorf("the calls were %+v", r.Calls())
			}
		})
	}
}

func TestUnreadableTagsCostOnlyTheirFields(t *testing.T) {
	config := fromTemplate()
	config.TagsInMetadata = true
	r := newTrial(t, config)
	bucket := r.CreateBucket("reports")
	r.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Action: "/latest/meta-data/tags/instance"})
	r.given(signalsWeb + storesInS3).want(report.Success)
	if got := r.storedOrigin(bucket, ".json"); got.Group != "" || got.Image != "ami-1" || len(r.stack.Signals()) != 1 {
		t.Errorf("got %+v", got)
	}
}
