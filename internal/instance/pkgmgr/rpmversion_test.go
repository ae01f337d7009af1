//go:build linux

package pkgmgr

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var oldestFirst = []string{
	"0.9", "1.0~~a", "1.0~rc1", "1.0", "1.0^git1", "1.0A", "1.0a", "1.0.1", "1.2-1.amzn2", "1.2-1.amzn2.0.1", "1.2-10", "1.09", "1.10",
	"1.99999999999999999999", "2", "1:0.1", "10:0.1",
}

func TestEditionsAreOrderedAsRPMOrdersThem(t *testing.T) {
	if _, err := exec.LookPath("rpm"); err != nil {
		guesttest.Skip(t, "rpm is not installed")
	}
	var pairs, script []string
	for _, a := range oldestFirst {
		for _, b := range oldestFirst {
			pairs = append(pairs, fmt.Sprintf("%s %s %d", a, b, compareEditions(a, b)))
			script = append(script, fmt.Sprintf(`print("%s %s " .. rpm.vercmp("%[1]s", "%[2]s") .. "\n")`, a, b))
		}
	}
	out, err := exec.CommandContext(t.Context(), "rpm", "--eval", "%{lua:"+strings.Join(script, " ")+"}").Output()
	answers := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(answers) != len(pairs) {
		t.Fatalf("rpm gave %d answers for %d pairs: %v", len(answers), len(pairs), err)
	}
	for i, got := range pairs {
		if got != answers[i] {
			t.Errorf("got %q, and rpm says %q", got, answers[i])
		}
	}
}

func FuzzCompareEditions(f *testing.F) {
	for i, edition := range oldestFirst[1:] {
		f.Add(oldestFirst[i], edition)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if compareEditions(a, b) != -compareEditions(b, a) || compareEditions(a, a) != 0 {
			t.Errorf("%q and %q have no order", a, b)
		}
	})
}
