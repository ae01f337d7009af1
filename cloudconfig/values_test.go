package cloudconfig_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/cloudconfig"
)

const sample = "a: &shared {x: 1}\nb: *shared\nlist: [p, q]\nmode: 0644\nnothing:\n"

func whole(t rapid.TB, config cloudconfig.Config) string {
	var text json.RawMessage
	if _, err := config.Get(&text); err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSetChangesOnePlaceInACopy(t *testing.T) {
	config, _ := cloudconfig.Parse("c.yaml", []byte(sample))
	before := whole(t, config)
	for _, c := range []struct {
		value          any
		path, old, now string
	}{
		{2, "a x", `"a":{"x":1}`, `"a":{"x":2}`},
		{"yes", "list 1", `"q"`, `"yes"`},
		{nil, "list 0", `"p",`, ``},
		{nil, "mode", `"mode":420,`, ``},
		{nil, "absent deeper", ``, ``},
		{true, "nothing a.b", `null`, `{"a.b":true}`},
		{json.RawMessage("null"), "mode", `420`, `null`},
	} {
		changed, err := config.Set(c.value, strings.Fields(c.path)...)
		if got, want := whole(t, changed), strings.Replace(before, c.old, c.now, 1); err != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", c.path, got, err, want)
		}
	}
	if after := whole(t, config); after != before {
		t.Errorf("the original became %s", after)
	}
}

func TestSetRefuses(t *testing.T) {
	config, _ := cloudconfig.Parse("c.yaml", []byte(sample))
	for _, c := range []struct {
		value      any
		path, want string
	}{
		{1, "", "at least one key"},
		{1, "list 2", "length 2"},
		{1, "list name", "no index"},
		{1, "mode x", "single value"},
		{1, "merge_how", "merge rule"},
		{1, strings.Repeat("k ", 100), "steps"},
		{func() {}, "a", "unsupported type"},
		{strings.Repeat("x", 1<<20), "a", "larger"},
	} {
		kept, err := config.Set(c.value, strings.Fields(c.path)...)
		if err == nil || !strings.Contains(err.Error(), c.want) || whole(t, kept) != whole(t, config) {
			t.Errorf("%s: got %v, want %q and no change", c.path, err, c.want)
		}
	}
}

func TestGetTellsAbsentFromMistyped(t *testing.T) {
	config, _ := cloudconfig.Parse("c.yaml", []byte(sample))
	var text string
	for _, path := range []string{"absent", "list 2", "list -1", "mode x"} {
		if found, err := config.Get(&text, strings.Fields(path)...); found || err != nil {
			t.Errorf("%s: got %v and %v", path, found, err)
		}
	}
	if found, err := config.Get(&text, "a", "x"); !found || err == nil || !strings.Contains(err.Error(), "a.x") {
		t.Errorf("a number as a string: got %v and %v", found, err)
	}
}

func TestWhatIsSetSurvivesWriting(t *testing.T) {
	type value struct {
		Texts  map[string]string
		Number float64
	}
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("a1 \n\t:#-'\"<=~"))),
		rapid.SampledFrom([]string{"yes", "0644", "1:30", "null", "<<", "=", "2020-01-01", "1e3"}))
	rapid.Check(t, func(t *rapid.T) {
		key := text.Draw(t, "key")
		want := value{rapid.MapOf(text, text).Draw(t, "texts"), rapid.OneOf(rapid.Float64Range(-1e9, 1e9), rapid.Just(1e21), rapid.Just(1e-7)).Draw(t, "number")}
		config, err := cloudconfig.Config{}.Set(want, key)
		if err != nil {
			t.Fatal(err)
		}
		written, _ := config.Bytes()
		reread, findings := cloudconfig.Parse("c.yaml", written)
		var got value
		if _, err := reread.Get(&got, key); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, %v and %v from\n%s", got, err, findings, written)
		}
	})
}

func TestSetWritesNeitherANullNorAnIndexAsAKey(t *testing.T) {
	config, _ := cloudconfig.Parse("a.yaml", []byte("#cloud-config\npackages: [jq]\n"))
	if _, err := config.Set("/bin/sh", "users", "0", "shell"); err == nil {
		t.Error("an item of a list that is not there was set")
	}
	if emptied, err := config.Set([]string(nil), "packages"); err != nil || len(emptied.Keys()) > 0 {
		t.Errorf("a nil slice leaves %v, %v", emptied.Keys(), err)
	}
}
