package ccsubset

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

func read(userData string, files map[string]string) (Work, diag.Findings) {
	return ReadUserData([]byte(userData), yamlx.InFile("f"), Instance{LaunchIndex: "0", Fetch: func(url string) ([]byte, error) {
		if text, found := files[url]; found {
			return []byte(text), nil
		}
		return nil, errors.New("not found")
	}})
}

func TestRefusals(t *testing.T) {
	files := map[string]string{"loop": "#include\nloop\nloop\n", "ntp": "#cloud-config\nntp: {}\n"}
	for userData, want := range map[string]string{
		"#cloud-config\nruncmd: [a]\nsnap: {}\n":                    `f:3:1 standalone-unsupported the key "snap"`,
		"#cloud-config\nwrite_files:\n- path: /a\n  runcmd: [b]\n":  "f:4:3 misplaced-key",
		"#cloud-config\nrun_cmd: [a]\n":                             "f:2:1 misspelt-key",
		"#cloud-config\nruncmd:\n- echo a: b\n":                     "f:3:3 invalid-value runcmd[0]",
		"#cloud-config\npower_state: {mode: reboot, force: true}\n": `standalone-unsupported the key "power_state.force"`,
		"#cloud-config\nca_certs.trusted: [a]\n":                    `the key "ca_certs.trusted"`,
		"#part-handler\ndef list_types(): pass\n":                   "standalone-unsupported a part handler",
		"#cloud-config-jsonp\n[]\n":                                 "standalone-unsupported a JSON patch",
		"## template: jinja\n#cloud-config\n{}\n":                   "standalone-unsupported a Jinja template",
		"#include\nabsent\n":                                        "f:2 include-failed",
		"#include loop\n":                                           "input-limit",
		"#include\r\nntp\r\n":                                       `include 1:2:1 standalone-unsupported the key "ntp"`,
	} {
		_, findings := read(userData, files)
		if len(findings) == 0 || !findings.HasErrors() {
			t.Errorf("%q is accepted: %v", userData, findings)
		} else if f := findings[0]; !strings.Contains(fmt.Sprint(f.Position, " ", f.Rule, " ", f.Message), want) {
			t.Errorf("%q: got %+v, want %s", userData, f, want)
		}
	}
}

func TestAMisplacedKeyThatAsksForNothingIsNoRefusal(t *testing.T) {
	if _, findings := read("#cloud-config\nwrite_files:\n- path: /a\n  runcmd: []\n", nil); len(findings) != 1 || findings.HasErrors() {
		t.Errorf("got %v", findings)
	}
}

func TestTheImagesConditionIsOnlyForItsOwnPowerState(t *testing.T) {
	image, _ := yamlx.Parse([]byte("power_state: {mode: reboot, condition: test -f /run/a}"), yamlx.InFile("image"))
	for config, want := range map[string]string{"power_state: {mode: reboot}": "", "{}": "test -f /run/a"} {
		work, findings := ReadUserData([]byte("#cloud-config\n"+config), yamlx.InFile("f"), Instance{Image: []*yamlx.Node{image}})
		if power := work.Settings.Power; len(findings) > 0 || power.Mode != "reboot" || strings.TrimSpace(power.Condition) != want {
			t.Errorf("%s: got %+v, %v", config, power, findings)
		}
	}
}

func TestPartsForAnotherLaunchIndexAreSkipped(t *testing.T) {
	work, findings := read("#cloud-config\nlaunch-index: 1\nntp: {}\nruncmd: [a]\n", nil)
	if findings.HasErrors() || work.Settings.RunCommands != "" {
		t.Errorf("got %q, %v", work.Settings.RunCommands, findings)
	}
}

func TestIncludedScriptsKeepTheirPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 100 {
		var parts []mime.Part
		var want, got []string
		files := map[string]string{}
		for i := range 1 + random.IntN(8) {
			script := fmt.Sprintf("#!/bin/sh\necho %d\n", i)
			part := mime.Part{Type: mime.TypeScript, Body: []byte(script)}
			if url := fmt.Sprint("http://files/", i); random.IntN(2) == 0 {
				files[url], part = script, mime.Part{Type: mime.TypeInclude, Body: []byte("#include\n" + url + "\n")}
			}
			parts, want = append(parts, part), append(want, fmt.Sprintf("part-%03d %s", i+1, script))
		}
		userData, err := mime.Write(parts)
		work, findings := read(string(userData), files)
		for _, program := range work.Programs {
			got = append(got, program.Name+" "+string(program.Body))
		}
		if err != nil || len(findings) > 0 || !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q: %v %v", got, want, err, findings)
		}
	}
}

func FuzzReadUserData(f *testing.F) {
	f.Add("#cloud-config\nruncmd: [a, [b, c]]\npower_state: {mode: reboot, condition: [test]}\n")
	f.Add("#include\nself\n")
	f.Add("#cloud-config-archive\n- '#!/bin/sh'\n- {type: text/cloud-config, content: 'users: [a]'}\n")
	f.Fuzz(func(t *testing.T, userData string) {
		work, _ := read(userData, map[string]string{"self": userData})
		for _, program := range work.Programs {
			if program.Name == "" || strings.Contains(program.Name, "/") {
				t.Errorf("a program is named %q", program.Name)
			}
		}
	})
}
