package initrecord

import "testing"

func TestARunFromALoginIsNotTheBoots(t *testing.T) {
	const nobody = "4294967295"
	for _, c := range []struct {
		first, own string
		want       Origin
	}{{nobody, nobody, FromBoot}, {nobody, "1000", FromLogin}, {"1000", "1000", FromBoot}} {
		h := newHost(t)
		must(t, h.WriteFile("/proc/1/loginuid", []byte(c.first), 0o644))
		must(t, h.WriteFile("/proc/self/loginuid", []byte(c.own), 0o644))
		Begin(h, Call{})
		if got := Runs(h)[0].Origin; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
