package agent

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/cfnhup"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestHupTriggers(t *testing.T) {
	t.Parallel()
	const added, updated, removed, again = "unset > one\n", `one > {"b": 1, "a": [true]}` + "\n", `{"b": 1, "a": [true]} > unset` + "\n", "unset > 2\n"
	for triggers, want := range map[string]string{
		"post.add":                           added + again,
		"post.update":                        updated,
		"post.remove":                        removed,
		"post.add, post.update ,post.remove": added + updated + removed + again,
	} {
		t.Run(triggers, func(t *testing.T) {
			r := hupWith(t, triggers, noteChange)
			r.env = append(r.env, "CFN_OLD_METADATA=inherited")
			out := r.poll(`{"app": "one"}`, `{"app": "one", "other": 1}`, `{"app": {"b": 1, "a": [true]}}`, `{"app": {"a": [true], "b": 1}}`, `{"app": {}}`, ``, `{"app": 2}`)
			// A value that only has its keys in another order is stored, and fires nothing.
			r.wantFile("ran", strings.Replace(want, removed, `{"a": [true], "b": 1} > unset`+"\n", 1))
			if out != "" {
				t.Errorf("it printed %q", out)
			}
		})
	}
}

func TestHupPathsShareOneCallForEachResource(t *testing.T) {
	r := newHupTrial(t, fakeaws.InstanceConfig{},
		hookOn("time", "post.update", "Resources.Web", `echo "$CFN_OLD_LAST_UPDATED $CFN_NEW_LAST_UPDATED" >$ROOT/time`)+
			hookOn("gone", "post.add", "Resources.Gone.Metadata", `touch $ROOT/gone`)+
			hookOn("id", "post.update", "Resources.Web.PhysicalResourceId", `echo $CFN_OLD_PHYSICAL_RESOURCE_ID $CFN_NEW_PHYSICAL_RESOURCE_ID >$ROOT/id`)+
			hookOn("all", "post.update", "Resources.Web.Metadata", `echo "$CFN_NEW_METADATA" >$ROOT/all`)+
			hookOn("key", "post.update", `Resources.Web.Metadata.A::B./etc/a\.conf`, noteChange))
	r.stack.SetDetail("Web", fakeaws.Detail{PhysicalID: "i-1", Metadata: `{"A::B": {"/etc/a.conf": "x"}}`})
	r.poll()
	r.stack.SetDetail("Web", fakeaws.Detail{PhysicalID: "i-2", Metadata: `{"A::B": {"/etc/a.conf": "$(y)"}}`})
	if out := r.poll(); !strings.Contains(out, "Cannot describe resource Gone: ValidationError") {
		t.Errorf("it printed %q", out)
	}
	r.wantFile("id", "i-1 i-2\n")
	r.wantFile("all", `{"A::B": {"/etc/a.conf": "$(y)"}}`+"\n")
	r.wantFile("ran", "x > $(y)\n")
	if times := r.read("time"); !regexp.MustCompile(`^(20\S+Z\s){2}$`).MatchString(times) {
		t.Errorf("the times are %q", times)
	}
	if calls := r.describes(); len(calls) != 4 {
		t.Errorf("two polls of two resources made the calls %+v", calls)
	}
}

func TestHupWaitsForAResourceButKeepsItsFirstValue(t *testing.T) {
	r := hupWith(t, "post.update", noteChange)
	r.write("/etc/cfn/hooks.d/add.conf", hookOn("add", "post.add", "Resources.Web.Metadata.app", "echo $CFN_NEW_METADATA >>$ROOT/added"))
	r.stack.SetResourceStatus("Web", "CREATE_IN_PROGRESS")
	r.poll()
	r.stack.SetResourceStatus("Web", "UPDATE_IN_PROGRESS")
	r.poll(`{"app": "two"}`)
	r.wantFile("ran", "")
	r.wantFile("added", "")
	r.stack.SetResourceStatus("Web", "UPDATE_COMPLETE")
	r.poll()
	r.wantFile("ran", "one > two\n")
	r.wantFile("added", "two\n")
}

func TestHupRepeatsAFailedActionUntilItSucceeds(t *testing.T) {
	r := hupWith(t, "post.update", noteChange+"; test -e $ROOT/mended || exit 3")
	if out := r.poll(`{"app": "one"}`, `{"app": "two"}`, `{"app": "two"}`); out != strings.Repeat("cfn-hup: Hook app exited with status 3\n", 2) {
		t.Errorf("it printed %q", out)
	}
	r.write("mended", "")
	r.poll(`{"app": "two"}`, `{"app": "two"}`)
	r.wantFile("ran", strings.Repeat("one > two\n", 3))
}

func TestHupState(t *testing.T) {
	r := hupWith(t, "post.add,post.update", noteChange)
	r.poll(`{"app": "one"}`, `{"app": "one"}`)
	for name, want := range map[string]os.FileMode{cfnhup.StateDir: 0o700, hupState: 0o600, cfnlog.Hup: 0o600} {
		if info, err := os.Stat(filepath.Join(r.root, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %o", name, info, err, want)
		}
	}
	r.must(os.Remove(filepath.Join(r.root, hupState)))
	r.poll()
	for _, foreign := range []string{"", `{"liftoff_version": 1, "ho`, `{"app|Resources.Web.Metadata.app": "zero"}`} {
		r.write(hupState, foreign)
		r.poll()
	}
	r.wantFile("ran", strings.Repeat("unset > one\n", 5))

	const newer = `{"liftoff_version": 2, "hooks": []}`
	r.write(hupState, newer)
	if out, status := r.hup("--no-daemon"); status != 1 || !strings.Contains(out, "newer liftoff") {
		t.Errorf("exit %d: %s", status, out)
	}
	r.wantFile(hupState, newer)
}

func TestHupOnACloneForgetsTheBuildersValues(t *testing.T) {
	r := hupWith(t, "post.add,post.update", noteChange)
	r.poll()
	clone := httptest.NewServer(r.Launch(fakeaws.InstanceConfig{Stack: r.stack}))
	defer clone.Close()
	r.env = append(r.env, fakeaws.Env(clone.URL)...)
	r.poll(`{"app": "two"}`, `{"app": "two"}`)
	r.wantFile("ran", "unset > one\nunset > two\n")
	r.wantLog("came with the image")
}

func TestHupActionsEnvironment(t *testing.T) {
	r := hupWith(t, "post.add,post.update", `echo "$(umask) 100%% ${#CFN_NEW_METADATA}" >>$ROOT/ran`)
	r.poll()
	r.write("/etc/cfn/cfn-hup.conf", "[main]\nstack=web\numask=077\n")
	r.poll(`{"app": "` + strings.Repeat("x", 200<<10) + `"}`)
	r.wantFile("ran", "0022 100% 3\n0077 100% 0\n")
	r.wantLog("CFN_NEW_METADATA is left empty")
}

func TestHupLogsOutputAsItComesAndMasksSecrets(t *testing.T) {
	r := hupWith(t, "post.add", `echo "$CFN_NEW_METADATA $API_TOKEN"; echo begun >&2; until test -e $ROOT/go; do sleep 0.02; done; exit 1`)
	r.env = append(r.env, "API_TOKEN=t0ps3cret")
	r.set(`{"app": {"Password": "hunter22", "/root/id_rsa": {"content": "k3yk3y", "owner": "root"}, "source": "https://b.example/k?Signature=s1gn"}}`)
	cmd := r.command("cfn-hup", "--no-daemon", "-v")
	r.must(cmd.Start())
	r.awaitLog("[INFO] begun", 1)
	r.write("go", "")
	r.must(cmd.Wait())
	r.wantLog(`"Password": "***"`, `"owner": "root"`, "[DEBUG] Resource Web is CREATE_COMPLETE", "[ERROR] Hook app exited with status 1")
	record := r.read("/var/lib/liftoff/instances/" + r.instance.ID() + "/cfn-hup.json")
	if !strings.Contains(record, "begun") || !strings.Contains(r.read(cfnlog.Wire), "action=DescribeStackResource") {
		t.Errorf("the record is %q, and the wire log %q", record, r.read(cfnlog.Wire))
	}
	if found := regexp.MustCompile("hunter22|k3yk3y|s1gn|t0ps3cret|CFN_V1").FindString(r.read(cfnlog.Hup) + r.read(cfnlog.Wire) + record); found != "" {
		t.Errorf("%s is written down", found)
	}
}

func TestHupNeitherWaitsForNorKillsABackgroundChild(t *testing.T) {
	r := hupWith(t, "post.add,post.update", `(while test -d $ROOT -a ! -e $ROOT/go; do sleep 0.02; done; head -c 200000 /dev/zero && echo late >$ROOT/$CFN_NEW_METADATA) &`)
	r.poll(`{"app": "one"}`, `{"app": "two"}`)
	r.write("go", "")
	r.eventually("both children have outlived their output", func() bool { return r.read("one")+r.read("two") == "late\nlate\n" })
}

func TestHupMasksBothSidesOfAWatchedSecret(t *testing.T) {
	r := newHupTrial(t, fakeaws.InstanceConfig{}, hookOn("db", "post.update", "Resources.Web.Metadata.DbPassword", `echo "$CFN_OLD_METADATA > $CFN_NEW_METADATA"`))
	r.poll(`{"DbPassword": "hunter22"}`, `{"DbPassword": 73914466}`)
	r.wantLog("[INFO] *** > ***\n")
}

func TestHupRefusesBadConfiguration(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, text, want string }{
		"no stack":     {"cfn-hup.conf", "[main] stack=web region=us-east-1", "cfn-hup.conf:1: [main] names no stack (text after the ]"},
		"no hook":      {"hooks.conf", "[a]\npath=Resources.Web\n", "there is no valid hook"},
		"a wrong path": {"hooks.d/b", hookOn("b", "post.add", "Outputs.X", "true"), `hooks.d/b:3: hook "b" cannot watch "Outputs.X"`},
		"no keys":      {"cfn-hup.conf", "[main]\nstack=web\ncredential-file=/nonexistent\n", "/nonexistent"},
	} {
		t.Run(name, func(t *testing.T) {
			r := hupWith(t, "post.add", noteChange)
			r.write("/etc/cfn/"+c.file, c.text)
			if out, status := r.hup(); status != 1 || !strings.Contains(out, c.want) || len(r.Calls()) > 0 {
				t.Errorf("exit %d after %d calls: %s", status, len(r.Calls()), out)
			}
			r.wantLog(c.want)
		})
	}
}

func TestHupByItsOwnNameReadsAnotherFolderInOrder(t *testing.T) {
	r := hupWith(t, "post.add", "echo default >$ROOT/ran")
	r.write("other/cfn-hup.conf", "[main]\nstack=web\nverbose=true\n")
	r.write("other/hooks.conf", hookOn("a", "post.add", "Resources.Web.Metadata", "echo first >$ROOT/ran"))
	for name, word := range map[string]string{"1": "second", "2.conf": "third", "2.conf.bak": "backup", "3/folder": "nested"} {
		r.write("other/hooks.d/"+name, "[a]\naction=echo "+word+" >$ROOT/ran\n")
	}
	cmd := r.under("cfn-hup", "-c", "other", "--no-d")
	cmd.Dir = r.root
	r.must(cmd.Run())
	r.wantFile("ran", "third\n")
	r.wantLog("[DEBUG]")
	if _, status := r.hup("--bogus"); status != 2 {
		t.Errorf("an unknown flag exits %d", status)
	}
}

func TestHupDaemon(t *testing.T) {
	r := hupWith(t, "post.update", noteChange)
	daemon := r.daemon()
	r.awaitLog("Poll finished", 1)
	// It has read its configuration once.
	r.write("/etc/cfn/hooks.conf", "")
	r.set(`{"app": "two"}`)
	r.must(daemon.Signal(cfnhup.PollSignal))
	r.awaitLog("Poll finished", 2)
	r.wantFile("ran", "one > two\n")
	r.stop(daemon)
	r.wantFile(cfnhup.PIDFile, "")
	r.wantLog("[INFO] Stopped")
}

func TestHupHasOneDaemonAndOnePollAtATime(t *testing.T) {
	guesttest.Slow(t)
	r := hupWith(t, "post.add", noteChange+"; until test -e $ROOT/go; do sleep 0.02; done")
	r.write(cfnhup.PIDFile, "1\n")
	r.daemon()
	r.awaitFile("ran", "unset > one\n")
	pid := r.read(cfnhup.PIDFile)
	if out, status := r.hup(); status != 0 || !strings.Contains(out, "running already") {
		t.Errorf("exit %d: %s", status, out)
	}
	r.wantFile(cfnhup.PIDFile, pid)
	pass := r.command("cfn-hup", "--no-daemon")
	r.must(pass.Start())
	r.awaitLog("Waiting for the poll", 1)
	r.write("go", "")
	r.must(pass.Wait())
	r.wantFile("ran", "unset > one\n")
}

func TestHupOutlivesItsDaemonOnlyForTheRunningHook(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ end, log string }{"succeeds": {"true", "Hook app succeeded"}, "fails": {"false", "has only just failed"}} {
		t.Run(name, func(t *testing.T) {
			r := hupWith(t, "post.add", noteChange+"; until test -e $ROOT/go; do sleep 0.02; done; echo printed; "+c.end)
			r.write("/etc/cfn/hooks.d/next", hookOn("next", "post.add", "Resources.Web.Metadata", "true"))
			first := r.daemon()
			r.awaitFile("ran", "unset > one\n")
			r.stop(first)
			r.daemon()
			r.awaitLog("Waiting for the poll", 1)
			r.write("go", "")
			r.awaitLog("Poll finished", 2)
			r.wantFile("ran", "unset > one\n")
			r.wantLog("printed", c.log)
			if log := r.read(cfnlog.Hup); strings.Index(log, "Running hook next") < strings.Index(log, "Poll finished") {
				t.Errorf("the stopped daemon's poll began another hook:\n%s", log)
			}
		})
	}
}

func TestHupGivesUpOnAHookThatAlwaysCutsItOff(t *testing.T) {
	r := hupWith(t, "post.add,post.update", noteChange+"; kill -KILL $PPID")
	for range 5 {
		r.hup("--no-daemon")
	}
	r.wantFile("ran", strings.Repeat("unset > one\n", 3))
	r.wantLog("was cut off 3 times")
	r.set(`{"app": "two"}`)
	if out, status := r.hup("--no-daemon"); status != 1 || !strings.HasSuffix(r.read("ran"), "one > two\n") {
		t.Errorf("the next change exits %d: %s", status, out)
	}
}

func TestHupWithinAHookDoesNotWaitForItself(t *testing.T) {
	r := hupWith(t, "post.add", "$HUP --no-daemon").withProgram()
	r.poll()
	r.wantLog("a hook cannot run cfn-hup --no-daemon", "Hook app exited with status 1")
}

func TestHupCredentials(t *testing.T) {
	r := newHupTrial(t, withRole("cloudformation:DescribeStackResource"), hookOn("a", "post.add", "Resources.Web", "true"))
	user := r.CreateUser("ops")
	r.write("keys", "AWSAccessKeyId="+user.AccessKeyID+"\nAWSSecretKey="+user.SecretAccessKey)
	keys := "credential-file=" + filepath.Join(r.root, "keys")
	r.env = append(r.env, "AWS_ENDPOINT_URL_CLOUDFORMATION=http://127.0.0.1:1")
	for settings, want := range map[string]string{
		"":                            fakeaws.AuthCFNV1 + " ",
		keys:                          fakeaws.AuthSigV4 + " AccessDenied",
		keys + "\nrole=node":          fakeaws.AuthSigV4 + " ",
		"role=node\nregion=us-west-2": fakeaws.AuthSigV4 + " SignatureDoesNotMatch",
	} {
		r.write("/etc/cfn/cfn-hup.conf", "[main]\nstack=web\nurl="+r.url+"\n"+settings)
		before := len(r.describes())
		r.poll()
		if calls := r.describes()[before:]; len(calls) != 1 || calls[0].Auth+" "+calls[0].Code != want {
			t.Errorf("%q made the calls %+v, want %s", settings, calls, want)
		}
	}
}

func TestHupsFailureReachesStatusAndTheStoreButNotTheVerdict(t *testing.T) {
	r := newHupTrial(t, withRole("s3:*"), hookOn("deploy", "post.add", "Resources.Web.Metadata", "echo no database; exit 3"))
	bucket := r.CreateBucket("reports")
	r.given(signalsWeb + `report: {s3: "s3://reports/web"}`).want(report.Success)
	r.poll()
	status, err := r.command("status").Output()
	for place, text := range map[string]string{"status": string(status), "store": fmt.Sprintf("%s", bucket.Objects())} {
		if !strings.Contains(text, "deploy") || !strings.Contains(text, "exited with status 3") || !strings.Contains(text, "no database") {
			t.Errorf("the %s has %s", place, text)
		}
	}
	if signals := r.stack.Signals(); err != nil || r.status().Verdict != report.Success || len(signals) != 1 {
		t.Errorf("status ends with %v, and the stack got %+v", err, signals)
	}
}
