package install

import (
	_ "embed"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	cfnHup      = "cfn-hup"
	hupUnit     = cfnHup + ".service"
	hupUnitFile = "/usr/lib/systemd/system/" + hupUnit

	// hupUnitMark starts the unit in every release, and tells it from a template's or AWS's.
	hupUnitMark = "# Written by liftoff install"
)

//go:embed cfn-hup.service
var hupUnitText []byte

// addHupService stands in for the unit or init script that AWS's package ships, which
// templates start by name. Like the links, it belongs to no package, so AWS's can overwrite it.
func addHupService(h host.Host) (added bool, err error) {
	keptAWS := slices.ContainsFunc(helperFolders, func(folder string) bool { return isForeign(h, path.Join(folder, cfnHup)) })
	others := []string{hupUnitFile, "/lib/systemd/system/" + hupUnit, "/etc/systemd/system/" + hupUnit, "/etc/init.d/" + cfnHup}
	if keptAWS || !hasOurHupUnit(h) && slices.ContainsFunc(others, h.Exists) {
		return false, nil
	}
	err = h.WriteFile(hupUnitFile, hupUnitText, 0o644)
	return err == nil, err
}

func removeHupService(h host.Host) error {
	if !hasOurHupUnit(h) {
		return nil
	}
	if h.Exists("/etc/systemd/system/" + hupUnit) {
		return h.Remove(hupUnitFile) // What is enabled is the owner's unit.
	}
	return errors.Join(h.Disable(hupUnitFile), h.Remove(hupUnitFile))
}

func hasOurHupUnit(h host.Host) bool {
	text, _ := h.ReadFile(hupUnitFile)
	return strings.HasPrefix(string(text), hupUnitMark)
}
