package cfn

import (
	"path/filepath"
	"strings"
	"testing"
)

// wiredForStockImages wires the examples that download their agent, with a lock that stands for a published one.
func wiredForStockImages(t *testing.T, scratch string) (files []string) {
	t.Helper()
	lock := write(t, filepath.Join(scratch, "liftoff.lock"),
		[]byte("version: 1\namd64: {url: s3://acme-tools/liftoff/agent.xz, sha256: "+strings.Repeat("ab", 32)+"}\n"))
	for name, flags := range map[string][]string{"web": {"--assets-dir", filepath.Join(scratch, "objects")}, "ecs": nil} {
		folder := "../../examples/stock-ami/" + name
		wired, _ := liftoff(t, append([]string{"build", folder + "/liftoff.yaml", "--template", folder + "/template.yaml", "--iam", "--lock", lock}, flags...)...)
		files = append(files, write(t, filepath.Join(scratch, "stock-"+name+".yaml"), []byte(wired)))
	}
	return files
}

func TestStockImageExamplesPassOurLint(t *testing.T) {
	scratch := t.TempDir()
	args := append([]string{"lint", "--format", "json", "--assets-dir", filepath.Join(scratch, "objects")}, wiredForStockImages(t, scratch)...)
	if found, _ := liftoff(t, args...); strings.Contains(found, `"rule"`) {
		t.Error(found)
	}
}
