package manifests

import (
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/compose"
)

func TestPlanOnEKSImageNeedsAnAgent(t *testing.T) {
	const stock, own = "{alias: al2023@latest}", "{id: ami-1}"
	for _, c := range []struct {
		image, more string
		missing     bool
	}{
		{stock, "", true},
		{own, "", false},
		{stock, "allow: [agent-missing]", false},
		{stock, "agent: {url: 'https://files.example/a', sha256: " + strings.Repeat("a", 64) + "}", false},
	} {
		spec := "version: 1\ntarget: karpenter\nsteps: [{name: a, run: date}]\n" + c.more
		built, findings := compose.Spec(compose.File{Name: "liftoff.yaml", Data: []byte(spec)}, fstest.MapFS{}, compose.Options{})
		if built == nil {
			t.Fatal(findings)
		}
		got := summary(Read("f", []byte(nodeClass+"  amiSelectorTerms: ["+c.image+"]\n  userData: "+strconv.Quote(string(built)))))
		if strings.HasSuffix(got, "agent-missing@6") != c.missing {
			t.Errorf("%s with %q: %s", c.image, c.more, got)
		}
	}
}
