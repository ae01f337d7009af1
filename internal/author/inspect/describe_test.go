package inspect

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/mime"
)

func TestPlanIsOrderedAndMasked(t *testing.T) {
	report, err := Describe("user-data", buildSpec(t, everyPlanKey), nil)
	if err != nil {
		t.Fatal(err)
	}
	var order []string
	for _, action := range report.Order {
		order = append(order, action.Name)
	}
	want := "00-liftoff part-002 01-hook.sh bootcmd 01-z.sh 02-a.sh runcmd con last app app.service http://127.0.0.1/up 127.0.0.1:22 test -e /ok"
	if got := strings.Join(order, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	text, _ := report.Text(false)
	encoded, _ := json.Marshal(report)
	for _, output := range []string{text, string(encoded)} {
		if strings.Contains(output, "hush") || !strings.Contains(output, "https://example.com/handle?***") {
			t.Errorf("URLs are not masked:\n%s", output)
		}
	}
}

func TestSizeIsCountedAfterGzipAndBeforeBase64(t *testing.T) {
	compressed := mime.Gzip([]byte("#!/bin/sh\n" + strings.Repeat("echo again\n", 3000)))
	report, err := Describe("user-data", base64.StdEncoding.AppendEncode(nil, compressed), nil)
	if err != nil || report.Size.Bytes != len(compressed) || !report.Size.Gzip || len(report.Findings) > 0 {
		t.Errorf("%v: %+v", err, report)
	}
}

func TestTextFitsEightyColumns(t *testing.T) {
	for seed := range uint64(100) {
		report, _ := Describe("user-data", generated(seed), nil)
		text, _ := report.Text(false)
		for line := range strings.SplitSeq(text, "\n") {
			if width(line) > pageWidth && !strings.Contains(line, strings.Repeat("x", maxName)) {
				t.Fatalf("too long: %q", line)
			}
		}
	}
}

func TestNamesAreSafeAndDistinct(t *testing.T) {
	taken := names{SpecName: true}
	var got []string
	for _, wanted := range []string{"../../a", `..\A`, "a.", "..", "LIFTOFF.yaml", "Con.sh", "lpt1", "console", "C:x"} {
		got = append(got, taken.claim(wanted))
	}
	if want := []string{"a", "A-2", "a-3", "part", "LIFTOFF-2.yaml", "part-Con.sh", "part-lpt1", "console", "Cx"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSaveIsPrivateAndAllOrNothing(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	if err := Save(dir, []File{{"a", nil}, {"../b", nil}}); err == nil {
		t.Error("a name led out of the folder")
	}
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("a failure left %v", left)
	}
	if err := Save(dir, []File{{"a", []byte("secret")}}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{dir, filepath.Join(dir, "a")} {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}
