package rehearse

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/mime"
)

// realIMDS is only ever compared as text.
const realIMDS = "169.254.169.254"

func TestTheMetadataAddressIsRewritten(t *testing.T) {
	for text, want := range map[string]string{
		"curl http://@/latest/x http://@:80/y":     "curl http://127.0.0.1:8172/latest/x http://127.0.0.1:8172/y",
		"curl @/2021-01-03/x":                      "curl 127.0.0.1:8172/2021-01-03/x",
		"ip=@\r\n":                                 "ip=127.0.0.1:8172\r\n",
		"curl -g 'http://[FD00:ec2::254]/latest'":  "curl -g 'http://127.0.0.1:8172/latest'",
		"NO_PROXY=a,@,fd00:ec2::254 curl http://@": "NO_PROXY=a,127.0.0.1,127.0.0.1 curl http://127.0.0.1:8172",
		"iptables -A OUTPUT -d @ -j DROP":          "iptables -A OUTPUT -d 127.0.0.254 -j DROP",
		"curl --noproxy @ @/latest/x":              "curl --noproxy 127.0.0.1 127.0.0.1:8172/latest/x",
		"curl @/latest/x >route.txt":               "curl 127.0.0.1:8172/latest/x >route.txt",
		"# caf\xe9\ncurl http://@/":                "# caf\xe9\ncurl http://127.0.0.1:8172/",
		"a.tar\x00\x00http://@/":                   "a.tar\x00\x00http://" + realIMDS + "/",
		"deny @/32;":                               "deny 127.0.0.254/32;",
		"server 169.254.169.123":                   "server 169.254.169.123",
	} {
		if got := new(imdsRedirect).redirect(strings.ReplaceAll(text, "@", realIMDS)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzRedirect(f *testing.F) {
	f.Add("curl http://" + realIMDS + ":80/32 [fd00:ec2::254]\nno_proxy=" + realIMDS)
	f.Fuzz(func(t *testing.T, text string) {
		got := new(imdsRedirect).redirect(text)
		if named := namesIMDS([]byte(text)); named == (got == text) || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q becomes %q", text, got)
		}
	})
}

func TestEveryFormOfUserDataLosesTheMetadataAddress(t *testing.T) {
	const script = "#!/bin/sh\necho http://" + realIMDS + "/latest\n"
	boothook, err := plan.Plan{Version: 1, Steps: []plan.Step{{Name: "a", Run: script}}, Sources: map[string]string{plan.SourceKey([]byte(script)): "mine.sh"}}.Boothook()
	if err != nil {
		t.Fatal(err)
	}
	built, err := mime.Write([]mime.Part{{Type: mime.TypeScript, Name: "a", Body: []byte(script)}, {Type: mime.TypeBoothook, Name: "b", Body: boothook}})
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Replace(script, realIMDS, imdsStandIn, 1)
	for name, userData := range map[string][]byte{"plain": []byte(script), "gzip": mime.Gzip([]byte(script)), "built": built} {
		r, err := New(Config{UserData: userData})
		if err != nil {
			t.Fatal(name, err)
		}
		served := r.instance.UserData()
		document, _ := mime.Read(served)
		if got := string(document.Parts[0].Body); got != want || name == "plain" && string(served) != want {
			t.Errorf("%s: got %q", name, served)
		}
		if name == "built" {
			carried, _ := plan.FromBoothook(document.Parts[1].Body)
			if carried.Steps[0].Run != want || carried.Sources[plan.SourceKey([]byte(want))] != "mine.sh" {
				t.Errorf("the plan is %+v", carried)
			}
		}
	}
}

func fromMetadata(t *testing.T, metadata string) ([]byte, *Template, error) {
	t.Helper()
	template, findings := cfntemplate.Parse("t", []byte(`Parameters: {Open: {Type: String}}
Conditions: {Maybe: !Equals [!Ref Open, a]}
Resources: {Web: {Type: AWS::EC2::Instance, Properties: {UserData: !Base64 "#!/bin/sh\ncfn-init -r Web"}, Metadata: `+metadata+`}}`))
	if template == nil {
		t.Fatal(findings)
	}
	return FromTemplate(template, "", nil)
}

func TestMetadataIsServedEvaluatedRewrittenAndWithStepsSkipped(t *testing.T) {
	encoded := func(host string) string { return base64.StdEncoding.EncodeToString([]byte("http://" + host)) }
	userData, template, err := fromMetadata(t, `{AWS::CloudFormation::Init: {config: {
  files: {/a: {content: `+encoded(realIMDS)+`, encoding: base64}},
  commands: {one: {command: !Sub "echo ${AWS::Region} http://`+realIMDS+`/"}, two: {test: "true", command: x, cwd: /absent, defaults: "false"}}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	want := `{"AWS::CloudFormation::Init":{"config":{"files":{"/a":{"content":"` + encoded(imdsStandIn) + `","encoding":"base64"}},` +
		`"commands":{"one":{"command":"echo us-east-1 http://127.0.0.1:8172/"},"two":{"command":"x","test":"` + skippingTest + `"}}}}}`
	for _, name := range []string{"two", "config/two"} {
		r, err := New(Config{UserData: userData, Template: template, SkipSteps: []string{name}})
		if err != nil {
			t.Fatal(err)
		}
		if got := string(r.adaptMetadata(template.Resources[0].Metadata).JSON()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if _, err := New(Config{UserData: userData, Template: template, SkipSteps: []string{"config/tow"}}); err == nil || !strings.Contains(err.Error(), `did you mean "config/two"`) {
		t.Errorf("got %v", err)
	}
}

func TestMetadataThatCannotBeEvaluatedIsRefused(t *testing.T) {
	for metadata, want := range map[string]string{
		`{a: !If [Maybe, x, y]}`:       "the metadata of Web depends on a condition (Maybe)",
		`{a: !Ref Nothing}`:            `has no "Nothing"`,
		`{"Fn::Transform": {Name: M}}`: "Fn::Transform cannot be evaluated",
	} {
		if _, _, err := fromMetadata(t, metadata); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", metadata, err)
		}
	}
}

func TestATokenIsNeededOnlyWhereTheInstanceWouldInsist(t *testing.T) {
	for needsToken, want := range map[bool]int{false: http.StatusOK, true: http.StatusUnauthorized} {
		r, err := New(Config{UserData: []byte("#!/bin/sh\n")})
		if err != nil {
			t.Fatal(err)
		}
		r.imds.needsToken = needsToken
		answer := httptest.NewRecorder()
		r.serveIMDS(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/latest/meta-data/instance-id", nil))
		if notes := r.imds.remarks(); answer.Code != want || len(notes) != 1 || !strings.Contains(notes[0], "no token") {
			t.Errorf("got %d and %q, want %d", answer.Code, notes, want)
		}
	}
}

func TestStubsAreChecked(t *testing.T) {
	for command, good := range map[string]bool{
		"yum": true, "/opt/my app/ctl": true, "httpd.service": true,
		"": false, "/": false, "..": false, "bin/x": false, "/a/../b": false, "yum install": false, "/bin/sh": false, "a%b.service": false,
	} {
		if err := checkStub(command); (err == nil) != good {
			t.Errorf("%q: got %v", command, err)
		}
	}
}

func TestCallsAreReadWholeAndMasked(t *testing.T) {
	record := strings.ReplaceAll("a|0|a|3||x\ny|-p=hunter22|a|2|cut|", "|", "\x00")
	want := []Stub{{"a", [][]string{{}, {"", "x\ny", "-p=***"}}}, {"b", [][]string{}}}
	if got := readCalls([]string{"a", "b"}, record, []string{"hunter22"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestATemplatesSecretsAreMaskedInCalls(t *testing.T) {
	template, _ := cfntemplate.Parse("t", []byte(`Parameters: {Key: {Type: String, NoEcho: true}, Name: {Type: String}}
Resources: {Web: {Type: AWS::EC2::Instance, Properties: {UserData: !Base64 "#!/bin/sh"},
  Metadata: {AWS::CloudFormation::Init: {config: {commands: {a: {command: x, env: {DB_PASSWORD: swordfish}}}}}}}}`))
	_, stack, err := FromTemplate(template, "", map[string]string{"Key": "hunter22", "Name": "shopfront"})
	if err != nil {
		t.Fatal(err)
	}
	r := Rehearsal{config: Config{Template: stack}}
	got := readCalls([]string{"a"}, "a\x001\x00hunter22 swordfish shopfront\x00", r.secretValues())
	if want := [][]string{{"*** *** shopfront"}}; !reflect.DeepEqual(got[0].Calls, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzReadCalls(f *testing.F) {
	f.Add("a\x001\x00b\x00a\x00-1\x00")
	f.Fuzz(func(t *testing.T, record string) {
		if stubs := readCalls([]string{"a"}, record, nil); len(stubs) != 1 || 2*len(stubs[0].Calls) > strings.Count(record, "\x00") {
			t.Errorf("got %q", stubs)
		}
	})
}

func TestOnlyTheStandInsOwnLackIsBlamedOnIt(t *testing.T) {
	has := func(program string) bool { return program == "dpkg" }
	plain, stubbed := guestFacts{builtIn: true, has: has}, guestFacts{builtIn: true, has: has, stubs: []string{"yum"}}
	const noUnit = "Failed to start httpd.service: Unit httpd.service not found."
	for _, c := range []struct {
		guest      guestFacts
		line, flag string
	}{
		{plain, "part-001: line 2: yum: command not found", "--stub yum"},
		{plain, "/bin/sh: 1: aws: not found", "--stub aws"},
		{plain, "line 3: /usr/bin/dnf: No such file or directory", "--stub /usr/bin/dnf"},
		{plain, `exec: "rpm": executable file not found in $PATH`, "--stub rpm"},
		{plain, "curl: (6) Could not resolve host: example.com", "--online"},
		{stubbed, noUnit, "--stub httpd.service"},
		{stubbed, "could not enable the service httpd: systemctl exited with status 1", "--stub httpd.service"},
		{guestFacts{missedObject: "s3://b/k"}, "could not be downloaded (NoSuchKey: …)", "--s3 s3://b/k=FILE"},
		{stubbed, "line 4: nginx: command not found", "--stub nginx"},
		{plain, "chown: invalid user: ‘ec2-user:ec2-user’", "--image al2023-like"},
		{plain, "usermod: user 'ec2-user' does not exist", "--image al2023-like"},
		{plain, `has no owner: there is no user "ec2-user"`, "--image al2023-like"},
		{plain, "line 2: /home/ec2-user/.bashrc: No such file or directory", "--image al2023-like"},

		{guestFacts{builtIn: true, has: has, hasEC2User: true}, "cat: /home/ec2-user/x: No such file or directory", ""},
		{stubbed, "line 2: /opt/aws/bin/cfn-int: No such file or directory", ""},
		{plain, "line 2: yun: command not found", ""},
		{plain, "line 2: /opt/aws/bin/cfn-int: No such file or directory", ""},
		{plain, "dpkg: not found", ""},
		{plain, noUnit, ""},
		{stubbed, "cat: /etc/app.conf: No such file or directory", ""},
		{guestFacts{has: has}, "line 2: yum: command not found", ""},
		{guestFacts{online: true}, "curl: (6) Could not resolve host: example.com", ""},
	} {
		result := Result{Report: report.Report{Summary: "it failed", Cause: "it failed; last output: x", LogTail: []string{c.line, "+ exit 1"}}}
		c.guest.blame(&result)
		if (result.Lack != nil) != (c.flag != "") || c.flag != "" && !strings.HasSuffix(result.Cause, c.flag+" gets past that; last output: x") {
			t.Errorf("%q: want %q, got %q", c.line, c.flag, result.Cause)
		}
	}

	long := Result{Report: report.Report{LogTail: []string{"wget: not found", "a", "b", "c"}}}
	if plain.blame(&long); long.Lack != nil || len(long.Notes) != 1 {
		t.Errorf("a lack that the script outlived gives %+v", long)
	}
}

func TestAnUpdateNamesTheStandInWordsThatItAdds(t *testing.T) {
	r := Rehearsal{config: Config{Template: &Template{Unknown: []string{"Old"}}, Update: &Template{Unknown: []string{"Old", "New"}}}}
	if notes := r.updateRemarks(); len(notes) != 1 || !strings.Contains(notes[0], "the place of New;") {
		t.Errorf("got %q", notes)
	}
}
