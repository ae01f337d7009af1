package cfn

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
)

// wiredWithRoles gives a role to each kind of launcher, in YAML and in JSON, and returns the files' names.
func wiredWithRoles(t *testing.T, scratch string) (files []string) {
	t.Helper()
	const spec, asYAML = "testdata/roles/liftoff.yaml", "testdata/roles/template.yaml"
	source, findings := cfntemplate.Parse(asYAML, read(t, asYAML))
	if source == nil {
		t.Fatal(findings)
	}
	spellOut(source.Root)
	asJSON := write(t, filepath.Join(scratch, "roles.json"), source.Root.JSON())
	for _, template := range []string{asYAML, asJSON} {
		args := []string{"build", spec, spec, spec, "--launcher", "Single", "--launcher", "Group", "--launcher", "OldGroup", "--iam", "--template"}
		wired, _ := liftoff(t, append(args, template)...)
		name := write(t, filepath.Join(scratch, "wired-roles"+filepath.Ext(template)), []byte(wired))
		if again, _ := liftoff(t, append(args, name)...); again != wired || strings.Count(wired, "AWS::IAM::Policy") != 3 {
			t.Errorf("want three policies, and no change from wiring again:\n%s", again)
		}
		files = append(files, name)
	}
	return files
}

func TestAddedRolesPassOurLint(t *testing.T) {
	if found, _ := liftoff(t, append([]string{"lint", "--format", "json"}, wiredWithRoles(t, t.TempDir())...)...); strings.Contains(found, `"rule"`) {
		t.Error(found)
	}
}
