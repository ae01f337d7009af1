package install_test

import (
	"testing"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
)

func TestMakeWayRemovesOnlyWhatIsLiftoffs(t *testing.T) {
	const opt, usr = "/opt/aws/bin/cfn-signal", "/usr/bin/cfn-signal"
	for name, c := range map[string]struct {
		// had is a file that the image had before liftoff.
		had, wanted, stays string
		replace, freed     bool
	}{
		"a link":              {wanted: opt, stays: "/opt/aws/bin", freed: true},
		"the other link":      {wanted: usr, stays: opt, freed: true},
		"its folder":          {wanted: "/opt/aws/bin", stays: "/opt/aws", freed: true},
		"both folders":        {wanted: "/opt/aws", stays: usr, freed: true},
		"a shared folder":     {had: "/opt/aws/agent", wanted: "/opt/aws", stays: opt},
		"AWS's own":           {had: opt, wanted: opt, stays: opt},
		"AWS's own, replaced": {had: opt, replace: true, wanted: opt, stays: opt},
	} {
		t.Run(name, func(t *testing.T) {
			h := host.Host{Root: t.TempDir()}
			if c.had != "" {
				if err := h.WriteFile(c.had, nil, 0o755); err != nil {
					t.Fatal(err)
				}
			}
			if _, err := install.LinkCFNSignal(h, c.replace); err != nil {
				t.Fatal(err)
			}
			freed, err := install.MakeWay(h, c.wanted)
			if err != nil || freed != c.freed || h.Exists(c.wanted) == freed || !h.Exists(c.stays) {
				t.Errorf("got %t, %v; %s exists: %t; %s exists: %t", freed, err, c.wanted, h.Exists(c.wanted), c.stays, h.Exists(c.stays))
			}
		})
	}
}
