package terraform

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// withAWSProvider returns a CLI configuration that also has the real AWS provider, under each tool's name for it.
func withAWSProvider(t *testing.T, settings string) string {
	t.Helper()
	installed := findInstalled(t, "terraform-providers/plugins/registry.terraform.io")
	builds, err := filepath.Glob(filepath.Join(installed, "hashicorp/aws/*/*"))
	must(t, err)
	mirror := t.TempDir()
	for _, host := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		for _, build := range builds {
			link := filepath.Join(mirror, host, strings.TrimPrefix(build, installed))
			must(t, os.MkdirAll(filepath.Dir(link), 0o755))
			must(t, os.Symlink(build, link))
		}
	}
	text, err := os.ReadFile(settings)
	must(t, err)
	both := filepath.Join(t.TempDir(), "both.tfrc")
	must(t, os.WriteFile(both, bytes.Replace(text, []byte("{\n"), fmt.Appendf(nil, "{\n  filesystem_mirror {\n    path = %q\n  }\n", mirror), 1), 0o644))
	return both
}

// groupAccount is AWS for the recipe. moto answers the AWS provider and the stand-in
// answers liftoff, and an instance is launched with what the AWS provider sent.
type groupAccount struct {
	t           *testing.T
	url, subnet string
	launches    chan fakeaws.InstanceConfig

	mu      sync.Mutex
	next    fakeaws.InstanceConfig
	deleted []string
}

func serveAccount(t *testing.T, cloud *fakeaws.Cloud) *groupAccount {
	t.Helper()
	a := &groupAccount{t: t, launches: make(chan fakeaws.InstanceConfig, 10)}
	moto := httputil.NewSingleHostReverseProxy(startMoto(t))
	forMoto := regexp.MustCompile(`/(ec2|autoscaling|iam|sts)/aws4_request`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !forMoto.MatchString(r.Header.Get("Authorization")) {
			cloud.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if form, malformed := url.ParseQuery(string(body)); err == nil && malformed == nil {
			a.observe(form)
			// moto answers 500 when it launches from a template's later versions, so those groups stay empty there.
			if form.Get("Action") == "UpdateAutoScalingGroup" && !strings.HasPrefix(form.Get("AutoScalingGroupName"), "web-1-") {
				form.Set("MinSize", "0")
				body = []byte(form.Encode())
			}
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		moto.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	a.url, a.subnet = server.URL, defaultSubnet(t, server.URL, cloud.Region())
	return a
}

func (a *groupAccount) observe(form url.Values) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var err error
	switch form.Get("Action") {
	case "PutRolePolicy":
		a.next.Role, err = roleWith(form.Get("PolicyDocument"))
	case "CreateLaunchTemplate", "CreateLaunchTemplateVersion":
		a.next.UserData, err = base64.StdEncoding.DecodeString(form.Get("LaunchTemplateData.UserData"))
		a.next.TagsInMetadata = form.Get("LaunchTemplateData.MetadataOptions.InstanceMetadataTags") == "enabled"
	case "PutLifecycleHook": // The AWS provider keeps a new group empty until it has its hook.
		a.next.Group = &fakeaws.Group{Name: form.Get("AutoScalingGroupName"), Hook: form.Get("LifecycleHookName")}
		a.launches <- a.next
	case "DeleteAutoScalingGroup":
		a.deleted = append(a.deleted, form.Get("AutoScalingGroupName"))
	}
	if err != nil {
		a.t.Errorf("%s: %v", form.Get("Action"), err)
	}
}

func (a *groupAccount) nextLaunch(apply runningApply) (launch fakeaws.InstanceConfig) {
	a.t.Helper()
	select {
	case launch = <-a.launches:
	case <-apply.ended:
		a.t.Fatalf("the apply ended before any instance had booted:\n%s", apply.out)
	}
	return launch
}

func (a *groupAccount) deletedGroups() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.deleted)
}

// policyList is one string or several, as IAM allows.
type policyList []string

func (l *policyList) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]string)(l))
}

func roleWith(document string) (*fakeaws.Role, error) {
	var policy struct {
		Statement []struct{ Action, Resource policyList }
	}
	err := json.Unmarshal([]byte(document), &policy)
	role := &fakeaws.Role{Name: "web"}
	for _, statement := range policy.Statement {
		for _, action := range statement.Action {
			for _, resource := range statement.Resource {
				role.Allow = append(role.Allow, fakeaws.Permission{Action: action, Resource: resource})
			}
		}
	}
	return role, err
}

func startMoto(t *testing.T) *url.URL {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), findInstalled(t, "moto/bin/moto_server"), "--host", "127.0.0.1", "--port", "0")
	cmd.Env = append(fakeaws.Env("http://127.0.0.1:1"), "HOME="+t.TempDir())
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context has killed it.
	defer time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return &url.URL{Scheme: "http", Host: address}
		}
	}
	t.Fatal("moto did not start")
	return nil
}

func defaultSubnet(t *testing.T, endpoint, region string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, strings.NewReader("Action=DescribeSubnets&Version=2016-11-15"))
	must(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// moto reads the service and the region here, and checks no signature.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/"+region+"/ec2/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	subnet := regexp.MustCompile(`subnet-[0-9a-f]+`).Find(answer)
	if subnet == nil {
		t.Fatalf("moto has no subnet:\n%s", answer)
	}
	return string(subnet)
}
