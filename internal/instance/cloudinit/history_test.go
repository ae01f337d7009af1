//go:build linux

package cloudinit

import (
	"bufio"
	"bytes"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func logOf(messages ...string) string {
	var log strings.Builder
	for _, message := range messages {
		log.WriteString("2026-01-02 03:04:05,678 - util.py[DEBUG]: " + message + "\n")
	}
	return log.String()
}

func historyOf(log string) history {
	var h history
	(&recordReader{source: bufio.NewReader(strings.NewReader(log))}).read(h.add)
	return h
}

func bootOf(instance string) string {
	return logOf("Cloud-init v. 22.4.2 running 'init-local' at x", "[local] init will now be targeting instance id: "+instance+". new=True",
		"finish: init-local: SUCCESS: searching", "Cloud-init v. 22.4.2 running 'modules:final' at x",
		"start: modules-final/config-scripts-user: running", "Running command ['/var/lib/cloud/instance/scripts/a.sh'] with allowed")
}

var (
	scriptFails = logOf("Unexpected error while running command.\nCommand: ['/var/lib/cloud/instance/scripts/a.sh']\nExit code: 3\nReason: -")
	bootEnds    = logOf("finish: modules-final/config-scripts-user: SUCCESS: ran", "finish: modules-final: SUCCESS: running modules")
)

func TestHistoryAcrossBoots(t *testing.T) {
	for name, c := range map[string]struct {
		log  string
		want []eventKind
	}{
		"a failed script":                    {bootOf("i-1") + scriptFails + bootEnds, []eventKind{scriptFailed}},
		"a failure in the image's own past":  {bootOf("i-0") + scriptFails + bootOf("i-1") + bootEnds, nil},
		"a power cut":                        {bootOf("i-1") + "\x00\x00\x00" + bootOf("i-1") + bootEnds, []eventKind{interrupted}},
		"an exit in a module, with no error": {bootOf("i-1") + strings.ReplaceAll(bootEnds, "SUCCESS", "FAIL"), []eventKind{interrupted}},
		"a log that is only a stack":         {bootOf("i-1") + logOf("  Filename: a.py\n  Function: wait") + bootEnds, []eventKind{interrupted}},
		"a power cut in a later boot":        {bootOf("i-1") + bootEnds + bootOf("i-1") + bootOf("i-1"), nil},
		"a reboot for packages":              {bootOf("i-1") + logOf("Rebooting after upgrade or install per x") + bootOf("i-1"), nil},
		"Amazon Linux 2's format":            {strings.ReplaceAll(bootOf("i-1")+scriptFails, "2026-01-02 03:04:05,678 -", "Jan 02 03:04:05 cloud-init[2500]:"), []eventKind{scriptFailed}},
	} {
		var got []eventKind
		for _, e := range historyOf(c.log).events {
			if got = append(got, e.kind); e.script != "/var/lib/cloud/instance/scripts/a.sh" || e.module != "scripts_user" {
				t.Errorf("%s: the event is placed at %+v", name, e)
			}
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: events %v, want %v", name, got, c.want)
		}
	}
}

// cloud-init names the instance under /run a moment before it does so in the log.
func TestRecordsOfNoInstanceEndWithTheirBoot(t *testing.T) {
	cutLog := scriptFails + bootEnds
	if h := historyOf(cutLog + logOf("Cloud-init v. 22.4.2 running 'init' at x")); len(h.events)+len(h.witnessed) > 0 {
		t.Errorf("the new boot has %+v", h)
	}
}

func TestAppendedLogOfAnotherInstanceIsPassedOver(t *testing.T) {
	h := historyOf(logOf("Cloud-init v. 22.4.2 running 'init' at x", "[net] init will now be targeting instance id: i-1. new=True"))
	h.following = true
	(&recordReader{source: bufio.NewReader(strings.NewReader(bootOf("i-0") + scriptFails + bootEnds + logOf("finish: init-network: SUCCESS: x")))}).read(h.add)
	if len(h.events) > 0 || h.instanceID != "i-1" || h.thisBoot.latest != networkStage || h.thisBoot.ended != networkStage {
		t.Errorf("got %+v", h)
	}
}

func TestLogMayBeReadWhileALineIsBeingWritten(t *testing.T) {
	log := bootOf("i-1") + bootOf("i-1") + bootEnds
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		var h history
		reader := recordReader{source: bufio.NewReader(&file)}
		for rest := log; rest != ""; {
			n := rapid.IntRange(1, min(200, len(rest))).Draw(t, "written")
			file.WriteString(rest[:n])
			rest = rest[n:]
			reader.read(h.add)
		}
		if want := historyOf(log); !reflect.DeepEqual(h, want) {
			t.Fatalf("got %+v, want %+v", h, want)
		}
	})
}

func FuzzLog(f *testing.F) {
	f.Add(bootOf("i-1") + scriptFails + bootEnds)
	f.Fuzz(func(t *testing.T, log string) {
		for _, e := range historyOf(log).events {
			if summary := failureOf("x", exceptionIn(e.text)).Summary + howItEnded(e.text); strings.Contains(summary, "\n") {
				t.Errorf("the summary has several lines: %q", summary)
			}
		}
	})
}
