package mistakes

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/cli"
)

// A trial is one command and what it must find.
type trial struct {
	args    []string
	want    []expectation
	differs []string
}

type expectation struct {
	// heading is as the function of that name gives it.
	heading string
	phrases []string
}

// A saving is a way in which an editor or a shell writes text.
type saving struct {
	name string
	save func(text []byte) ([]byte, error)
}

var savings = []saving{
	{"clean", func(text []byte) ([]byte, error) { return text, nil }},
	{"crlf", func(text []byte) ([]byte, error) { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")), nil }},
	{"bom", func(text []byte) ([]byte, error) { return unicode.UTF8BOM.NewEncoder().Bytes(text) }},
	{"utf16", func(text []byte) ([]byte, error) {
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	}},
}

func TestMistakes(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			trials := parseTrials(t, string(archive.Comment))
			if len(trials) < 4 || !slices.ContainsFunc(trials, trial.isTwin) {
				t.Error("a case needs three spellings, and a file with twin in its name")
			}
			for _, way := range savings {
				t.Run(way.name, func(t *testing.T) {
					t.Chdir(t.TempDir())
					write(t, archive.Files, way)
					for _, trial := range trials {
						trial.run(t, way)
					}
				})
			}
		})
	}
}

var expectationLine = regexp.MustCompile(`^(\S+ (?:error|warning|note) [a-z0-9-]+)(?:: (.+))?$`)

func parseTrials(t *testing.T, text string) (trials []trial) {
	t.Helper()
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		words, found, last := strings.Fields(line), expectationLine.FindStringSubmatch(line), len(trials)-1
		switch {
		case line == "" || line[0] == '#':
		case words[0] == "lint":
			trials = append(trials, trial{args: words})
		case last >= 0 && words[0] == "differs":
			trials[last].differs = words[1:]
		case last >= 0 && found != nil:
			trials[last].want = append(trials[last].want, expectation{found[1], strings.Split(found[2], " ... ")})
		default:
			t.Fatalf("neither a command nor a finding: %s", line)
		}
	}
	return trials
}

func write(t *testing.T, files []txtar.File, way saving) {
	t.Helper()
	for _, file := range files {
		data, err := way.save(file.Data)
		name, binary := strings.CutSuffix(file.Name, ".base64")
		if binary {
			data, err = base64.StdEncoding.AppendDecode(nil, file.Data)
		}
		if err == nil {
			err = os.MkdirAll(filepath.Dir(name), 0o750)
		}
		if err == nil {
			err = os.WriteFile(name, data, 0o600)
		}
		if err != nil {
			t.Fatalf("%s: %v", file.Name, err)
		}
	}
}

func (tr trial) isTwin() bool { return strings.Contains(strings.Join(tr.args, " "), "twin") }

func (tr trial) run(t *testing.T, way saving) {
	t.Helper()
	findings := lint(t, tr.args)
	faults := tr.compare(findings)
	if len(faults) > 0 && !slices.Contains(tr.differs, way.name) {
		t.Errorf("%s\n%s\nIt said:\n%s", strings.Join(tr.args, " "), strings.Join(faults, "\n"), findings)
	}
}

func (tr trial) compare(findings diag.Findings) (faults []string) {
	left := slices.Clone(findings)
	for _, want := range tr.want {
		if i := slices.IndexFunc(left, want.matches); i >= 0 {
			left = slices.Delete(left, i, i+1)
		} else {
			faults = append(faults, fmt.Sprintf("missing: %s %q", want.heading, want.phrases))
		}
	}
	for _, finding := range left {
		if finding.Severity != diag.Note {
			faults = append(faults, "unexpected: "+heading(finding))
		}
	}
	return faults
}

func (e expectation) matches(finding diag.Finding) bool {
	said := finding.Message + "\n" + finding.Hint
	return e.heading == heading(finding) && !slices.ContainsFunc(e.phrases, func(phrase string) bool {
		phrase, forbidden := strings.CutPrefix(phrase, "!")
		return strings.Contains(said, phrase) == forbidden
	})
}

func heading(f diag.Finding) string {
	return fmt.Sprintf("%s %s %s", diag.Position{File: filepath.ToSlash(f.File), Line: f.Line}, f.Severity, f.Rule)
}

func lint(t *testing.T, args []string) diag.Findings {
	t.Helper()
	var stdout, stderr bytes.Buffer
	root := cli.Commands()
	root.SetArgs(slices.Concat(args, []string{"--format", "json"}))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	failure := root.ExecuteContext(t.Context())
	var output struct {
		Findings diag.Findings `json:"findings"`
	}
	if err := json.Unmarshal(stdout.Bytes(), &output); err != nil {
		t.Fatalf("%s: %v, and no JSON: %v\n%s", args, failure, err, &stderr)
	}
	warned := slices.ContainsFunc(output.Findings, func(f diag.Finding) bool { return f.Severity == diag.Warning })
	if mustFail := output.Findings.HasErrors() || warned && slices.Contains(args, "--strict"); mustFail != (failure != nil) {
		t.Errorf("%s ended with %v, having said:\n%s", args, failure, output.Findings)
	}
	return output.Findings
}
