package compose_test

import (
	"encoding/base64"
	"testing"

	"github.com/liftoff/liftoff/compose"
)

func TestLintHeedsItsOptions(t *testing.T) {
	const script, misspelt = "#!/bin/sh\necho hi\n", "#cloud-config\nrun_cmd: [date]\n"
	misspeltRule := compose.Lint(compose.File{Data: []byte(misspelt)}, compose.Options{})[0].Rule
	for name, c := range map[string]struct {
		text    string
		options compose.Options
		fails   bool
	}{
		"a sound script":     {script, compose.Options{}, false},
		"for a plain target": {script, compose.Options{Target: compose.TargetEC2}, false},
		"bare, for a group":  {script, compose.Options{Target: compose.TargetEKSManaged}, true},
		"in another case":    {script, compose.Options{Target: "EKS-Managed"}, true},
		"an unknown target":  {script, compose.Options{Target: "karpentr"}, true},
		"what build repairs": {"\n" + script, compose.Options{}, true},
		"in base64":          {base64.StdEncoding.EncodeToString([]byte(misspelt)), compose.Options{}, true},
		"allowed":            {misspelt, compose.Options{Allow: []string{misspeltRule}}, false},
		"with cloud-init":    {"#cloud-config\nsnap: {commands: [snap list]}\n", compose.Options{}, false},
		"with no cloud-init": {"#cloud-config\nsnap: {commands: [snap list]}\n", compose.Options{Standalone: true}, true},
	} {
		if findings := compose.Lint(compose.File{Name: "user-data", Data: []byte(c.text)}, c.options); findings.HasErrors() != c.fails {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}
