package windows_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/lint/windows"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

func powershell(text string) string { return "<powershell>\n" + text + "\n</powershell>\n" }
func batch(text string) string      { return "<script>\n" + text + "\n</script>\n" }

func check(input string) string {
	_, findings := windows.Check([]byte(input), yamlx.InFile("f"))
	var said []string
	for _, f := range findings {
		said = append(said, fmt.Sprintf("%s %s:%d", f.Severity, f.Rule, f.Line))
	}
	return strings.Join(said, ", ")
}

var wrongStatuses = []string{
	batch("cfn-signal.exe -e $? --stack s"),
	batch(`call "C:\Program Files\Amazon\cfn-bootstrap\CFN-SIGNAL.EXE" ^` + "\n" + `-e "$LASTEXITCODE"`),
	powershell("a; cfn-signal --exit $?"),
	powershell("cfn-signal.exe --success $?"),
	powershell("try { a } finally { cfn-signal.exe -e %ERRORLEVEL% }"),
}

func TestStatusOfAnotherShell(t *testing.T) {
	for _, input := range wrongStatuses {
		if got := check(input); got != "error signal-wrong-status:2" {
			t.Errorf("%q: got %q", input, got)
		}
	}
}

func TestCorrectSignalsAreSilent(t *testing.T) {
	for _, input := range []string{
		batch("cfn-signal.exe -e %ERRORLEVEL%"),
		batch("rem cfn-signal.exe -e $?\n:: cfn-signal.exe -e $?\necho cfn-signal.exe -e $?"),
		batch(`powershell -Command "a; cfn-signal.exe -e $LASTEXITCODE"`),
		powershell("cfn-signal.exe -e $lastexitcode; echo -e $?"),
		powershell("cfn-signal.exe -e ([int](-not $?)) # not -e $?"),
		powershell("cfn-signal.exe --success $?.ToString().ToLower()"),
		powershell("cmd /c 'a & cfn-signal.exe -e %ERRORLEVEL%'"),
		powershell("cfn-signal.exe --% -e %ERRORLEVEL%"),
		powershell(`Set-Content a.cmd "cfn-signal.exe -e %ERRORLEVEL%"`),
		powershell(`$line = "a & cfn-signal.exe -e %ERRORLEVEL%"`),
		powershell("Set-Content a.cmd @'\ncfn-signal.exe -e %ERRORLEVEL%\n'@"),
		powershell("<#\ncfn-signal.exe -e $?\n#>\n# cfn-signal.exe -e $?"),
	} {
		if got := check(input); got != "" {
			t.Errorf("%q: got %q", input, got)
		}
	}
}

func TestPackingAndPasswords(t *testing.T) {
	full := batch(strings.Repeat("a", mime.MaxSize-len(batch(""))))
	for input, want := range map[string]string{
		full:       "",
		full + " ": "error too-large:1",
		base64.StdEncoding.EncodeToString([]byte(full)): "warning base64-user-data:1",
		string(mime.Gzip([]byte(full))):                 "warning refused-by-target:1",
		"version: 1.1\ntasks:\n- task: setAdminAccount\n  inputs:\n    password: {type: static, data: Tr0ub4dor}": "warning plain-password:5",
	} {
		if got := check(input); got != want {
			t.Errorf("%.60q: got %q, want %q", input, got, want)
		}
	}
}

func TestCommands(t *testing.T) {
	for input, line := range map[string]int{
		powershell("# cfn-signal --resource Old\ncfn-signal.exe -r 'all is well' `\n --stack s --resource \"Web\" | Out-Null"):            3,
		powershell("Start-Process cfn-signal.exe -Wait -ArgumentList '--stack s --resource Web'"):                                         2,
		"version: 1.1\ntasks:\n- task: executeProgram\n  inputs:\n  - path: cfn-signal.exe\n    arguments: [--stack, s, --resource, Web]": 5,
	} {
		if got := windows.Commands([]byte(input)); len(got) != 1 || got[0].Line != line || got[0].Stack != "s" || got[0].Resource != "Web" || got[0].Handle != "" {
			t.Errorf("%q: got %+v", input, got)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, input := range wrongStatuses {
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		windows.Check(data, yamlx.InFile("f"))
		for _, command := range windows.Commands(data) {
			if command.Line < 1 {
				t.Fatalf("%+v points nowhere", command)
			}
		}
	})
}
