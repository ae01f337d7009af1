package nodeconfig

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
)

var joining = head + "spec: {cluster: {name: prod, apiServerEndpoint: 'https://prod.example', cidr: 10.100.0.0/16, certificateAuthority: " + authority + "}}\n"

func archive(documents ...string) []byte {
	const opening = "\n--B\nContent-Type: application/node.eks.aws\n\n"
	return []byte("Content-Type: multipart/mixed; boundary=B\n" + opening + strings.Join(documents, opening) + "\n--B--\n")
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) some(keys []string, value func(key string) string) string {
	var pairs []string
	for _, key := range keys {
		if g.IntN(4) > 0 {
			pairs = append(pairs, key+": "+value(key))
		}
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (g generator) free(depth int) string {
	return g.some([]string{"a", "b", "c"}, func(string) string {
		if depth > 0 && g.IntN(2) == 0 {
			return g.free(depth - 1)
		}
		return g.pick("0", "7", "false", "y", "'y'", "''", "x", "null", "[]", "[1]", "[2, 3]", "{}", "1e3", "'1e3'", "0o17", "'0o17'", "22:22", "2024-01-01", "é")
	})
}

func (g generator) toml() string {
	return g.pick("", `a = 1\n`, `a = 0\n`, `a = [1]\n`, `a = []\n`, `a.b = 1\n`, `a = ''\n`) +
		g.pick("", `# note\n`, `[p.'x.y']\nk = false\n`, `[p.'x.y']\nk = true\nl = 'm'\n`, `[[p.z]]\nk = 1\n`, `[p]\n`)
}

func (g generator) value(f field, path string) string {
	switch {
	case g.IntN(12) == 0:
		return "null"
	case path == kubeletConfigPath || path == runtimeSpecPath:
		return g.free(2)
	case path == containerdPath:
		return `"` + g.toml() + `"`
	case f.keys != nil:
		return g.some(f.names(), func(key string) string { return g.value(f.keys[key], path+"."+key) })
	case f.shape == mapping:
		return g.some([]string{"A", "B"}, func(string) string { return g.value(*f.each, "") })
	case f.shape == list:
		return g.pick("[]", "["+g.value(*f.each, "")+"]", "["+g.value(*f.each, "")+", "+g.value(*f.each, "")+"]")
	case f.shape == boolean:
		return g.pick("true", "false")
	case f.choices != nil:
		return g.pick(f.choices...)
	case strings.HasSuffix(path, "certificateAuthority"):
		return g.pick("YQ==", "Yg==", "''")
	}
	return g.pick("''", "one", "two")
}

func dump(t *testing.T, userData []byte) *yamlx.Node {
	t.Helper()
	text, err := oracle.Nodeadm(t, userData)
	if err != nil {
		t.Fatalf("%v\n%s", err, userData)
	}
	dumped, _ := yamlx.Parse(text, yamlx.InFile("dump"))
	return dumped.Get("spec")
}

func TestMergeIsNodeadms(t *testing.T) {
	// The last two have false after null.
	for _, seed := range []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 59, 119} {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		texts := []string{joining + "metadata: {name: a}\n", head + "spec: {cluster: {id: outpost}}\n"}
		for range 2 + g.IntN(2) {
			texts = append(texts, head+"spec: "+g.value(documentField().keys["spec"], "spec")+"\n")
		}
		var documents []*yamlx.Node
		for _, text := range texts {
			document, _ := Parse([]byte(text), yamlx.InFile("f"))
			documents = append(documents, document)
		}
		merged, _ := Merge(documents...)
		written, err := yamlx.Write(merged)
		if err != nil {
			t.Fatal(err)
		}
		if ours, theirs := dump(t, written), dump(t, archive(texts...)); !ours.Equal(theirs) {
			t.Errorf("seed %d:\n%s", seed, difference(ours, theirs, "spec"))
		}
	}
}

func difference(ours, theirs *yamlx.Node, path string) string {
	if ours == nil || theirs == nil {
		return path + " is on one side only"
	}
	for _, pair := range theirs.Pairs {
		if key := pair.Key.Text; ours.Kind == yamlx.Mapping && !pair.Value.Equal(ours.Get(key)) {
			return difference(ours.Get(key), pair.Value, path+"."+key)
		}
	}
	return fmt.Sprintf("%s is %s, and for nodeadm %s", path, ours.JSON(), theirs.JSON())
}

func TestEveryFieldAndItsTypeAreNodeadms(t *testing.T) {
	var visit func(f field, path []string)
	visit = func(f field, path []string) {
		name := strings.Join(path, ".")
		if f.keys != nil && name != kubeletConfigPath {
			for key, inner := range f.keys {
				visit(inner, append(slices.Clip(path), key))
			}
			return
		}
		document := func(value string) string {
			return head + strings.Join(path, ": {") + ": " + value + strings.Repeat("}", len(path)-1) + "\n"
		}
		value := map[shape]string{text: "YQ==", boolean: "true", list: "[a]", mapping: "{a: {b: c}}"}[f.shape]
		kept := dump(t, archive(joining, head+"spec: {cluster: {id: a}}\n", document(value)))
		for _, key := range path[1:] {
			kept = kept.Get(key)
		}
		if want, _ := yamlx.Parse([]byte(value), yamlx.InFile("")); !kept.Equal(want) {
			t.Errorf("nodeadm does not keep %s", name)
		}
		_, findings := Parse([]byte(document("7")), yamlx.InFile("f"))
		if _, err := oracle.Nodeadm(t, archive(joining, document("7"))); err == nil || !findings.HasErrors() {
			t.Errorf("%s as a number: nodeadm says %v, and Parse says\n%s", name, err, findings)
		}
	}
	visit(documentField().keys["spec"], []string{"spec"})
}
