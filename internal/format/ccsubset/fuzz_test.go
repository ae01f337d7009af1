package ccsubset

import (
	"math/rand/v2"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// everyShape has a mapping at each place where the keys are cloud-init's, not the user's.
const everyShape = `
bootcmd: [echo a]
runcmd: [[echo, a]]
write_files:
  - {path: /a, content: aGk=, encoding: b64, permissions: "0600", owner: "a:b"}
  - {path: /b, append: true, defer: true}
packages: [a, [b, "1"], {apt: [c]}]
ca_certs: {remove_defaults: true, trusted: [` + envelope + `]}
final_message: up $UPTIME
power_state: {mode: reboot, delay: now, condition: [test, a]}
users: [default, {name: a, groups: [adm], sudo: ["ALL=(ALL) ALL"]}]
chpasswd: {expire: false, users: [{name: a, password: b, type: text}]}
hostname: a
growpart: {mode: auto, devices: [/]}
disk_setup: {/dev/xvdb: {table_type: gpt, layout: true}}
fs_setup: [{device: /dev/xvdb, filesystem: ext4, label: data}]
mounts: [[/dev/xvdb, /data]]
swap: {filename: /swap, size: 1G}
`

func FuzzRead(f *testing.F) {
	f.Add(everyShape, "")
	f.Add("users: [{name: b}]\nwrite_files: [null, [], {path: []}]", everyShape)
	f.Add("write_files: [{path: a, encoding: gz+b64, content: "+gzipInBase64([]byte("a"))+"}]", "ca-certs: 1")
	f.Fuzz(func(t *testing.T, userText, imageText string) {
		user, _ := yamlx.Parse([]byte(userText), yamlx.InFile("user"))
		if user == nil || user.Kind != yamlx.Mapping {
			return
		}
		var image []*yamlx.Node
		if root, _ := yamlx.Parse([]byte(imageText), yamlx.InFile("image")); root != nil && root.Kind == yamlx.Mapping {
			image = append(image, root)
		}
		s, findings := Read(user, image...)
		if again, _ := Read(user, image...); !reflect.DeepEqual(s, again) {
			t.Errorf("two readings differ:\n%+v\n%+v", s, again)
		}
		for _, finding := range findings {
			if finding.Severity == diag.Error && (finding.File != "user" || finding.Line == 0 || finding.Hint == "") {
				t.Errorf("an error needs a place in the user's text, and a hint: %+v", finding)
			}
		}
		for _, file := range s.Files {
			if !path.IsAbs(file.Path) || file.Mode > 0o7777 {
				t.Errorf("accepted %+v", file)
			}
		}
		for _, p := range s.Packages.Install {
			if p.Name == "" || strings.HasPrefix(p.Name, "-") {
				t.Errorf("accepted the package %q", p.Name)
			}
		}
	})
}

// mappingsIn leaves out disk_setup itself, whose keys are the user's devices.
func mappingsIn(node *yamlx.Node, key string) (mappings []*yamlx.Node) {
	if node.Kind == yamlx.Mapping && key != "disk_setup" {
		mappings = append(mappings, node)
	}
	for _, item := range node.Items {
		mappings = append(mappings, mappingsIn(item, "")...)
	}
	for _, pair := range node.Pairs {
		mappings = append(mappings, mappingsIn(pair.Value, pair.Key.Text)...)
	}
	return mappings
}

func TestAnUnknownKeyIsRefusedAtAnyDepth(t *testing.T) {
	parse := func(text string) *yamlx.Node {
		root, findings := yamlx.Parse([]byte(text), yamlx.InFile("user"))
		if root == nil {
			t.Fatal(findings)
		}
		return root
	}
	root := parse(everyShape)
	if _, findings := Read(root); findings.HasErrors() {
		t.Fatalf("the sample is refused as it is: %v", findings)
	}
	values := []string{"null", "false", "a", "[]", "{}", "[{a: b}]", "{path: /a}"}
	random := rand.New(rand.NewPCG(7, 7))
	for _, mapping := range mappingsIn(root, "") {
		pairs := mapping.Pairs
		for range 40 {
			// A slip of the finger, next to a key that is known.
			name := pairs[random.IntN(len(pairs))].Key.Text
			cut := 1 + random.IntN(len(name))
			name = name[:cut] + string("qZ9 .*["[random.IntN(7)]) + name[cut:]
			key := yamlx.String(name, diag.Position{File: "added", Line: 1})
			mapping.Pairs = slices.Insert(slices.Clone(pairs), random.IntN(len(pairs)+1), yamlx.Pair{Key: key, Value: parse(values[random.IntN(len(values))])})
			// What an image has must not excuse the user.
			_, findings := Read(root, []*yamlx.Node{root}[:random.IntN(2)]...)
			if !slices.ContainsFunc(findings, func(f diag.Finding) bool {
				return f.Rule == rule.StandaloneUnsupported.ID && f.Severity == diag.Error && f.Position == key.At && strings.Contains(f.Message, name)
			}) {
				t.Fatalf("the key %q in the mapping at %v gives %v", name, mapping.At, findings)
			}
		}
		mapping.Pairs = pairs
	}
}
