package guesttest

import "testing"

func TestQuickCoversSubtestsAndNoOthers(t *testing.T) {
	t.Run("a", func(t *testing.T) { Quick(t) })
	for suffix, want := range map[string]bool{"/a": true, "/a/b/c": true, "": false, "/ab": false, "/b/a": false} {
		if got := isQuick(t.Name() + suffix); got != want {
			t.Errorf("%q: quick is %t", suffix, got)
		}
	}
}
