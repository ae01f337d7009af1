// Package layout_test holds the rules about which package may import which.
package layout_test

import (
	"os/exec"
	"slices"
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

		"cmd/terraform-provider-liftoff": machinery,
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

// The list is that of the framework itself, so it follows the framework's upgrades.
func TestLiftoffLinksNothingOfTheProvider(t *testing.T) {
	modules := func(pkg string) []string { return list(t, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", pkg) }
	framework := modules("github.com/hashicorp/terraform-plugin-framework/providerserver")
	if !slices.Contains(framework, "google.golang.org/grpc") {
		t.Fatalf("the framework's modules are not %v", framework)
	}
	for _, linked := range slices.Compact(modules(module + "cmd/liftoff")) {
		// liftoff has uses of its own for these.
		if slices.Contains(framework, linked) && !strings.HasPrefix(linked, "golang.org/x/") {
			t.Errorf("liftoff links %s", linked)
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
