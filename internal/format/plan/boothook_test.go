package plan

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var update = flag.Bool("update", false, "rewrite the golden files; changed bytes replace users' fleets")

func boothookVariants() map[string]Plan {
	text := func(s string) Value { return Value{Text: s} }
	from := func(url string) Download { return Download{URL: text(url), SHA256: text(strings.Repeat("0", 64))} }
	stack := Signal{Stack: text("web"), Resource: text("WebGroup")}
	return map[string]Plan{
		"silent":    {},
		"stack":     {Signal: stack},
		"download":  {Signal: stack, Agent: Agent{Download: from("https://example.com/liftoff")}},
		"node":      {Signal: stack, Node: true},
		"handle":    {Signal: Signal{Handle: text("https://example.com/?a=b")}},
		"hook":      {Signal: Signal{LifecycleHook: text("launching")}},
		"discover":  {Signal: Signal{Discover: true}},
		"unhealthy": {Signal: Signal{MarkUnhealthy: true}},
		"s3":        {Agent: Agent{ARM64: from("s3://tools/liftoff")}},
		"marked":    {Proxy: Proxy{HTTP: Value{Ref: "P", Mark: "p"}, NoProxy: []Value{{Ref: "N", Mark: "n"}}}, Agent: Agent{Download: Download{URL: Value{Ref: "U", Mark: "u"}, SHA256: text("0")}}},
		"bucket":    {Report: Report{S3: Value{Ref: "B", Mark: "b"}}},
		"logs":      {Report: Report{LogGroup: text("/boot/web")}},
		"stores":    {Signal: stack, Report: Report{S3: text("s3://reports/web"), LogGroup: text("/boot/web")}, Agent: Agent{Download: from("s3://tools/liftoff")}},
		"everything": {
			Signal: Signal{Resource: text("WebGroup"), Discover: true, Handle: text("https://example.com/?a='b'"), LifecycleHook: text("é\n"), MarkUnhealthy: true},
			Proxy:  Proxy{HTTPS: text("http://proxy.internal:3128")},
			Agent:  Agent{AMD64: from("https://example.com/liftoff"), ARM64: from("s3://tools/v1+2/lift off")},
		},
	}
}

func TestBoothookBytesDoNotChange(t *testing.T) {
	for _, name := range []string{"stack", "download", "node", "stores", "everything"} {
		got, _ := boothookVariants()[name].Boothook()
		golden := filepath.Join("testdata", "boothook-"+name+".golden")
		if *update {
			if err := os.WriteFile(golden, got, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(golden); err != nil || string(got) != string(want) {
			t.Errorf("%s changed (%v):\n%s", name, err, got)
		}
	}
}

func needProgram(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs " + name)
	}
}

func TestEveryBoothookPassesShellcheck(t *testing.T) {
	needProgram(t, "shellcheck")
	for name, p := range boothookVariants() {
		body, _ := p.Boothook()
		// SC2317 takes a function that only try calls for unreachable. SC2015 is about
		// A && B || C, in which the boothook does mean C to follow a false B.
		cmd := exec.CommandContext(t.Context(), "shellcheck", "--exclude=SC2015,SC2317,SC2329", "-")
		cmd.Stdin = strings.NewReader(string(body))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}

func TestAValueStaysText(t *testing.T) {
	needProgram(t, "sh")
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`()#;&\n\té"))).Draw(t, "value") + "."
		line := "v=" + shellValue(want)
		got, err := exec.CommandContext(t.Context(), "sh", "-c", line+`; printf %s "$v"`).Output()
		if err != nil || string(got) != want || strings.ContainsAny(line, "\né") {
			t.Fatalf("%q gives %q, %v", line, got, err)
		}
	})
}
