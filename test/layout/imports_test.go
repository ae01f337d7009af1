// Package layout_test holds the rules about which package may import which.
package layout_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/liftoff/liftoff/"

func list(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Env = append(cmd.Environ(), "GOOS=linux")
	out, err := cmd.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %s: %q, %v", args, out, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestForbiddenImports(t *testing.T) {
	machinery := []string{"github.com/aws/", "github.com/godbus/", "github.com/coreos/go-systemd"}
	for pkg, forbidden := range map[string][]string{
		"mime":        machinery,
		"cloudconfig": machinery,
		"compose":     machinery,
		"diag":        machinery,
		"agent":       {module + "compose", module + "internal/author/lint"},
	} {
		for _, dependency := range list(t, "-deps", module+pkg) {
			for _, prefix := range forbidden {
				if strings.HasPrefix(dependency, prefix) {
					t.Errorf("%s depends on %s", pkg, dependency)
				}
			}
		}
	}
}

func TestImportersGetNothingOfTheProvider(t *testing.T) {
	for _, required := range list(t, "-m", "all") {
		if strings.Contains(required, "hashicorp") || strings.Contains(required, "grpc") {
			t.Errorf("the module graph holds %s", required)
		}
	}
}

func TestOnlyYamlxImportsYAML(t *testing.T) {
	var importers []string
	for _, line := range list(t, "-f", "{{.ImportPath}} {{.Imports}}", module+"...") {
		if pkg, imports, _ := strings.Cut(line, " "); strings.Contains(imports, "gopkg.in/yaml.v3") {
			importers = append(importers, pkg)
		}
	}
	if len(importers) != 1 || importers[0] != module+"internal/format/yamlx" {
		t.Errorf("yaml.v3 is imported by %v", importers)
	}
}
