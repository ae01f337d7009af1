package plan

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

var bothStores = Report{S3: Value{Text: "s3://reports/web"}, LogGroup: Value{Text: "/boot/web"}}

func (b *bench) wantReport(document []byte, cause string) (r report.Report) {
	b.t.Helper()
	if err := json.Unmarshal(document, &r); err != nil || r.Version != report.Version || r.Verdict != report.Failure ||
		r.Instance != b.instance.ID() || r.Rule != "agent-not-started" || !strings.Contains(r.Cause, cause) {
		b.t.Fatalf("the store has %q: %v", document, err)
	}
	return r
}

func TestBoothookStoresItsFailureAheadOfTheSignal(t *testing.T) {
	for _, c := range []struct{ shell, curl string }{{"sh", "installed"}, {"bash", "7.81"}} {
		t.Run(c.shell, func(t *testing.T) {
			config := groupMember()
			config.Group.Name, config.TagsInMetadata, config.UserData = `web "a\b" %s é`, true, []byte("\x1f\x8b\x00\n\n")
			config.Image, config.Type, config.Zone, config.LaunchTemplate, config.LaunchTemplateVersion = "ami-1", "m7g.large", "us-east-1c", "lt-1", "7"
			b := newBench(t, config)
			if b.shell = c.shell; c.curl == "7.81" {
				b.curl = oldCurl(t)
			}
			bucket, group := b.CreateBucket("reports"), b.CreateLogGroup("/boot/web")
			b.write("tools/liftoff", "#!/bin/sh\nprintf '%s\\n' 'a \"b\" \\ %s  $(c) *'; exit 1\n")
			// On a busy machine the stores need more than their usual start.
			b.must(os.Remove(b.path("tools/timeout")))
			b.write("tools/timeout", "#!/bin/sh\nshift\nexec \"$@\"\n")
			p := boothookVariants()["stack"]
			p.Report = bothStores
			b.boot(p)

			b.wantRolledBack()
			calls := b.Calls()
			if len(group.Events()) != 1 || calls[len(calls)-1].Service != fakeaws.CloudFormation || b.slept() > 0 {
				t.Fatalf("after %s the calls were %+v", b.slept(), calls)
			}
			body, _ := p.Boothook()
			for _, document := range [][]byte{bucket.Objects()["web/"+b.instance.ID()+".json"], []byte(group.Events()[0].Message)} {
				got := b.wantReport(document, "cannot start: a  b    %s  $(c) *").Origin
				want := report.Origin{
					Stack: "web", Group: config.Group.Name, Image: "ami-1", Zone: "us-east-1c", InstanceType: "m7g.large",
					LaunchTemplate: "lt-1", LaunchTemplateVersion: "7", LaunchedAt: got.LaunchedAt,
					UserDataID: report.UserDataID{UserDataSHA256: Digest(config.UserData), PlanSHA256: LineDigest(body)},
				}
				if !reflect.DeepEqual(got, want) || got.LaunchedAt.IsZero() {
					t.Errorf("got %+v, want %+v", got, want)
				}
			}
		})
	}
}

func TestBoothookStoresWhereTheAgentWould(t *testing.T) {
	late := func(text string) Value { return Value{Ref: "R", Mark: base64.StdEncoding.EncodeToString([]byte(text))} }
	for prefix, folder := range map[Value]string{
		{Text: "s3://reports"}:            "",
		{Text: "S3://reports/a b+é%20//"}: "a b+é%20/",
		late("s3://reports/a b+é%20/"):    "a b+é%20/",
	} {
		b := newBench(t, groupMember())
		bucket := b.CreateBucket("reports")
		b.boot(Plan{Report: Report{S3: prefix}})
		b.wantReport(bucket.Objects()[folder+b.instance.ID()+".json"], "no liftoff agent")
	}
}

func TestAStoreHoldsNoTargetOfTheBoothookBack(t *testing.T) {
	b := newBench(t, groupMember())
	b.Inject(fakeaws.Fault{Kind: fakeaws.ServerError, Service: fakeaws.Logs})
	b.boot(Plan{Report: Report{LogGroup: bothStores.LogGroup}, Signal: Signal{LifecycleHook: Value{Text: oddHook}, MarkUnhealthy: true}})
	b.wantEnded()
	if b.slept() != time.Minute {
		t.Errorf("the store was tried for %s", b.slept())
	}
}

func TestSilentStoresDelayTheSignalOnce(t *testing.T) {
	b := newBench(t, groupMember())
	// This curl gets no answer from a store until the stack has the signal, whatever its time limit.
	b.write("silent", "#!/bin/sh\ncase $* in *m3*) for _ in $(seq 600); do [ -e "+b.path("signalled")+" ] && exit 28; sleep .1; done; : >"+b.path("signalled")+"; : >"+b.path("held")+"; exit 28;; esac\n"+
		b.curl+" \"$@\"; s=$?\ncase $* in *SignalResource*) echo >>"+b.path("attempts")+"; [ $(wc -l <"+b.path("attempts")+") = 3 ] && : >"+b.path("signalled")+";; esac\nexit $s\n")
	b.curl = "/usr/bin/env PATH=/usr/bin:/bin " + b.path("silent")
	b.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.CloudFormation, Times: 2})
	// The stores' later attempts would only take time.
	b.Inject(fakeaws.Fault{Kind: fakeaws.IMDSDisabled, When: func(fakeaws.Call) bool { return b.has("signalled") }})
	p := boothookVariants()["stack"]
	p.Report = bothStores
	b.boot(p)
	if b.wantRolledBack(); b.has("held") {
		t.Error("the signal waited for a store to answer")
	}
}

func TestBoothookStoresAfterARebootAndWithALateRole(t *testing.T) {
	b := newBench(t, groupMember())
	bucket := b.CreateBucket("reports")
	b.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, When: func(fakeaws.Call) bool { return b.slept() < 2*time.Second }})
	b.write(stateFolder+"settled", "")
	b.write(stateFolder+"boothook-owed", "cut short\n")
	b.boot(Plan{Signal: Signal{Stack: Value{Text: b.stack.ID()}, Resource: Value{Text: "WebGroup"}}, Report: Report{S3: bothStores.S3}})
	if r := b.wantReport(bucket.Objects()["web/"+b.instance.ID()+".json"], "cut short"); r.Origin.Stack != "web" || r.Origin.Group != "" {
		t.Errorf("without tags in IMDS, the origin is %+v", r.Origin)
	}
}
