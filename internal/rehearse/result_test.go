package rehearse

import "testing"

func TestOnlyThisInstancesScriptsAreQuoted(t *testing.T) {
	const (
		lastLine = "Cloud-init v. 22.4.2 finished at Mon"
		builder  = "Cloud-init v. 22.4.2 running 'modules:final' at Mon\nthe builder's\n" + lastLine + "\n"
		own      = "ci-info: lo\nCloud-init v. 22.4.2 running 'modules:final' at Tue\nmine\n"
	)
	for name, c := range map[string]struct{ output, builderLastLine string }{
		"a fresh disk":                  {own, ""},
		"a builder's output":            {builder + own, lastLine},
		"one that has left the log end": {own, lastLine},
	} {
		if got := sinceFinalStage(c.output, c.builderLastLine); got != "mine\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
