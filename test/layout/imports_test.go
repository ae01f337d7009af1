// Package layout_test holds the rules about which package may import which.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	module   = "github.com/liftoff/liftoff/"
	provider = "cmd/terraform-provider-liftoff"
)

// A group is the packages at or under some paths. Its rules hold for all that they
// depend on, however indirectly, but not for their tests.
type group struct {
	name  string
	paths []string
	// uses names the other groups that it may depend on.
	uses []string
	// pure keeps it from all that is in effects.
	pure   bool
	reason string
}

var product = []string{"base", "format", "author", "aws", "instance", "rehearse", "cli"}

var groups = []group{
	{
		name: "base", paths: []string{"internal/base", "diag"},
		reason: "it knows nothing of liftoff, so that anything may use it",
	},
	{
		name: "format", paths: []string{"internal/format", "mime", "cloudconfig"}, uses: []string{"base"}, pure: true,
		reason: "both the desk and the instance read these formats, and reading has no effects",
	},
	{
		name: "author", paths: []string{"internal/author", "compose", "schema"}, uses: []string{"base", "format"}, pure: true,
		reason: "the same input gives the same bytes, with no network, credentials or other program",
	},
	{
		name: "aws", paths: []string{"internal/aws", "signal"}, uses: []string{"base", "format"},
		reason: "a program that only signals needs neither the composer nor the agent",
	},
	{
		name: "instance", paths: []string{"internal/instance", "agent"}, uses: []string{"base", "format", "aws"},
		reason: "the agent knows only the stored plan, which any release may have built",
	},
	{
		name: "rehearse", paths: []string{"internal/rehearse"}, uses: []string{"base", "format", "author", "aws", "instance"},
		reason: "it joins both sides, and leaves flags and output to the front end",
	},
	{
		name: "cli", paths: []string{"internal/cli", "cmd/liftoff"}, uses: product,
		reason: "the binary ships no test support",
	},
	{
		name: "provider", paths: []string{provider}, uses: []string{"base", "format", "author", "aws"},
		reason: "it composes and reads reports, and changes no machine",
	},
	{
		name: "scripts", paths: []string{"scripts"}, uses: product,
		reason: "only tests may use test support",
	},
	{
		name: "tests", paths: []string{"internal/testkit", "test"}, uses: product,
		reason: "scripts and the provider are programs, which a test runs",
	},
}

// effects are the ways to reach out.
var effects = []string{"os/exec", "net/http", "github.com/aws", "github.com/godbus", "github.com/coreos/go-systemd"}

func under(pkg string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return pkg == path || strings.HasPrefix(pkg, path+"/") })
}

func groupOf(pkg string) (group, bool) {
	i := slices.IndexFunc(groups, func(g group) bool { return under(pkg, g.paths...) })
	if i < 0 {
		return group{}, false
	}
	return groups[i], true
}

// goLines runs the go command in a folder of the checkout.
func goLines(t *testing.T, dir string, args ...string) []string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = "../../"+dir, &stderr
	cmd.Env = append(cmd.Environ(), "GOOS=linux")
	out, err := cmd.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go %s: %v\n%s", args, err, &stderr)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// packages gives a field of go list, Deps or Imports, for each package of both modules.
func packages(t *testing.T, field string) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	for _, dir := range []string{".", provider} {
		for _, line := range goLines(t, dir, "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...") {
			words := strings.Fields(line)
			all[strings.TrimPrefix(words[0], module)] = words[1:]
		}
	}
	return all
}

func TestGroupsAndPackagesMatch(t *testing.T) {
	found := map[string]bool{}
	for pkg := range packages(t, "Imports") {
		g, ok := groupOf(pkg)
		if !ok {
			t.Errorf("%s belongs to no group", pkg)
		}
		for _, path := range g.paths {
			found[path] = found[path] || under(pkg, path)
		}
	}
	for _, g := range groups {
		for _, path := range g.paths {
			if !found[path] {
				t.Errorf("group %s names %s, which holds no package", g.name, path)
			}
		}
		for _, used := range g.uses {
			if !slices.ContainsFunc(groups, func(other group) bool { return other.name == used }) {
				t.Errorf("group %s uses %s, which is no group", g.name, used)
			}
		}
	}
}

func (g group) mayUse(dependency string) bool {
	if ours, ok := strings.CutPrefix(dependency, module); ok {
		other, _ := groupOf(ours)
		return other.name == g.name || slices.Contains(g.uses, other.name)
	}
	if dependency == "github.com/aws/aws-sdk-go-v2/aws/arn" {
		return true // It only splits text.
	}
	return !g.pure || !under(dependency, effects...)
}

func TestImportsGoOnlyDownwards(t *testing.T) {
	for pkg, dependencies := range packages(t, "Deps") {
		if g, ok := groupOf(pkg); ok {
			if forbidden := slices.DeleteFunc(dependencies, g.mayUse); len(forbidden) > 0 {
				t.Errorf("%s must not depend on %s\nIt is in group %s: %s.", pkg, strings.Join(forbidden, ", "), g.name, g.reason)
			}
		}
	}
}

// Whoever imports one package gets the whole module's graph.
func TestImportersGetNothingOfTheProvider(t *testing.T) {
	graph := func(dir string) string { return strings.Join(goLines(t, dir, "mod", "graph"), "\n") }
	ours, providers := graph("."), graph(provider)
	for _, heavy := range []string{"github.com/hashicorp/", "google.golang.org/grpc", "google.golang.org/protobuf"} {
		if strings.Contains(ours, heavy) || !strings.Contains(providers, heavy) {
			t.Errorf("%s should be in the provider's module graph, and in no other", heavy)
		}
	}
}

func TestOnlyYamlxImportsYAML(t *testing.T) {
	var importers []string
	for pkg, imports := range packages(t, "Imports") {
		if slices.Contains(imports, "gopkg.in/yaml.v3") {
			importers = append(importers, pkg)
		}
	}
	if !slices.Equal(importers, []string{"internal/format/yamlx"}) {
		t.Errorf("yaml.v3 is imported by %v", importers)
	}
}
