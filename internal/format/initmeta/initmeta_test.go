package initmeta

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func withInit(init string) []byte { return []byte(`{"` + InitKey + `": ` + init + `}`) }

// run gives what cfn-init would see of the Init key's value.
func run(init string, sets ...string) ([]*Config, diag.Findings) {
	m, findings := readJSON("m.json", withInit(init))
	configs, more := m.Expand(sets)
	return configs, append(findings, more...)
}

func config(t *testing.T, text string) *Config {
	t.Helper()
	configs, findings := run(`{"config": ` + text + `}`)
	if findings.HasErrors() || len(configs) != 1 {
		t.Fatalf("%s is refused:\n%v", text, findings)
	}
	return configs[0]
}

func (e Entry) name() string { return e.Name }

func names[T interface{ name() string }](entries []T) string {
	var all []string
	for _, e := range entries {
		all = append(all, e.name())
	}
	return strings.Join(all, " ")
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestConfigSets(t *testing.T) {
	const abc = `"a": {}, "b": {}, "c": {}, "config": {}}`
	for _, c := range []struct{ init, sets, want, mistake string }{
		{`{` + abc, "default", "config", ""},
		{`{"Config": {}}`, "default", "", ""},
		{`{}`, "any", "", ""},
		{`{` + abc, "a", "", "that is a config"},
		{`{"configSets": {"x": ["b", "a"]}, ` + abc, "default", "", `no config set named "default"`},
		{`{"configSets": {"x": "b", "y": {"ConfigSet": "x"}, "z": []}, ` + abc, "y,z,x", "b b", ""},
		{`{"configSets": {"x": ["c", [["a"], {"ConfigSet": "y"}], "c"], "y": ["b", "a"]}, ` + abc, "x", "c a b a c", ""},
		{`{"configSets": {"x": "a", "y": "b"}, ` + abc, "x, y", "", "remove the spaces"},
		{`{"configSets": {"x": "a", "unused": "confg"}, ` + abc, "x", "a", "did you mean"},
		{`{"configSets": {"x": "a", "unused": {"ConfigSet": "nope"}}, ` + abc, "x", "a", `the set "nope"`},
		{`{"configSets": {"x": "a", "unused": {"configSet": "x"}}, ` + abc, "x", "a", "names no set"},
		{`{"configSets": {"x": "a", "p": {"ConfigSet": "q"}, "q": [{"ConfigSet": "p"}]}, ` + abc, "x", "a", "leads back"},
		// A config is looked at only if it runs.
		{`{"configSets": {"x": "a", "y": "bad"}, "bad": {"files": 3}, "note": "text", ` + abc, "x", "a", ""},
		{`{"configSets": {"x": "a", "y": "bad"}, "bad": {"files": 3}, ` + abc, "x,y", "a bad", "bad.files is a single value"},
	} {
		configs, findings := run(c.init, SplitSets(c.sets)...)
		if names(configs) != c.want || findings.HasErrors() != (c.mistake != "") || !strings.Contains(findings.String(), c.mistake) {
			t.Errorf("%s -c %s: got %q and\n%v", c.init, c.sets, names(configs), findings)
		}
	}
}

func TestOrderWithinAConfig(t *testing.T) {
	c := config(t, `{
		"packages": {"rubygems": {"g": ""}, "python": {"p": []}, "zypper": {"z": []}, "dnf": {"d": []}, "yum": {"b": ["1", 2.10], "a": "3"}, "apt": {"a": []}, "rpm": {"r": "/r.rpm"}},
		"groups": {"b": {"gid": 45}, "a": {}}, "users": {"b": {"uid": "50", "groups": ["x", "y"], "homeDir": "/h"}, "a": {}},
		"sources": {"/b": "https://example.com/b", "/a": "/a.zip"}, "files": {"/b": {"content": "b"}, "/a": {"content": "a"}},
		"commands": {"a": {"command": ""}, "B": {"command": ""}, "2": {"command": ""}, "10": {"command": ""}},
		"services": {"sysvinit": {"z": {}, "a": {}}, "upstart": {"u": {}}, "systemd": {"m": {}}}}`)
	same(t, "order", []string{names(c.Packages), names(c.Groups), names(c.Users), names(c.Sources), names(c.Files), names(c.Commands), names(c.Services)},
		[]string{"rpm apt yum zypper python rubygems", "a b", "a b", "/a /b", "/a /b", "10 2 B a", "z a m"})
	yum := c.Packages[2].List
	same(t, "versions", [][]string{yum[0].Versions, yum[1].Versions, c.Packages[4].List[0].Versions, c.Packages[5].List[0].Versions}, [][]string{{"1", "2.10"}, {"3"}, nil, nil})
	user := c.Users[1]
	same(t, "accounts", []any{c.Groups[0].GID == nil, *c.Groups[1].GID, *user.UID, user.Groups, user.HomeDir}, []any{true, 45, 50, []string{"x", "y"}, "/h"})
}

func TestBooleans(t *testing.T) {
	for want, values := range map[bool][]string{
		true:  {`true`, `1`, `"true"`, `" TRUE "`, `"Yes"`, `"y"`, `"1"`},
		false: {`false`, `0`, `"on"`, `"no"`, `""`, `2`, `null`, `["true"]`},
	} {
		for _, value := range values {
			s := config(t, `{"services": {"systemd": {"s": {"enabled": `+value+`}}}}`).Services[0]
			same(t, value, []any{*s.Enabled, s.EnsureRunning == nil}, []any{want, true})
		}
	}
}

func TestFiles(t *testing.T) {
	for text, want := range map[string]File{
		`{"content": "a", "source": "ftp://x", "owner": "o", "group": "g"}`:    {Content: []byte("a"), Owner: "o", Group: "g"},
		`{"content": "", "source": "HTTPS://x/y", "authentication": "n"}`:      {Source: "HTTPS://x/y", Authentication: "n"},
		`{"content": {"b": "é", "a": [1, true]}, "context": {}}`:               {Content: []byte(`{"b": "\u00e9", "a": [1, true]}`)},
		`{"content": ["😀<\n\u007f", null, 1.50, 1e3, 1e16, 0.00001, {}, "1"]}`: {Content: []byte(`["\ud83d\ude00<\n\u007f", null, 1.5, 1000.0, 1e+16, 1e-05, {}, "1"]`)},
		`{"content": "aG\n k=ignored", "encoding": "base64", "context": {}}`:   {Content: []byte("hi")},
		`{"content": "aGk=", "encoding": "Base64"}`:                            {Content: []byte("aGk=")},
		`{"content": 7, "mode": 600}`:                                          {Content: []byte("7"), Mode: 0o600, HasMode: true},
		`{"content": "a", "mode": "104755"}`:                                   {Content: []byte("a"), Mode: 0o4755, HasMode: true},
		`{"content": "a", "mode": " 0o644 "}`:                                  {Content: []byte("a"), Mode: 0o644, HasMode: true},
		`{"content": "/target", "mode": "120644"}`:                             {Link: "/target", Mode: 0o644, HasMode: true},
	} {
		got := config(t, `{"files": {"/f": `+text+`}}`).Files[0]
		got.Entry = Entry{}
		same(t, text, got, want)
	}
	for _, f := range config(t, `{"files": {"/a": {"content": "{{x}}", "context": {"x": {"y": 1}}}, "/b": {"source": "http://x", "context": {"x": {"y": 1}}}}}`).Files {
		same(t, "context", string(JSON(f.Context, "    ")), "{\n    \"x\": {\n        \"y\": 1\n    }\n}")
	}
}

func TestCommands(t *testing.T) {
	commands := config(t, `{"commands": {
		"a": {"command": "x | y", "test": ["test", 1], "env": {"B": 1, "A": ""}, "cwd": "~", "ignoreErrors": "true", "runas": "u", "waitAfterCompletion": 0},
		"b": {"defaults": "print", "cwd": "/mine", "env": {}}}}`).Commands
	a, b := commands[0], commands[1]
	same(t, "a", []any{a.Run.Args(), a.Test.Args(), a.Env, a.Cwd, a.IgnoreErrors, a.RunAs},
		[]any{[]string{"/bin/sh", "-c", "x | y"}, []string{"test", "1"}, []string{"B=1", "A="}, "~", true, "u"})
	filled, findings := b.WithDefaults([]byte(`{"command": "x", "cwd": "/theirs"}`))
	same(t, "b", []any{len(findings), filled.Run.Script, filled.Cwd, filled.Env == nil, filled.IgnoreErrors}, []any{0, "x", "/mine", true, false})
	for _, output := range []string{`{}`, `[]`, `hello`} {
		if _, findings := b.WithDefaults([]byte(output)); !findings.HasErrors() {
			t.Errorf("%s is taken for a command", output)
		}
	}
}

func TestTriggers(t *testing.T) {
	var got []string
	for _, trigger := range config(t, `{"services": {"systemd": {"s": {"files": "/f", "sources": ["/s"], "commands": ["c"], "packages": {"yum": ["p"]}, "users": ["u"], "groups": ["g"]}}}}`).Services[0].Triggers {
		got = append(got, trigger.Section+":"+trigger.Manager+":"+trigger.Name)
	}
	same(t, "triggers", got, []string{"packages:yum:p", "groups::g", "users::u", "sources::/s", "files::/f", "commands::c"})
}

func TestAuthentication(t *testing.T) {
	m, findings := readJSON("", withInit(`{"config": {}}, "`+AuthenticationKey+`": {
		"keys": {"type": "S3", "accessKeyId": "id", "secretKey": "hidden", "roleName": "r", "buckets": "a,b"},
		"role": {"type": "s3", "accessKeyId": "id", "roleName": "r", "buckets": ["a", "b"]},
		"web": {"type": "BASIC", "username": "u", "password": "hidden", "uris": ["h:1", "https://u:hidden@h"]},
		"neither": {"type": "S3"}, "other": {"type": "oauth"}}`))
	for i := range m.Authentication {
		m.Authentication[i].Entry = Entry{}
	}
	same(t, "entries", m.Authentication, []Authentication{
		{Type: S3, AccessKeyID: "id", SecretKey: "hidden", Buckets: []string{"a,b"}},
		{Type: S3, RoleName: "r", Buckets: []string{"a", "b"}},
		{Type: Basic, Username: "u", Password: "hidden", URIs: []string{"h:1", "https://u:hidden@h"}},
	})
	if len(findings) != 4 || findings.HasErrors() || strings.Contains(findings.String(), "hidden") {
		t.Errorf("got\n%v", findings)
	}
}

// mistakes has a config, and the start of its one finding.
var mistakes = map[string]string{
	`"text"`:                                                           "error: config is a single value",
	`{"packages": {"yum": ["a"]}}`:                                     "error: config.packages.yum is a list",
	`{"groups": {"g": {"gid": "x"}}}`:                                  "error: config.groups.g.gid is not a whole",
	`{"sources": {"/a": {"url": "u"}}}`:                                "error: config.sources./a is a mapping",
	`{"sources": {"/a": "s3://b/k.zip", "/b": "/in/a://b"}}`:           "error: config.sources./a is neither a path nor",
	`{"files": {"a": {"content": "x"}}}`:                               "error: config.files.a is not an absolute",
	`{"files": {"/a": {"content": ""}}}`:                               "error: config.files./a has neither",
	`{"files": {"/a": {"mode": "120644"}}}`:                            "error: config.files./a has the mode of a symbolic",
	`{"files": {"/a": {"source": "s3://b/k"}}}`:                        "error: config.files./a.source is not an HTTP",
	`{"files": {"/a": {"content": "x", "mode": "u+x"}}}`:               "error: config.files./a.mode is not an octal",
	`{"files": {"/a": {"content": "aGk", "encoding": "base64"}}}`:      "error: config.files./a.content is not base64",
	`{"commands": {"a": "ls"}}`:                                        "error: config.commands.a is a single value",
	`{"commands": {"a": {"test": "false"}}}`:                           "error: config.commands.a has no command",
	`{"commands": {"a": {"command": []}}}`:                             "error: config.commands.a.command is neither",
	`{"commands": {"a": {"command": [], "test": "false"}}}`:            "warning: config.commands.a.command is neither",
	`{"command": {}}`:                                                  "warning: config.command is not a key",
	`{"packages": {"pip": 3}}`:                                         "warning: config.packages.pip is not a package manager",
	`{"packages": {"rpm": {"a": "1.2"}}}`:                              "warning: config.packages.rpm.a names no file",
	`{"services": {"nginx": {"enabled": true}}}`:                       "warning: config.services.nginx is not a service manager",
	`{"services": {"systemd": {"a": "running"}}}`:                      "warning: config.services.systemd.a is a single value",
	`{"services": {"systemd": {"a": {"packages": ["a"]}}}}`:            "warning: config.services.systemd.a.packages is a list",
	`{"files": {"/a": {"source": "http://x", "authentication": "n"}}}`: "warning: config.files./a.authentication names no entry",
	`{"files": {}, "files": []}`:                                       "warning: ",
}

func TestEachMistakeHasItsPathAndAHint(t *testing.T) {
	for text, want := range mistakes {
		_, findings := run("{\n\"config\": " + text + `}`)
		if len(findings) != 1 || !strings.Contains(findings.String(), want) || findings[0].Hint == "" || findings[0].Line != 2 {
			t.Errorf("%s: want %q, got\n%v", text, want, findings)
		}
	}
}

func TestEmptyAndUnknownValuesPassAnywhere(t *testing.T) {
	unknown := `"` + ref.Unknown + `"`
	for _, shape := range []string{`%s`, `{"packages": %s}`, `{"packages": {"yum": %s}}`, `{"packages": {"apt": {"a": %s}}}`, `{"groups": {"g": %s}}`, `{"users": {"u": {"groups": %s}}}`,
		`{"files": %s}`, `{"sources": %s}`, `{"commands": {"a": {"command": "x", "env": %s}}}`, `{"services": {"systemd": {"s": %s}}}`} {
		for _, value := range []string{`null`, `""`, `[]`, `{}`, `false`, unknown} {
			if c := config(t, fmt.Sprintf(shape, value)); len(c.Findings) > 0 {
				t.Errorf("%s in %s:\n%v", value, shape, c.Findings)
			}
		}
	}
}

func TestJSONAsItIsSaved(t *testing.T) {
	text := "\r\n" + string(withInit("{\r\n"+`"config": {"files": {"\/é": {"content": "x"}}}}`))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		if m, findings := readJSON("", []byte(saved)); len(findings) > 0 || names(m.Config("config").Files) != "/é" {
			t.Errorf("%q:\n%v", saved, findings)
		}
	}
}

func TestLimits(t *testing.T) {
	// Each set names the one below it so many times.
	tower := func(height, times int, bottom string) string {
		var sets strings.Builder
		for i := 1; i <= height; i++ {
			fmt.Fprintf(&sets, `, "s%d": [%s[]]`, i, strings.Repeat(fmt.Sprintf(`{"ConfigSet": "s%d"}, `, i-1), times))
		}
		return `{"a": {}, "configSets": {"s0": ` + bottom + sets.String() + `}}`
	}
	for what, init := range map[string]string{
		"doubling":         tower(200, 2, `"a"`),
		"doubling nothing": tower(200, 2, `[]`),
		"nesting":          `{"configSets": {"s200": ` + strings.Repeat("[", yamlx.MaxDepth) + strings.Repeat("]", yamlx.MaxDepth) + `}}`,
		"size":             `"` + strings.Repeat("x", MaxBytes) + `"`,
	} {
		if configs, findings := run(init, "s200"); configs != nil || !findings.HasErrors() || findings[0].Rule != "input-limit" {
			t.Errorf("%s: got %d configs and\n%v", what, len(configs), findings)
		}
	}
	for set, init := range map[string]string{"s0": tower(200, 2, `"a"`), "s2000": tower(2000, 1, `"a"`)} {
		if configs, findings := run(init, set); len(configs) != 1 || len(findings) > 0 {
			t.Errorf("%s is within the limits, and got\n%v", set, findings)
		}
	}
	var keys strings.Builder
	for i := range 10 * maxFindings {
		fmt.Fprintf(&keys, `"k%d": 1, `, i)
	}
	if _, findings := run(`{"config": {` + keys.String() + `"files": 1}}`); len(findings) != maxFindings+1 || !findings.HasErrors() {
		t.Errorf("got %d findings, and the error must be among them", len(findings))
	}
}

func TestSetsExpandInPlaceWhateverTheirWrittenOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var sets []string
		var want [][]string
		for i := range 6 {
			var items, flat []string
			for range random.IntN(4) {
				if other := random.IntN(6); other < i {
					items, flat = append(items, fmt.Sprintf(`[{"ConfigSet": "s%d"}]`, other)), append(flat, want[other]...)
				} else {
					name := string(rune('a' + other%3))
					items, flat = append(items, `"`+name+`"`), append(flat, name)
				}
			}
			sets, want = append(sets, fmt.Sprintf(`"s%d": [%s]`, i, strings.Join(items, ","))), append(want, flat)
		}
		random.Shuffle(len(sets), reflect.Swapper(sets))
		init := `{"a": {}, "b": {}, "c": {}, "configSets": {` + strings.Join(sets, ",") + `}}`
		if configs, findings := run(init, "s5", "s3"); len(findings) > 0 || names(configs) != strings.Join(slices.Concat(want[5], want[3]), " ") {
			t.Fatalf("%s: got %q and\n%v", init, names(configs), findings)
		}
	}
}

func TestAnyContentComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	alphabet := []rune("a \"\\/\n\r\t\x00\x7f{}é\u2028😀")
	for range 200 {
		text := make([]rune, 1+random.IntN(20))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		quoted, _ := json.Marshal(string(text))
		files := config(t, fmt.Sprintf(`{"files": {"/a": {"content": %s}, "/b": {"content": %q, "encoding": "base64"}, "/c": {"content": [%[1]s]}}}`,
			quoted, base64.StdEncoding.EncodeToString([]byte(string(text))))).Files
		var list []string
		if err := json.Unmarshal(files[2].Content, &list); err != nil || bytes.ContainsFunc(files[2].Content, func(c rune) bool { return c > '~' }) {
			t.Fatalf("%q: %v", files[2].Content, err)
		}
		same(t, "content", []string{string(files[0].Content), string(files[1].Content), list[0]}, slices.Repeat([]string{string(text)}, 3))
	}
}

func TestReadCall(t *testing.T) {
	for line, want := range map[string]Call{
		"/opt/aws/bin/cfn-init -v --stack s --resource r --region x": {Stack: "s", Resource: "r"},
		"liftoff cfn-init -vss -rr --conf=a,b --role -r":             {Stack: "s", Resource: "r", ConfigSets: []string{"a", "b"}},
		"cfn-init -c a -c b -":                                       {ConfigSets: []string{"b"}, File: "-"},
		"cfn-init -s s --re r":                                       {Stack: "s", File: "r", Open: true, BadFlag: "--re"},
		"cfn-init --root=/trial":                                     {Open: true},
		"cfn-init -s s -r":                                           {Stack: "s", Open: true},
		"cfn-init " + ref.Unknown:                                    {File: ref.Unknown, Open: true},
	} {
		got, runs := ReadCall(strings.Fields(line))
		same(t, line, []any{got, runs}, []any{want, true})
	}
	for _, line := range []string{"", "cfn-init --help", "cfn-init -vh", "cfn-signal -s s", "liftoff signal"} {
		if _, runs := ReadCall(strings.Fields(line)); runs {
			t.Errorf("%q is taken for a run", line)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range mistakes {
		f.Add(string(withInit(`{"config": ` + text + `}`)))
	}
	f.Add(string(withInit(`{"configSets": {"a": ["c", {"ConfigSet": "b"}], "b": {"ConfigSet": "a"}}, "c": {}}, "` + AuthenticationKey + `": {"a": {"type": "s3"}}`)))
	f.Fuzz(func(t *testing.T, text string) {
		ReadCall(append([]string{Helper}, strings.Split(text, " ")...))
		m, findings := readJSON("m", []byte(text))
		for _, set := range m.ConfigSets {
			configs, more := m.Expand([]string{set.Name})
			if findings = append(findings, more...); !more.HasErrors() && !ref.In(text) {
				checkRunnable(t, configs)
			}
		}
		for _, finding := range findings {
			if finding.Hint == "" || finding.Line < 1 {
				t.Errorf("unfit to show: %v", finding)
			}
		}
	})
}

func checkRunnable(t *testing.T, configs []*Config) {
	t.Helper()
	for _, c := range configs {
		if slices.ContainsFunc(c.Commands, func(c Command) bool { return c.Run == nil && c.Defaults == nil }) ||
			slices.ContainsFunc(c.Files, func(f File) bool { return f.Name[0] != '/' || f.Content == nil && f.Source+f.Link == "" }) {
			t.Errorf("%s has no error, and cannot be run", c.Path)
		}
	}
}

func readJSON(name string, data []byte) (*Metadata, diag.Findings) {
	root, findings := ParseJSON(name, data)
	metadata, more := Read(root)
	return metadata, append(findings, more...)
}
