package boot

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const awkwardValue = "it's \"quoted\" \\n ${X} ${!Y} $(exit 1) `false`\n안녕하세요: #x\n--\n"

// deployment is a stack whose waits, like its instances' user data, come from a wired example.
type deployment struct {
	account
	userData []byte
}

// deployExample first appends a failing line to the script named, if any, and wires the example again.
func deployExample(t *testing.T, name, brokenScript string) deployment {
	t.Helper()
	folder := repo + "/examples/cloudformation/" + name
	wired, err := os.ReadFile(folder + "/wired.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if brokenScript != "" {
		wired = build(t, breakScript(t, folder, brokenScript)+"/liftoff.yaml", "--template", folder+"/wired.yaml")
	}
	template, findings := cfntemplate.Parse(name, wired)
	if len(findings) > 0 {
		t.Fatal(findings)
	}

	d := deployment{account: account{cloud: fakeaws.New(fakeaws.Config{})}}
	waiter := awaited(t, template)
	d.stack = d.cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{waiter}})
	handle := d.stack.NewHandle(waiter.LogicalID)
	evaluator := template.Evaluator(cfntemplate.Inputs{Values: map[string]string{
		"AWS::StackId": d.stack.ID(), "BootHandle": handle.URL(container.Endpoint), "Assets": "web-assets-1",
		"Greeting": awkwardValue, "Release": awkwardValue, "Notice": awkwardValue,
	}})
	for _, place := range template.UserData() {
		values := evaluator.UserData(place)
		if len(values) != 1 || values[0].IsOpen() || len(values[0].Data) == 0 {
			t.Fatalf("the user data of %s is not settled", place.Owner.ID)
		}
		d.userData = values[0].Data
	}
	return d
}

func breakScript(t *testing.T, folder, script string) string {
	t.Helper()
	broken := t.TempDir()
	text, err := os.ReadFile(filepath.Join(folder, script))
	if err == nil {
		err = os.CopyFS(broken, os.DirFS(folder))
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(broken, script), append(text, "cp /no/such/file /etc\n"...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return broken
}

// awaited is the resource that the template's creation waits for.
func awaited(t *testing.T, template *cfntemplate.Template) fakeaws.Resource {
	t.Helper()
	for _, r := range template.Resources {
		if waits := r.Waits(); len(waits) > 0 {
			waiter := fakeaws.Resource{LogicalID: r.ID, Timeout: waits[0].Timeout, Group: r.Type == cfntemplate.Group}
			for _, count := range cfntemplate.Find(r.Node, "CreationPolicy", "ResourceSignal", "Count") {
				waiter.Count, _ = strconv.Atoi(string(template.Evaluator(cfntemplate.Inputs{Defaults: true}).Text(r, count)[0].Data))
			}
			return waiter
		}
	}
	t.Fatal("nothing in the template waits")
	return fakeaws.Resource{}
}

// launchAndExpect boots one more instance, and checks the stack once its agent is done.
func (d deployment) launchAndExpect(t *testing.T, image container.Image, want fakeaws.Status) machine {
	t.Helper()
	m := launch{userData: d.userData, account: &d.account}.boot(t, image)
	if r := m.status(); d.stack.Status() != want {
		t.Fatalf("the stack is %s, want %s\n%s", d.stack.Status(), want, r.Text())
	}
	return m
}

func TestWiredInstanceCompletes(t *testing.T) {
	guesttest.Quick(t)
	image := onOne(t)
	m := deployExample(t, "instance", "").launchAndExpect(t, image, fakeaws.CreateComplete)
	m.wantCleanSuccess()
	m.wantFile("/etc/app/greeting", awkwardValue)
	m.wantFile("/etc/app/bucket", "web-assets-1")
}

func TestWiredGroupWaitsForEachInstance(t *testing.T) {
	t.Parallel()
	image, d := guesttest.Image(t, container.Debian12), deployExample(t, "group", "")
	d.launchAndExpect(t, image, fakeaws.CreateInProgress)
	d.launchAndExpect(t, image, fakeaws.CreateComplete).wantFile("/etc/app/release", awkwardValue)
}

func TestWiredHandleCompletes(t *testing.T) {
	image := onOne(t)
	deployExample(t, "handle", "").launchAndExpect(t, image, fakeaws.CreateComplete).wantFile("/etc/motd", awkwardValue)
}

func TestWiredExamplesRollBack(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ example, script, event string }{
		{"instance", "configure.sh", "Received FAILURE signal"},
		{"group", "deploy.sh", "Received 1 FAILURE signal(s) out of 2"},
		{"handle", "announce.sh", "step announce exited with status 1"},
	} {
		t.Run(test.example, func(t *testing.T) {
			image, d := onOne(t), deployExample(t, test.example, test.script)
			d.launchAndExpect(t, image, fakeaws.RollbackComplete)
			for _, event := range d.stack.Events() {
				if strings.Contains(event.Reason, test.event) {
					return
				}
			}
			t.Errorf("no event says %q: %+v", test.event, d.stack.Events())
		})
	}
}
