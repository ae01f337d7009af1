package terraform

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const recipe = repo + "/examples/terraform/group"

func TestManualShowsTheRecipe(t *testing.T) {
	manual, err := os.ReadFile(repo + "/docs/guides/terraform.md")
	must(t, err)
	for _, name := range []string{"main.tf", "liftoff.yaml"} {
		file, err := os.ReadFile(recipe + "/" + name)
		must(t, err)
		if !strings.Contains(string(manual), "\n"+string(file)+"```\n") {
			t.Errorf("docs/guides/terraform.md does not show the recipe's %s as it is", name)
		}
	}
}

func testRecipe(t *testing.T, tool tool) {
	guesttest.Require(t)
	m := tool.open(t, recipe)
	bucket := m.cloud.CreateBucket("reports")
	account := serveAccount(t, m.cloud)
	keys := m.cloud.CreateUser("deployer", readsReports...)
	m.env = append(m.env, fakeaws.Env(account.url)...)
	m.env = append(m.env, "AWS_REGION="+m.cloud.Region(), "AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey,
		"TF_VAR_image=ami-12c6146b", `TF_VAR_subnets=["`+account.subnet+`"]`, "TF_VAR_reports=s3://reports/web", "TF_VAR_size=1")

	apply := m.startApply()
	healthy := account.nextLaunch(apply)
	old := m.bootInstance(healthy)
	apply.expect(0, "liftoff_boot.web: Creation complete")
	m.run(0, "plan", "-detailed-exitcode")
	if results := old.Lifecycle().Results; !slices.Equal(results, []string{"CONTINUE"}) {
		t.Errorf("the launch hook got %v", results)
	}

	script := m.read("install.sh")
	m.write("install.sh", script+"echo 'no route to the database' >&2\nexit 3\n")
	apply = m.startApply()
	broken := account.nextLaunch(apply)
	// The old group scales out, and its new instance reports first.
	time.Sleep(launchTime)
	oldReport := string(bucket.Objects()["web/"+old.ID()+".json"])
	bucket.Put("web/i-0ld.json", []byte(strings.ReplaceAll(oldReport, old.ID(), "i-0ld")))
	failed := m.bootInstance(broken)
	apply.expect(1, "The boot of "+failed.ID()+" failed", "install.sh exited with status 3", "[script-failed]", "Last output:", "no route to the database")
	for _, call := range m.cloud.CallsTo(fakeaws.S3) {
		if call.Action == "PutObject" && call.Instance == failed.ID() {
			t.Logf("the apply had ended %v after the report, with:\n%s", time.Since(call.Time), apply.out.String()[max(0, strings.Index(apply.out.String(), "Error:")):])
		}
	}
	if deleted := account.deletedGroups(); len(deleted) > 0 {
		t.Errorf("the failed apply deleted the groups %v", deleted)
	}

	m.write("install.sh", script+"echo mended\n")
	apply = m.startApply()
	m.bootInstance(account.nextLaunch(apply))
	apply.expect(0, "liftoff_boot.web: Creation complete")
	if deleted := account.deletedGroups(); len(deleted) != 2 || !slices.Contains(deleted, healthy.Group.Name) || !slices.Contains(deleted, broken.Group.Name) {
		t.Errorf("the mended apply deleted the groups %v", deleted)
	}

	calls := len(m.cloud.CallsTo(fakeaws.S3))
	expectSaid(t, m.run(0, "destroy", "-auto-approve", "-no-color", "-target=liftoff_boot.web"), "1 destroyed")
	if extra := m.cloud.CallsTo(fakeaws.S3)[calls:]; len(extra) > 0 {
		t.Errorf("destroying it made the calls %v", extra)
	}
}

// bootInstance is a real boot of an image that has the agent.
func (m module) bootInstance(config fakeaws.InstanceConfig) *fakeaws.Instance {
	m.t.Helper()
	instance := m.cloud.Launch(config)
	guesttest.Boot(m.t, container.Config{Image: guesttest.Image(m.t, container.Debian12), Instance: instance, Prepare: func(root string) error {
		m.liftoff("install", "--root", root)
		return nil
	}})
	return instance
}
