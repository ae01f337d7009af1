package mime_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/mime"
)

const (
	script     = "#!/bin/sh\necho ok\n"
	scriptType = "Content-Type: text/x-shellscript\n"
	configType = "Content-Type: text/cloud-config\n"
	inBase64   = "Content-Transfer-Encoding: base64\n"
)

func archive(parts ...string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\n" + strings.Join(parts, "\n--B\n") + "\n--B--\n"
}

func named(name, body string) string {
	return scriptType + "Content-Disposition: attachment; filename=" + name + "\n\n" + body
}

func b64(text string) string     { return base64.StdEncoding.EncodeToString([]byte(text)) }
func gzipped(text string) string { return string(mime.Gzip([]byte(text))) }

// readCases gives, for each input, its parts (a dropped one in brackets) and its problems.
var readCases = map[string]struct{ input, parts, problems string }{
	"empty":              {"", "", ""},
	"script":             {script, "part-001", ""},
	"gzip":               {gzipped(script), "part-001", ""},
	"crlf archive":       {strings.ReplaceAll(archive(named("a", script)), "\n", "\r\n"), "a", ""},
	"korean alone":       {"#!/bin/sh\necho 한글\n", "part-001", ""},
	"mail in a script":   {"#!/bin/sh\necho MIME-Version: 한글\n", "part-001", "error non-ascii-part:2"},
	"bom":                {"\ufeff" + script, "[part-001]", "error byte-order-mark:1"},
	"bom in a part":      {archive("\n\ufeff" + script), "[part-001]", "error byte-order-mark:6"},
	"bom in base64 yaml": {archive(configType + inBase64 + "\n" + b64("\ufeffa: b")), "part-001", ""},
	"double gzip":        {gzipped(gzipped(script)), "[part-001]", "error double-gzip:1"},
	"truncated gzip":     {gzipped(script)[:20], "", "error corrupt-gzip:1"},
	"base64":             {b64(script), "part-001", "warning base64-user-data:1"},
	"blank line on top":  {"\n" + archive(named("a", script)), "[a]", "error text-before-headers:1"},
	"indented":           {"  " + strings.ReplaceAll(archive(named("a", script)), "\n", "\n  "), "[a]", "error indented-archive:1"},
	"no mime version":    {strings.TrimPrefix(archive(named("a", script)), "MIME-Version: 1.0\n"), "[a]", "error no-mime-version:1"},
	"unused boundary":    {strings.Replace(archive(named("a", script)), "=B", "=C", 1), "", "error unused-boundary:2"},
	"unclosed":           {strings.TrimSuffix(archive(named("a", script)), "--B--\n"), "a", "note unclosed-archive:9"},
	"closed early":       {archive(named("a", script)) + named("b", script), "a", "error text-outside-parts:12"},
	"appended command":   {archive(named("a", script)) + "\necho A=b >> /etc/c\n", "a", "error text-outside-parts:13"},
	"appended words":     {archive(named("a", script)) + "systemctl start a\n", "a", "warning text-outside-parts:12"},
	"appended remarks":   {archive(named("a", script)) + "# end\n--B--\nEOF\nThis is the epilogue.\n\"\nexit 0\n", "a", ""},
	"marker below ---":   {"---\n# Web\n\n#cloud-config\na: b", "[part-001]", "error no-marker:1"},
	"marker beside ---":  {archive("\n--- #cloud-config\na: b"), "[part-001]", "error no-marker:6"},
	"eaten key":          {archive(configType + "runcmd:\n - a\n"), "part-001", "error body-in-headers:6"},
	"nested":             {archive("\n"+script, "Content-Type: multipart/mixed; boundary=C\n\n--C\n\n#!/bin/b\n--C--", "\n#!/bin/c"), "part-001 part-002 part-003", ""},
	"archive as text":    {archive("\nContent-Type: multipart/mixed; boundary=C\n\n--C\n"+named("a", script)+"--C--", "\n"+script), "[a] part-002", "error archive-in-part:6"},
	"gzip part":          {archive("Content-Type: application/x-gzip\n" + inBase64 + "\n" + b64(gzipped(script))), "part-001", ""},
	"corrupt gzip part":  {archive("\n"+script, "Content-Type: application/gzip\n\nxx"), "[part-001] [part-002]", "error corrupt-gzip:12"},
	"quoted-printable":   {archive(scriptType + "Content-Transfer-Encoding: Quoted-Printable\n\n#!/bin/sh\na=3D=c3=a9 \nb=\nc=x"), "part-001", ""},
	"latin-1":            {archive(scriptType + inBase64 + "\n" + b64("#!/bin/sh\n\xe9")), "[part-001]", "error not-utf8:8"},
	"raw latin-1":        {archive("\n"+script, "Content-Type: a/b\n\n\xe9"), "[part-001] [part-002]", "error not-utf8:12, note foreign-part:10"},
	"no marker":          {"# cloud-config\na: b", "[part-001]", "error no-marker:1"},
	"misspelt type":      {archive("Content-Type: text/x-shell-script\n\necho"), "[part-001]", "error misspelt-content-type:5"},
	"foreign":            {archive("Content-Type: application/node.eks.aws\n\na: é", "\n"+script), "[part-001] part-002", "note foreign-part:5"},
	"marker wins":        {archive(scriptType + "\n#cloud-config\na: b"), "part-001", "note marker-overrides-type:7"},
	"accent":             {archive(named("a", "#!/bin/sh\n# café")), "[a]", "error non-ascii-part:9"},
	"korean comment":     {archive(named("a", "#!/bin/sh\necho 'a' # 한글")), "a", "note non-ascii-comment:9"},
	"korean heredoc":     {archive(named("a", "#!/bin/sh\ncat <<E\n# 한글\nE\n")), "a", "error non-ascii-part:10"},
	"korean quoted yaml": {archive(configType + "\na: \"한글\""), "part-001", "note non-ascii-comment:7"},
	"korean plain yaml":  {archive(configType + "\na: 한글"), "part-001", "error non-ascii-part:7"},
	"no shebang":         {archive(named("a", "echo")), "a", "error no-shebang:8"},
	"bare cr":            {"#!/bin/sh\recho\r", "part-001", "error carriage-return:1"},
	"late shebang":       {"\n" + script, "part-001", "error text-before-shebang:1"},
	"boothook":           {"#cloud-boothook\n\n" + script, "part-001", ""},
	"loud boothook":      {"#CLOUD-BOOTHOOK\n" + script, "part-001", "error text-before-shebang:1"},
	"jinja as config":    {archive(configType + "\n## template: jinja\n#cloud-config\na: '{{ b }}'"), "part-001", "error unrendered-jinja:7"},
	"late jinja header":  {"\n## template: jinja\n" + script, "[part-001]", "error unrendered-jinja:1"},
	"jinja, no header":   {archive("Content-Type: text/jinja2\n\n" + script), "[part-001]", "error unrendered-jinja:7"},
	"cleaned name":       {archive(named(`"a b/c+d;(1).sh"`, script)), "ab_cd(1).sh", ""},
	"extended name":      {archive(scriptType + "Content-Disposition: attachment; filename*=utf-8''%C3%A9a.sh\n\n" + script), "a.sh", ""},
	"unusable name":      {archive(named(`"++"`, script)), "[]", "error unusable-file-name:8"},
	"same name":          {archive(named("a", script), named("a+", "#!/bin/b")), "[a] a", "error duplicate-file-name:8"},
	"launch index":       {"#cloud-config\nlaunch-index: 0", "part-001", "warning launch-index:1"},
	"yaml archive":       {"#cloud-config-archive\n- \"#!/bin/sh\\necho é\"\n- a: b\n- 'a: b'\n- {filename: x, content: '#!/bin/x'}", "part-001 part-002 x", "error invalid-archive:3"},
}

func TestRead(t *testing.T) {
	for name, c := range readCases {
		t.Run(name, func(t *testing.T) {
			document, err := mime.Read([]byte(c.input))
			if err != nil {
				t.Fatal(err)
			}
			var parts, problems []string
			for _, part := range document.Parts {
				if part.Dropped {
					part.Name = "[" + part.Name + "]"
				}
				parts = append(parts, part.Name)
			}
			for _, p := range document.Problems {
				problems = append(problems, fmt.Sprintf("%s %s:%d", p.Severity, p.Rule, p.Line))
			}
			if got := strings.Join(parts, " "); got != c.parts {
				t.Errorf("parts %q, want %q", got, c.parts)
			}
			if got := strings.Join(problems, ", "); got != c.problems {
				t.Errorf("problems %q, want %q", got, c.problems)
			}
		})
	}
}

func TestReadRefusesPastItsLimits(t *testing.T) {
	var nested strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&nested, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%d\n\n--%[1]d\n", i)
	}
	for want, input := range map[string]string{
		"larger than": strings.Repeat("x", mime.MaxInput+1),
		"expands":     gzipped(strings.Repeat("x", mime.MaxInput+1)),
		"nested":      nested.String(),
		"parts":       archive(strings.Repeat("\nx\n--B\n", 2*mime.MaxParts)),
	} {
		if _, err := mime.Read([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range readCases {
		f.Add([]byte(c.input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, _ := mime.Read(data)
		for _, p := range document.Problems {
			if p.Part < -1 || p.Part >= len(document.Parts) || p.Line < 1 {
				t.Fatalf("%+v points nowhere", p)
			}
		}
		for _, part := range document.Parts {
			if part.Name != mime.CleanName(part.Name) {
				t.Fatalf("unclean name %q", part.Name)
			}
		}
	})
}

func ExampleRead() {
	document, _ := mime.Read([]byte("\ufeff#cloud-config\npackages: [nginx]\n"))
	fmt.Println(document.Parts[0].Type, "dropped:", document.Parts[0].Dropped)
	fmt.Println(document.Problems[0].Message)
	// Output:
	// text/cloud-config dropped: true
	// the text starts with a byte order mark, so cloud-init cannot use it
}
