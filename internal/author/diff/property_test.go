package diff

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/liftoff/liftoff/mime"
)

func randomParts(r *rand.Rand) (parts []mime.Part) {
	types := []string{mime.TypeScript, mime.TypeScriptPerBoot, mime.TypeBoothook, mime.TypeCloudConfig}
	for i := range 1 + r.IntN(6) {
		p := mime.Part{Type: types[r.IntN(len(types))], Name: fmt.Sprintf("%02d-p%d", i, i), Body: []byte("#!/bin/sh\n")}
		format := "echo %d\n"
		if p.Type == mime.TypeCloudConfig {
			p.Body, format = fmt.Appendf(nil, "#cloud-config\nkey%d:\n", i), "- %d\n"
		}
		for range 1 + r.IntN(12) {
			p.Body = fmt.Appendf(p.Body, format, r.IntN(4))
		}
		parts = append(parts, p)
	}
	return parts
}

func encode(r *rand.Rand, parts []mime.Part) string {
	var leaves []string
	for _, p := range parts {
		switch r.IntN(3) {
		case 0:
			leaves = append(leaves, leaf(p.Type, p.Name, string(p.Body)))
		case 1:
			leaves = append(leaves, "Content-Transfer-Encoding: base64\n"+leaf(p.Type, p.Name, base64.StdEncoding.EncodeToString(p.Body)))
		default:
			leaves = append(leaves, "Content-Transfer-Encoding: quoted-printable\n"+leaf(p.Type, p.Name, strings.ReplaceAll(string(p.Body), " ", "=20")))
		}
	}
	if r.IntN(2) == 0 {
		return string(mime.Gzip([]byte(archive(leaves...))))
	}
	return archive(leaves...)
}

func TestEncodingIsBytesOnlyAndAnEditIsNot(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		parts := randomParts(r)
		written, err := mime.Write(parts)
		if err != nil {
			t.Fatal(err)
		}
		if result := compare(t, string(written), encode(r, parts)); result.Outcome != BytesOnly {
			t.Fatalf("seed %d, encoded again:\n%s", seed, result.Text(false))
		}
		i := r.IntN(len(parts))
		want := Changed
		switch isConfig := parts[i].Type == mime.TypeCloudConfig; {
		case r.IntN(3) == 0 && len(parts) > 1:
			parts, want = slices.Delete(parts, i, i+1), Removed
		case isConfig:
			parts[i].Body, want = append(parts[i].Body, "- 9\n"...), Added
		case r.IntN(2) == 0:
			parts[i].Name += "x"
		default:
			parts[i].Body[len(parts[i].Body)-2] = '9'
		}
		result := compare(t, string(written), encode(r, parts))
		if result.Outcome != Different || slices.ContainsFunc(result.Changes, func(c Change) bool { return c.Action != want }) {
			t.Fatalf("seed %d, want only %s:\n%s", seed, want, result.Text(false))
		}
	}
}

func TestSwappingSidesSwapsAddedAndRemovedParts(t *testing.T) {
	tally := func(r Result, action Action) int {
		return len(slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return c.Action != action || c.Section == CloudConfig }))
	}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		a, b := encode(r, randomParts(r)), encode(r, randomParts(r))
		there, back := compare(t, a, b), compare(t, b, a)
		for action, mirror := range map[Action]Action{Added: Removed, Removed: Added, Changed: Changed, Reordered: Reordered} {
			if there.Outcome != back.Outcome || tally(there, action) != tally(back, mirror) {
				t.Fatalf("seed %d:\n%s\n%s", seed, there.Text(false), back.Text(false))
			}
		}
	}
}

func TestHunksTurnOldIntoNew(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 2))
		var old, want, got []string
		rate := 2 + r.IntN(30)
		for range 1 + r.IntN(400) {
			line := fmt.Sprintln(r.IntN(9))
			if old = append(old, line); r.IntN(rate) > 0 {
				want = append(want, line)
			}
			if r.IntN(rate) == 0 {
				want = append(want, fmt.Sprintln(r.IntN(9)))
			}
		}
		at := 0
		for _, line := range new(comparison).unified(strings.Join(old, ""), strings.Join(want, ""), false) {
			var start int
			if _, err := fmt.Sscanf(line, "@@ -%d", &start); err == nil {
				got, at = append(got, old[at:start-1]...), start-1
				continue
			}
			if line[0] != '-' {
				got = append(got, line[1:]+"\n")
			}
			if line[0] != '+' {
				at++
			}
		}
		if got = append(got, old[at:]...); !slices.Equal(got, want) {
			t.Fatalf("seed %d: the hunks give %q, not %q", seed, got, want)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add(archive(script("01-a", "a"), config("runcmd: [a, [b, c]]\nusers: [default, {name: a}]")), "#!/bin/sh\ntoken:\n  \x1b\n")
	f.Add("#cloud-config\nwrite_files: [{path: /a, encoding: b64, content: aGk=}, 1, []]", "#cloud-config\nwrite_files: {\"\\e\": ~}")
	f.Add("#cloud-boothook\n#!/bin/sh\n#liftoff-plan {\"version\":1}\n", "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		a, errA := Read([]byte(before))
		b, errB := Read([]byte(after))
		if errA != nil || errB != nil {
			return
		}
		there, back := Compare(a, b), Compare(b, a)
		if there.Outcome != back.Outcome || (there.Outcome == Identical) != (before == after) {
			t.Errorf("%s one way, %s the other", there.Outcome, back.Outcome)
		}
		if text := there.Text(false); strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("a control character in %q", text)
		}
	})
}
