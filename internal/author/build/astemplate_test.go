package build

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
)

func TestMayDeferAgreesWithDeferOnSize(t *testing.T) {
	// Gzip shrinks this to nothing, but a plan that holds a ref cannot be compressed.
	large := "version: 1\nenv: {A: " + strings.Repeat("a", 17_000) + ", B: {ref: B}}\n"
	for text, want := range map[string]diag.Severity{large + "signal: {resource: Web}\n": diag.Error, large: diag.Warning} {
		s := spec.Load("web.yaml", []byte(text))
		deferred := Spec(s, nil, Options{}, Defer)
		for _, unfilled := range []Unfilled{Leave, Show} {
			got := Spec(s, nil, Options{MayDefer: true}, unfilled)
			if len(got.Findings) != 1 || got.Findings[0].Severity != want || got.Findings[0].Message != deferred.Findings[0].Message || got.FilledSize < 17_000 {
				t.Errorf("got %d bytes and %s, want as a %s: %s", got.FilledSize, got.Findings, want, deferred.Findings)
			}
		}
	}
	if got := Spec(spec.Load("web.yaml", []byte(large)), nil, Options{MayDefer: true, Set: map[string]string{"B": "b"}}, Leave); len(got.Findings) > 0 {
		t.Errorf("with its refs filled: %s", got.Findings)
	}
}
