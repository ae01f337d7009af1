package cfnvalue_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/cfnvalue"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

const (
	signals = "signal: {stack: {ref: 'AWS::StackId'}, resource: Web}\n"
	stackID = "arn:aws:cloudformation:eu-west-1:123456789012:stack/web/0a1b-2c3d"
)

// filler is a script of about 72 bytes a line, which compresses well or to half its size.
func filler(lines int, compressible bool) string {
	script := []byte("#!/bin/sh\n")
	for i := range lines {
		if compressible {
			i %= 3
		}
		script = fmt.Appendf(script, "echo '%x'\n", sha256.Sum256(fmt.Append(nil, i)))
	}
	return string(script)
}

func TestAnyTextSurvivesSubstitution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ascii := rapid.Map(awkward(), func(s string) string { return strings.Map(func(r rune) rune { return min(r, '~') }, s) })
		before, after, value := ascii.Draw(t, "before"), ascii.Draw(t, "after"), awkward().Draw(t, "value")
		name := rapid.SampledFrom([]string{"A", "A.B.C", "Dollar", "Space", "No", "1e3", "AWS::Region"}).Draw(t, "name")
		ref := compose.Piece{Ref: name}
		got := values{name: value}.deploy(t, compose.Deferred{Pieces: []compose.Piece{
			{Text: before}, ref, {Text: after}, {Base64: []compose.Piece{ref}}, {Base64: []compose.Piece{{Text: before}, ref}},
		}})
		encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
		if want := before + value + after + encode(value) + encode(before+value); string(got) != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if got := (values{}).deploy(t, compose.Deferred{Pieces: []compose.Piece{{Text: before}}}); string(got) != before {
			t.Fatalf("with no ref, got %q", got)
		}
	})
}

// planRefs has a ref in each place of a plan. In one spec they would be too large.
var planRefs = []string{signals + `proxy: {https: {ref: URL}}
env: {A: {ref: Any}, B: {ref: Db.Endpoint.Address}}
secrets: {S: {secretsmanager: {ref: Word}, version: {ref: Word}}, T: {ssm: {ref: Word}}}
steps:
  - {name: a, url: {ref: URL}, sha256: {ref: Sum}, env: {C: {ref: Any}}, secrets: [S, T]}
  - {name: b, file: a.sh}
checks: [{http: {ref: URL}}, {tcp: {ref: Address}}]
report: {s3: {ref: Object}, log_group: {ref: Name}}
`, `signal: {stack: {ref: "AWS::StackId"}, resource: {ref: Name}, handle: {ref: Handle}, lifecycle_hook: {ref: Word}}
proxy: {http: {ref: URL}, no_proxy: [a b, {ref: Word}, é]}
`, signals + `proxy: {http: {ref: URL}}
agent: {url: {ref: URL}, sha256: {ref: Sum}, arm64: {url: {ref: Object}, sha256: {ref: Sum}}}
`}

// variablesOf runs the head of a boothook, which only sets them.
func variablesOf(t *rapid.T, boothook []byte) string {
	head, _, found := strings.Cut(string(boothook), "\nexport https_proxy")
	const show = `printf '%s|' "$stack" "$resource" "$handle" "$hook" "$limit" "$url" "$sum" "$url_aarch64" "$sum_aarch64" "$https_proxy" "$http_proxy" "$no_proxy"`
	cmd := exec.CommandContext(t.Context(), "sh", "-c", head+"\n"+show)
	cmd.Env = append(cmd.Environ(), "INSTANCE_ID=i-none")
	out, err := cmd.CombinedOutput()
	if !found || err != nil || !bytes.HasPrefix(out, []byte(stackID+"|")) {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestEveryRefOfAPlanArrivesAsSetWouldGiveIt(t *testing.T) {
	guesttest.Slow(t)
	rapid.Check(t, func(t *rapid.T) {
		inURL := strings.NewReplacer("\n", "", "\t", "", "%", "%25").Replace(awkward().Draw(t, "path"))
		stack := values{
			"Any": awkward().Draw(t, "any"), "Db.Endpoint.Address": awkward().Draw(t, "attribute") + "\r\n", "Word": awkward().Draw(t, "word") + ".",
			"URL": "https://example.com/" + inURL, "Handle": "https://example.com/?a=" + inURL, "Object": "s3://tools/az-AZ_09.~/@[`{" + inURL,
			"Sum": strings.Repeat("a", 64), "Address": "[::1]:80", "Name": "Web", "AWS::StackId": stackID,
		}
		script := "#!/bin/sh\n: <<'END'\n" + awkward().Draw(t, "script") + "\nEND\n"
		spec := rapid.SampledFrom(planRefs).Draw(t, "spec")
		maps.DeleteFunc(stack, func(name, _ string) bool { return !strings.Contains(spec, name) })
		p := project{spec + "parts: [a.sh]\n", map[string]string{"a.sh": script}}
		userData := p.deferred(t)
		if !reflect.DeepEqual(userData, p.deferred(t)) {
			t.Fatal("two builds differ")
		}
		got, want := read(t, stack.deploy(t, userData)), read(t, p.raw(t, stack))
		if len(got) != len(want) || string(got[len(got)-1].Body) != script {
			t.Fatalf("the script arrives as %q", got[len(got)-1].Body)
		}
		gotPlan, err := plan.FromBoothook(got[0].Body)
		if wantPlan, _ := plan.FromBoothook(want[0].Body); err != nil || !reflect.DeepEqual(gotPlan, wantPlan) {
			t.Fatalf("%v\n got %+v\nwant %+v", err, gotPlan, wantPlan)
		}
		if got, want := variablesOf(t, got[0].Body), variablesOf(t, want[0].Body); got != want {
			t.Fatalf("the boothook has\n%q, want\n%q", got, want)
		}
	})
}

func TestWithoutRefsTheInstanceGetsTheRawBytes(t *testing.T) {
	for name, script := range map[string]string{
		"small":             "#!/bin/sh\necho \"${HOME}\" 한글\n",
		"trailing space":    "#!/bin/sh\necho \"${HOME}\" \n",
		"gzipped":           filler(1000, true),
		"dynamic reference": "#!/bin/sh\necho '{{resolve:ssm:a}}'\n",
	} {
		p := project{"parts: [a.sh]\n", map[string]string{"a.sh": script}}
		if got := (values{}).deploy(t, p.deferred(t)); !bytes.Equal(got, p.raw(t, nil)) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOnlyWhatMustBeIsCompressed(t *testing.T) {
	p := project{signals + "parts: [large.sh, medium.sh, small.sh]\n", map[string]string{
		"large.sh": filler(1000, true), "medium.sh": filler(50, true), "small.sh": "#!/bin/sh\necho \"${HOME}\" \n",
	}}
	text, _ := cfnvalue.YAML(asBuilt(p.deferred(t).Pieces))
	for _, want := range []string{"application/x-gzip", "Fn::Sub:\n    - |\n", "\n      echo \"${!HOME}\"${Space}\n", "Ref: AWS::StackId\n"} {
		if strings.Count(string(text), want) != 1 {
			t.Errorf("want one %q in\n%s", want, text)
		}
	}
}

func TestWhatBuildsFitsWithValuesOfTheAssumedLength(t *testing.T) {
	stack := values{"AWS::StackId": strings.Repeat("s", 256), "Handle": strings.Repeat("h", 1024), "Key": strings.Repeat("k", 1024)}
	largest := 0
	for lines := 130; ; lines++ {
		userData, findings := project{
			"signal: {stack: {ref: 'AWS::StackId'}, resource: Web, handle: {ref: Handle}}\nssh_authorized_keys: [{ref: Key}]\nparts: [a.sh]\n",
			map[string]string{"a.sh": filler(lines, false)},
		}.tryDeferred()
		if findings.HasErrors() {
			if findings[0].Rule != "too-large" || largest < mime.MaxSize-100 {
				t.Fatalf("after %d bytes: %s", largest, findings)
			}
			return
		}
		largest = len(stack.deploy(t, userData))
	}
}

func TestWhatCloudFormationCannotFillIsRefused(t *testing.T) {
	const bottlerocket = "target: karpenter\neks: {family: bottlerocket%s}\n"
	for spec, want := range map[string]string{
		"env: {A: {ref: my_bucket}}":                                           "only letters and digits",
		"env: {A: {ref: 'A}${B'}}":                                             "only letters and digits",
		"env: {A: {ref: 'AWS::StackID'}}":                                      `did you mean "AWS::StackId"`,
		"env: {A: {ref: 'AWS::NoValue'}}":                                      "has no text",
		"target: eks-managed\nssh_authorized_keys: [{ref: Key}]":               "may drop a part's encoding",
		fmt.Sprintf(bottlerocket, "") + "ssh_authorized_keys: [{ref: Key}]":    "takes keys in JSON",
		fmt.Sprintf(bottlerocket, ", cluster: {service_cidr: {ref: Range}}"):   "cannot work out",
		signals + "env: {A: '{{resolve:ssm:a}}'}":                              "dynamic reference",
		signals + "steps: [{name: a, file: large.sh}]":                         "a step's file is not",
		signals + "parts: [{file: large.sh, type: script-per-boot}]":           "largest: large.sh",
		"target: eks-managed\neks: {labels: {a: {ref: A}}}\nparts: [large.sh]": "largest: large.sh",
	} {
		userData, findings := project{spec, map[string]string{"large.sh": filler(300, true)}}.tryDeferred()
		if !findings.HasErrors() || userData.Pieces != nil || !strings.Contains(findings.String(), want) {
			t.Errorf("%s\nwant %q, got: %s", spec, want, findings)
		}
	}
}

func TestAResourceAloneMeansThisStack(t *testing.T) {
	userData, findings := compose.CloudFormationFiles([]compose.File{{Name: "a.sh", Data: []byte(filler(1, true))}}, compose.Options{Resource: "Web"})
	if findings.HasErrors() || userData.Resource.Text != "Web" || userData.Stack.Ref != "AWS::StackId" || userData.Timeout != 30*time.Minute {
		t.Fatalf("%+v\n%s", userData, findings)
	}
	p, err := plan.FromBoothook(read(t, values{"AWS::StackId": stackID}.deploy(t, userData))[0].Body)
	if err != nil || p.Signal.Stack.Text != stackID {
		t.Errorf("%+v, %v", p.Signal, err)
	}
}
