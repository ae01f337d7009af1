package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const oddHook = `it's "$(a)" & é`

func groupMember() fakeaws.InstanceConfig {
	return fakeaws.InstanceConfig{
		Role:  &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{{Action: "*"}}},
		Group: &fakeaws.Group{Name: "web & asg", Hook: oddHook},
	}
}

// everyTarget has a handle whose failure leaves the stack waiting.
func (b *bench) everyTarget() (Plan, *fakeaws.Handle) {
	handle := b.stack.NewHandle("Elsewhere")
	return Plan{Signal: Signal{Discover: true, Handle: Value{Text: handle.URL(b.url)}, LifecycleHook: Value{Text: oddHook}, MarkUnhealthy: true}}, handle
}

func (b *bench) wantEnded() {
	b.t.Helper()
	if state := b.instance.Lifecycle(); !state.Unhealthy || !slices.Equal(state.Results, []string{"ABANDON"}) {
		b.t.Errorf("the instance is %+v", state)
	}
}

func (b *bench) wantRolledBack() {
	b.t.Helper()
	if b.stack.Status() != fakeaws.RollbackComplete || len(b.stack.Signals()) != 1 {
		b.t.Errorf("the stack is %s after %+v", b.stack.Status(), b.stack.Signals())
	}
}

func oldCurl(t *testing.T) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	curl := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff", "tools", "curl-7.81", "bin", "curl")
	needProgram(t, curl)
	return curl
}

func TestBoothookSignsItsTokenWithAnyCurl(t *testing.T) {
	for _, c := range []struct{ shell, curl string }{{"sh", "7.81"}, {"bash", "7.81"}, {"sh", "installed"}} {
		t.Run(c.shell+"-"+c.curl, func(t *testing.T) {
			b := newBench(t, groupMember())
			if b.shell = c.shell; c.curl == "7.81" {
				b.curl = oldCurl(t)
			}
			b.recordCommands()
			var lock sync.Mutex
			var signed []http.Header
			spy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if lock.Lock(); r.Header.Get("X-Amz-Security-Token") != "" {
					signed = append(signed, r.Header)
				}
				lock.Unlock()
				b.instance.ServeHTTP(w, r)
			}))
			defer spy.Close()
			b.url = spy.URL
			agent := []byte("#!/bin/sh\necho it ran; exit 1\n")
			b.CreateBucket("tools").Put("v1+2/lift off", agent)
			p, handle := b.everyTarget()
			p.Agent.Download = Download{URL: Value{Text: "s3://tools/v1+2/lift off"}, SHA256: Value{Text: fmt.Sprintf("%x", sha256.Sum256(agent))}}
			b.boot(p)

			if got := handle.Messages(); len(got) != 1 || got[0].Reason != "the liftoff agent cannot start: it ran" || b.slept() > 0 {
				t.Errorf("after %s the handle got %+v", b.slept(), got)
			}
			b.wantRolledBack()
			b.wantEnded()
			keys, err := awsapi.New(awsapi.Config{MetadataEndpoint: b.url}).Credentials().Retrieve(t.Context())
			b.must(err)
			lock.Lock()
			defer lock.Unlock()
			if len(signed) != 6 {
				t.Errorf("%d calls were signed", len(signed))
			}
			for _, header := range signed {
				if !strings.Contains(header.Get("Authorization"), ";x-amz-security-token,") {
					t.Errorf("the token is not signed: %s", header.Get("Authorization"))
				}
			}
			for _, secret := range []string{keys.SecretAccessKey, fmt.Sprintf("%x", keys.SecretAccessKey), keys.SessionToken, "Signature=", "CFN_V1"} {
				if strings.Contains(b.read("commands"), secret) {
					t.Errorf("%s is on a command line", secret)
				}
			}
		})
	}
}

func TestBoothookWaitsForALateRole(t *testing.T) {
	guesttest.Slow(t)
	b := newBench(t, groupMember())
	b.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, When: func(fakeaws.Call) bool { return b.slept() < time.Minute }})
	p, _ := b.everyTarget()
	b.boot(p)
	b.wantRolledBack()
	b.wantEnded()

	for late, want := range map[time.Duration]string{time.Minute: "wrong sha256", time.Hour: "IAM role"} {
		b := newBench(t, groupMember())
		b.CreateBucket("tools").Put("liftoff", nil)
		b.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, When: func(fakeaws.Call) bool { return b.slept() < late }})
		b.boot(Plan{Agent: Agent{Download: Download{URL: Value{Text: "s3://tools/liftoff"}, SHA256: Value{Text: "0"}}}})
		if cause := b.read(stateFolder + "boothook-failure"); !strings.Contains(cause, want) {
			t.Errorf("with a role after %s the cause is %q", late, cause)
		}
	}
}

func TestBoothookOutlastsFaults(t *testing.T) {
	guesttest.Slow(t)
	for _, fault := range []fakeaws.Fault{
		{Kind: fakeaws.Throttle, Service: fakeaws.CloudFormation},
		{Kind: fakeaws.ServerError, Service: fakeaws.CloudFormation},
		{Kind: fakeaws.Reset, Service: fakeaws.CloudFormation},
		{Kind: fakeaws.Throttle, Service: fakeaws.IMDS},
	} {
		t.Run(fmt.Sprint(fault.Kind, "-", fault.Service), func(t *testing.T) {
			b := newBench(t, fakeaws.InstanceConfig{})
			// This is beyond the time for which a refusal is retried.
			fault.When = func(fakeaws.Call) bool { return b.slept() < 3*time.Minute }
			b.Inject(fault)
			b.boot(boothookVariants()["stack"])
			b.wantRolledBack()
		})
	}
}

func TestUnreachableHandleHoldsNoOneUpForLong(t *testing.T) {
	guesttest.Slow(t)
	member := groupMember()
	member.TagsInMetadata = true
	b := newBench(t, member)
	b.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Service: fakeaws.WaitHandle})
	p, _ := b.everyTarget()
	b.boot(p)
	b.wantRolledBack()
	b.wantEnded()
	rounds, reached := 0, map[fakeaws.Service]int{}
	for _, call := range b.Calls() {
		if call.Service == fakeaws.WaitHandle {
			rounds++
		}
		reached[call.Service] = rounds
	}
	if reached[fakeaws.CloudFormation] != 1 || reached[fakeaws.AutoScaling] != 9 {
		t.Errorf("the last calls were in rounds %v", reached)
	}
	pauses := strings.Fields(b.read("pauses"))
	if b.slept() < 10*time.Minute || b.slept() > 11*time.Minute || len(slices.Compact(pauses[10:])) < 5 || b.has(stateFolder+"boothook-owed") {
		t.Errorf("it gave up after %s, pausing %s", b.slept(), strings.Fields(b.read("pauses")))
	}
}

func TestBoothookStopsAtARefusal(t *testing.T) {
	guesttest.Slow(t)
	b := newBench(t, fakeaws.InstanceConfig{})
	handle := b.stack.NewHandle("Elsewhere")
	handle.Expire()
	p := boothookVariants()["stack"]
	b.boot(p)
	b.must(os.RemoveAll(b.path("var")))
	b.must(os.RemoveAll(b.path("etc")))
	p.Signal.Handle.Text = handle.URL(b.url)
	b.boot(p)
	if got := b.stack.Signals(); len(got) != 2 || got[1].Refusal == "" || len(b.CallsTo(fakeaws.WaitHandle)) != 1 || b.slept() > 0 {
		t.Errorf("a finished stack got %+v, in %s", got, b.slept())
	}

	// A resource that has not begun to wait gets the same answer as this wrong name.
	b = newBench(t, fakeaws.InstanceConfig{})
	b.boot(Plan{Signal: Signal{Stack: Value{Text: "web"}, Resource: Value{Text: "Wrong"}}})
	if b.slept() < time.Minute || b.slept() > 3*time.Minute {
		t.Errorf("a wrong name was tried for %s", b.slept())
	}
}

func TestNextBootGoesOnWithAFailureThatWasCutShort(t *testing.T) {
	for age, signals := range map[time.Duration]int{time.Minute: 1, 13 * time.Hour: 0} {
		b, p := newBench(t, fakeaws.InstanceConfig{}), boothookVariants()["stack"]
		mend := b.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Service: fakeaws.CloudFormation})
		b.write("tools/sleep", "#!/bin/sh\nkill $PPID\n")
		b.boot(p)
		mend()
		b.age(stateFolder+"boothook-owed", age)
		b.age(spareFolder+"boothook-owed", age)
		for boot := 2; boot <= 3; boot++ {
			if !b.boot(p) || len(b.stack.Signals()) != signals {
				t.Errorf("after %s and boot %d the stack got %+v", age, boot, b.stack.Signals())
			}
		}
	}
}

// shellSays runs a command after some of the boothook's functions. The one that calls
// curl is left out, so URLs are only compared.
func shellSays(t *testing.T, command string) string {
	t.Helper()
	script := assemble(boothookVariants()["everything"].boothookFeatures(), nil)
	var functions string
	for _, name := range []string{"is", "imds", "locate", "bucket"} {
		_, body, _ := strings.Cut(script, "\n"+name+"() {")
		body, _, _ = strings.Cut(body, map[bool]string{true: " }\n", false: "\n}\n"}[name == "is"])
		functions += name + "() {" + body + "\n}\n"
	}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", functions+command).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestBoothookNamesTheAgentsHosts(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL", "")
	for region, domain := range map[string]string{
		"eu-west-1": "amazonaws.com", "us-gov-west-1": "amazonaws.com", "cn-north-1": "amazonaws.com.cn", "eusc-de-east-1": "amazonaws.eu",
		"us-iso-east-1": "c2s.ic.gov", "us-isob-east-1": "sc2s.sgov.gov", "eu-isoe-west-1": "cloud.adc-e.uk", "us-isof-south-1": "csp.hci.ic.gov",
	} {
		for _, on := range [][2]string{{"", "false"}, {"true", ""}, {"", "True"}, {"TRUE", "true"}} {
			t.Setenv("AWS_USE_FIPS_ENDPOINT", on[0])
			t.Setenv("AWS_USE_DUALSTACK_ENDPOINT", on[1])
			for name, service := range map[string]awsapi.Service{"cloudformation": awsapi.CloudFormation, "autoscaling": awsapi.AutoScaling, "ec2": awsapi.EC2, "s3": awsapi.S3} {
				want, err := awsapi.New(awsapi.Config{Region: region, MetadataEndpoint: "http://127.0.0.1:1"}).Endpoint(t.Context(), service)
				got := shellSays(t, fmt.Sprintf(`imds() { echo %s; }; locate %s '' %s; echo "$api"`, domain, name, region))
				if err != nil || got != want.String() {
					t.Errorf("with %q: got %s, want %s (%v)", on, got, want, err)
				}
			}
		}
	}
}

func TestBoothookNamesBucketsAndIMDS(t *testing.T) {
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"} {
		t.Setenv(name, "")
	}
	const bucket, imds = `; imds() { echo amazonaws.com; }; bucket us-east-1; echo "$api"`, `; call() { echo "$1"; }; imds a`
	for command, want := range map[string]string{
		"object=tools/a.b AWS_USE_FIPS_ENDPOINT=true" + bucket:   "https://tools.s3-fips.us-east-1.amazonaws.com",
		"object=my.tools/a" + bucket:                             "https://s3.us-east-1.amazonaws.com/my.tools",
		"object=tools/a AWS_ENDPOINT_URL_S3=http://s3/" + bucket: "http://s3/tools",
		":" + imds: "http://169.254.169.254/latest/a",
		"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE=IPv6" + imds: "http://[fd00:ec2::254]/latest/a",
	} {
		if got := shellSays(t, command); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEachServiceVariableBeatsTheGeneralOne(t *testing.T) {
	guesttest.Slow(t)
	b := newBench(t, groupMember())
	general := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s went to the general endpoint", r.URL) }))
	defer general.Close()
	b.env = []string{"AWS_ENDPOINT_URL=" + general.URL}
	for _, service := range []string{"CLOUDFORMATION", "AUTO_SCALING", "EC2", "S3"} {
		b.env = append(b.env, "AWS_ENDPOINT_URL_"+service+"="+b.url+"/")
	}
	b.CreateBucket("tools").Put("liftoff", nil)
	p, _ := b.everyTarget()
	p.Agent.Download = Download{URL: Value{Text: "s3://tools/liftoff"}, SHA256: Value{Text: "0"}}
	b.boot(p)
	b.wantRolledBack()
	b.wantEnded()
}
