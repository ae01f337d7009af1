//go:build linux

package standalone

import (
	"context"
	"fmt"
	"os"
)

func (m *Machine) setTimezone() action {
	zone := m.Settings.Timezone
	if zone == "" {
		return nil
	}
	return func(ctx context.Context) error {
		rules := "/usr/share/zoneinfo/" + zone
		if info, err := os.Stat(m.Host.Path(rules)); err != nil || info.IsDir() {
			return fmt.Errorf("there is no time zone at %s: check the name and its letter case, and that the image has tzdata", rules)
		}
		if err := m.Host.Symlink(rules, "/etc/localtime"); err != nil || m.distribution().family == "redhat" {
			return err
		}
		return m.setText(ctx, "/etc/timezone", zone+"\n")
	}
}
