package plan

import (
	"bytes"
	"encoding/base64"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

// late is a value as CloudFormation leaves it in a boothook.
func late(text string) Value {
	return Value{Ref: "Name", Mark: base64.StdEncoding.EncodeToString([]byte(text))}
}

func planWithAssets(value func(string) Value) Plan {
	digest := Digest(nil)
	return Plan{
		Version: 2, Assets: value("s3://artifacts/boot"), Signal: Signal{Stack: value("web"), Resource: Value{Text: "Group"}},
		Env:   map[string]Value{"A": value(`it's "é"`), "B": {Text: "known"}},
		Steps: []Step{{Name: "a", URL: value("s3://b/a.sh"), SHA256: Value{Text: digest}}},
		Files: []File{{Path: "/a", Download: Download{URL: value("s3://b/a"), SHA256: Value{Text: digest}}}, {Path: "/b", Asset: digest}},
	}
}

func TestJoinUndoesSplitOnceValuesAreFilled(t *testing.T) {
	p := planWithAssets(late)
	stub, object, err := p.Split([]string{Digest(nil)})
	if err != nil || bytes.Contains(object, []byte("base64")) || !reflect.DeepEqual(p, planWithAssets(late)) {
		t.Fatalf("%v, or the plan has changed, or a value is in\n%s", err, object)
	}
	boothook, _ := stub.Boothook()
	if stub, err = FromBoothook(boothook); err != nil || !stub.IsStub() || stub.Steps != nil {
		t.Fatalf("%+v, %v", stub, err)
	}
	whole, scripts, err := stub.Join(object)
	if want := planWithAssets(func(text string) Value { return Value{Text: text} }); err != nil || len(scripts) != 1 || !reflect.DeepEqual(whole, want) {
		t.Errorf("got %+v, %v, %v\nwant %+v", whole, scripts, err, want)
	}
}

func TestPackedBoothookHoldsThePlainOnesShell(t *testing.T) {
	if _, err := exec.LookPath("gzip"); err != nil {
		t.Skip("this system has no gzip")
	}
	p := Plan{Agent: Agent{Download: Download{URL: late("s3://tools/a b"), SHA256: Value{Text: Digest(nil)}}}}
	packed := assemblePacked(p.boothookFeatures(), p.boothookValues())
	shown, err := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(packed, `eval "$start"`, `printf '%s\n' "$url" "$start"`, 1)).Output()
	want := "s3://tools/a b\n" + assemble(p.boothookFeatures(), map[string]string{"url": `$(escape "$url")`})
	if err != nil || string(shown) != want || strings.Count(packed, "\n") > 8 {
		t.Errorf("%v\n%s\nunpacks to\n%s", err, packed, shown)
	}
}

func FuzzJoin(f *testing.F) {
	stub, object, _ := planWithAssets(late).Split([]string{Digest(nil)})
	f.Add(object)
	f.Add([]byte(`{"version":2,"scripts":["../x"]}`))
	f.Fuzz(func(t *testing.T, object []byte) {
		whole, scripts, err := stub.Join(object)
		if err == nil && (whole.IsStub() || whole.Signal != stub.Signal || strings.ContainsAny(strings.Join(scripts, ""), "./")) {
			t.Errorf("took %+v, %q", whole, scripts)
		}
	})
}
