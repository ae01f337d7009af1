package install_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
)

func TestMakeWayRemovesOnlyWhatIsLiftoffs(t *testing.T) {
	const opt, usr = "/opt/aws/bin/cfn-signal", "/usr/bin/cfn-signal"
	for name, c := range map[string]struct {
		// had is a file that the image had before liftoff.
		had, wanted, stays string
		replace            []string
		freed              bool
	}{
		"a link":              {wanted: opt, stays: "/opt/aws/bin", freed: true},
		"the other link":      {wanted: usr, stays: opt, freed: true},
		"another helper":      {wanted: "/opt/aws/bin/cfn-init", stays: opt, freed: true},
		"its folder":          {wanted: "/opt/aws/bin", stays: "/opt/aws", freed: true},
		"both folders":        {wanted: "/opt/aws", stays: usr, freed: true},
		"a shared folder":     {had: "/opt/aws/agent", wanted: "/opt/aws", stays: opt},
		"AWS's own":           {had: opt, wanted: opt, stays: opt},
		"AWS's own, replaced": {had: opt, replace: install.Helpers, wanted: opt, stays: opt},
	} {
		t.Run(name, func(t *testing.T) {
			h := host.Host{Root: t.TempDir()}
			if c.had != "" {
				if err := h.WriteFile(c.had, nil, 0o755); err != nil {
					t.Fatal(err)
				}
			}
			if _, err := install.LinkHelpers(h, c.replace...); err != nil {
				t.Fatal(err)
			}
			freed, err := install.MakeWay(h, c.wanted)
			if err != nil || freed != c.freed || h.Exists(c.wanted) == freed || !h.Exists(c.stays) {
				t.Errorf("got %t, %v; %s exists: %t; %s exists: %t", freed, err, c.wanted, h.Exists(c.wanted), c.stays, h.Exists(c.stays))
			}
		})
	}
}

func TestCFNHupGetsAServiceOnlyIfItHasNone(t *testing.T) {
	const unit = "/usr/lib/systemd/system/cfn-hup.service"
	for name, c := range map[string]struct {
		// before and after are files that others write, before liftoff is installed and after.
		before, after string
		replace       []string
		added         bool
	}{
		"a bare image":            {added: true},
		"AWS's unit":              {before: unit, replace: install.Helpers},
		"AWS's init script":       {before: "/etc/init.d/cfn-hup", replace: install.Helpers},
		"pip's cfn-hup, kept":     {before: "/usr/local/bin/cfn-hup"},
		"pip's cfn-hup, replaced": {before: "/usr/local/bin/cfn-hup", replace: install.Helpers, added: true},
		"a template's unit":       {after: unit, added: true},
		"AWS's package, later":    {after: "/opt/aws/bin/cfn-hup", added: true},
	} {
		t.Run(name, func(t *testing.T) {
			h, theirs := host.Host{Root: t.TempDir()}, c.before+c.after
			write := func(name string) {
				if name == "" {
					return
				}
				if err := h.WriteFile(name, []byte("theirs"), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			write(c.before)
			_, err := install.LinkHelpers(h, c.replace...)
			if text, _ := h.ReadFile(unit); err != nil || strings.Contains(string(text), "liftoff cfn-hup") != c.added {
				t.Errorf("got %v, and the unit %q", err, text)
			}
			write(c.after)
			if _, err := install.UnlinkHelpers(h); err != nil || h.Exists(unit) != (theirs == unit) {
				t.Errorf("after removal: %v, and the unit exists: %t", err, h.Exists(unit))
			}
			if text, _ := h.ReadFile(theirs); theirs != "" && string(text) != "theirs" {
				t.Errorf("after removal %s holds %q", theirs, text)
			}
		})
	}
}
