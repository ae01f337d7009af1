package cfninit

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func FuzzLookup(f *testing.F) {
	f.Add(`{"a.b": {"c": [1]}}`, `a\.b.c`)
	f.Add(`[]`, `.\`)
	f.Fuzz(func(t *testing.T, metadata, key string) {
		if value, err := Lookup([]byte(metadata), key); (err == nil) == (len(value) == 0) {
			t.Errorf("got %q and %v", value, err)
		}
	})
}

func TestLookupReachesAnyKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-c.: é]{1,5}`), 1, 4).Draw(t, "names")
		metadata, key := `"found"`, ""
		for _, name := range names {
			quoted, _ := json.Marshal(name)
			metadata, key = "{"+string(quoted)+": "+metadata+"}", "."+strings.ReplaceAll(name, ".", `\.`)+key
		}
		if value, err := Lookup([]byte(metadata), key[1:]); string(value) != "found" {
			t.Fatalf("%s in %s gave %q and %v", key[1:], metadata, value, err)
		}
	})
}
