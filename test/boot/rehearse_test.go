package boot

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// rehearsal is the command, in dir. It starts stand-ins of its own.
func rehearsal(t *testing.T, dir, args string) *exec.Cmd {
	t.Helper()
	guesttest.Image(t, container.Debian12)
	cmd := exec.CommandContext(guesttest.Context(t), "sh", "-c", `exec "$0" rehearse `+args, guesttest.Binary(t))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), fakeaws.Env("http://127.0.0.1:1")...)
	return cmd
}

func wantRehearsal(t *testing.T, cmd *exec.Cmd, status int, words ...string) {
	t.Helper()
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || strings.Contains(string(out), "\x1b") {
		t.Errorf("want plain text and status %d, got %d:\n%s", status, cmd.ProcessState.ExitCode(), out)
	}
	for _, word := range words {
		if !strings.Contains(string(out), word) {
			t.Errorf("the output lacks %q:\n%s", word, out)
		}
	}
}

func TestExamplesRehearseAsTheirReadmeSays(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(repo + "/examples/README.md")
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` \\| (SUCCESS|FAILURE|Refused)(?:[^`|]*`([^`]+)`)?").FindAllStringSubmatch(string(readme), -1)
	specs, _ := filepath.Glob(repo + "/examples/*/liftoff.yaml")
	if err != nil || len(specs) == 0 {
		t.Fatal(specs, err)
	}
	for _, spec := range specs {
		if folder := filepath.Base(filepath.Dir(spec)); !strings.Contains(fmt.Sprint(rows), "`"+folder+"/") {
			t.Errorf("the README does not say how %s rehearses", folder)
		}
	}
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			t.Parallel()
			wantRehearsal(t, rehearsal(t, repo+"/examples", row[1]), map[string]int{"SUCCESS": 0, "FAILURE": 1, "Refused": 2}[row[2]], row[3])
		})
	}
}

var rehearsedFiles = map[string]string{
	"steps.yaml": `version: 1
secrets: {TOKEN: {secretsmanager: prod/db, key: password, version: AWSPREVIOUS}}
steps:
- {name: quick, run: 'echo ran >>/srv/ran; test "$TOKEN" = hunter22', secrets: [TOKEN], retries: 1}
- {name: once, run: 'true'}
signal: {stack: {ref: Stack}, resource: WebGroup}
report: {s3: "s3://reports/web", log_group: /boot/web}
`,
	"hook.yaml":    "version: 1\nsteps: [{name: a, run: 'false'}]\nsignal: {lifecycle_hook: launching}\n",
	"errexit.sh":   "#!/bin/bash -e\nls /opt/absent\n/opt/aws/bin/cfn-signal -e $? --stack shop --resource Server --region eu-west-1\n",
	"lies.sh":      "#!/bin/bash\ncfn-signal -e 0 --stack shop --resource Server\nexit 4\n",
	"honest.sh":    "#!/bin/bash\n/opt/aws/bin/cfn-init -v\ncfn-signal -e $? --stack shop --resource Server\n",
	"serves.sh":    "#!/bin/bash\ncfn-signal -e 0 --stack shop --resource Server\nsleep 600\n",
	"empty":        "",
	"windows.txt":  "<powershell>\r\ndir\r\n</powershell>\r\n",
	"hangs.sh":     "#!/bin/sh\nsleep 600\n",
	"touch.sh":     "#!/bin/sh\necho touched >/srv/touched\ntruncate -s 1G /srv/swap\nln -s /nowhere /srv/link\n",
	"commands.cfg": "#cloud-config\nruncmd: ['false', 'true']\n",
	"stack.yaml": `Parameters: {Word: {Type: String, Default: hello}}
Resources:
  Bucket: {Type: AWS::S3::Bucket}
  Good:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {Count: 1}}
    Properties:
      UserData:
        Fn::Base64: !Sub |
          #!/bin/sh
          test ${Word} = hello -a -n ${Bucket}
          cfn-signal -e $? --stack ${AWS::StackName} --resource Good --region ${AWS::Region}
  Misnamed:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {Count: 1}}
    Properties:
      UserData:
        Fn::Base64: !Sub |
          #!/bin/sh
          cfn-signal --stack ${AWS::StackName} --resource Other &
`,
}

func rehearsalFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range rehearsedFiles {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRehearse(t *testing.T) {
	t.Parallel()
	// Where cloud-init is not the subject, a boot without it is quicker.
	const steps = "steps.yaml --standalone --secret TOKEN=hunter22 "
	for _, c := range []struct {
		args   string
		status int
		words  []string
	}{
		{`steps.yaml --standalone --secret prod/db='{"password":"hunter22"}' --throttle 2`, 0, []string{"step quick", "throttled: 2", "CREATE_COMPLETE"}},
		{steps + "--fail-step once", 1, []string{"step once exited with status 1", "makes this step fail", "ROLLBACK_COMPLETE"}},
		{steps + "--reboot-during quick", 0, []string{"boot 2", "done, attempt 2"}},
		{steps + "--cut-power-during once", 1, []string{"power cut during step once", "boot 2", "step once was interrupted"}},
		{steps + "--stack-complete", 0, []string{"not waiting"}},
		{"hook.yaml --standalone", 1, []string{"launching", "delivered"}},
		{"errexit.sh", 1, []string{"[no-signal]", "would wait until its timeout", "status 2", "/opt/absent"}},
		{"lies.sh --standalone", 0, []string{"Server", "signalled SUCCESS, but the boot is broken"}},
		{"honest.sh --standalone --secret prod/db=unread", 1, []string{"Received FAILURE signal", "only a template has metadata"}},
		{"serves.sh --standalone", 0, []string{"CREATE_COMPLETE", "had not finished"}},
		{"hangs.sh --standalone --timeout 3s", 1, []string{"deadline of 3s"}},
		{"touch.sh commands.cfg --resource Web --image debian:13", 1, []string{"with cloud-init", "runcmd entry 1 of commands.cfg", "[Web]"}},
		{"touch.sh --standalone --image al2023-like", 0, []string{"Booting al2023-like", "al2023-like is not Amazon Linux"}},
		{"stack.yaml --standalone --resource Good", 0, []string{"took the place of Bucket;"}},
		{"stack.yaml --standalone --resource Good --set Word=bye", 1, []string{"Received FAILURE signal"}},
		{"stack.yaml --standalone --resource Misnamed", 1, []string{"[no-signal]", "Other"}},

		{"stack.yaml", 2, []string{"one of Good, Misnamed"}},
		{"stack.yaml --resource Good --set Wort=a", 2, []string{`did you mean "Word"`}},
		{"empty", 2, []string{"is empty"}},
		{"windows.txt", 2, []string{"for Windows"}},
		{"touch.sh --keep empty", 2, []string{"not a directory"}},
		{"touch.sh --keep new/..", 2, []string{"not empty"}},
		{"steps.yaml", 2, []string{"--secret TOKEN=VALUE"}},
		{steps + "--fail-step onec", 2, []string{`did you mean "once"`}},
		{"touch.sh --image debian:11", 1, []string{"debian:12, debian:13, al2023-like, eks-like"}},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			guesttest.Image(t, container.Debian13)
			wantRehearsal(t, rehearsal(t, rehearsalFolder(t), c.args), c.status, c.words...)
		})
	}
}

func TestRehearseWithJSONShellAndKeep(t *testing.T) {
	guesttest.Quick(t)
	t.Parallel()
	dir := rehearsalFolder(t)
	// Windows PowerShell saves a command's output as UTF-16.
	saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(base64.StdEncoding.EncodeToString([]byte(rehearsedFiles["touch.sh"])) + "\r\n")
	if err := os.WriteFile(filepath.Join(dir, "saved.txt"), []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := rehearsal(t, dir, "saved.txt --standalone --json --shell --keep new/kept")
	cmd.Env = append(cmd.Env, "SUDO_UID=4321", "SUDO_GID=4321")
	cmd.Stdin = strings.NewReader("cp /srv/touched /srv/by-shell")
	out, err := cmd.Output()
	var result struct {
		Verdict, Cause string
		StackStatus    string `json:"stack_status"`
	}
	if err != nil || json.Unmarshal(out, &result) != nil || result.Verdict != "SUCCESS" || result.StackStatus != "CREATE_COMPLETE" {
		t.Errorf("%v: %s", err, out)
	}
	if kept, err := os.ReadFile(filepath.Join(dir, "new/kept/files/srv/by-shell")); string(kept) != "touched\n" {
		t.Errorf("kept %q, %v", kept, err)
	}
	if left, err := os.ReadFile(filepath.Join(dir, "new/kept/too-large.txt")); string(left) != "/srv/swap\n" {
		t.Errorf("left out %q, %v", left, err)
	}
	if roots, err := exec.CommandContext(t.Context(), "find", dir+"/new", "!", "-uid", "4321").CombinedOutput(); err != nil || len(roots) > 0 {
		t.Errorf("these are not the caller's: %s %v", roots, err)
	}
}

func TestInterruptedRehearsalLeavesNoProcess(t *testing.T) {
	t.Parallel()
	cmd := rehearsal(t, rehearsalFolder(t), "hangs.sh --standalone --online")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", err)
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "config") {
			break
		}
	}
	var children []string
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", cmd.Process.Pid))
	for _, list := range lists {
		pids, _ := os.ReadFile(list)
		children = append(children, strings.Fields(string(pids))...)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil || len(children) != 3 {
		t.Fatalf("want a keeper, an uplink and a container, got %v: %v", children, err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v", err)
	}
	for _, pid := range children {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("process %s is left", pid)
		}
	}
}
