package install

import (
	"fmt"
	"os"
	"syscall"

	"github.com/liftoff/liftoff/internal/host"
)

// asideSuffix marks a cfn-signal that liftoff has replaced.
const asideSuffix = ".aws"

var cfnSignalPlaces = []struct {
	name   string
	create bool
}{
	{"/opt/aws/bin/cfn-signal", true},
	{"/usr/bin/cfn-signal", true},
	// pip puts AWS's own here, ahead of /usr/bin on the PATH.
	{"/usr/local/bin/cfn-signal", false},
}

// LinkCFNSignal gives the binary the name cfn-signal where templates look for it.
// It returns a sentence for each place.
func LinkCFNSignal(h host.Host, replace bool) (notes []string, err error) {
	for _, place := range cfnSignalPlaces {
		target, _ := os.Readlink(h.Path(place.name))
		foreign := h.Exists(place.name) && target != Binary
		switch {
		case foreign && !replace:
			notes = append(notes, fmt.Sprintf("Kept the existing %s; --replace-cfn-signal replaces it.", place.name))
			continue
		case foreign:
			if err := os.Rename(h.Path(place.name), h.Path(place.name+asideSuffix)); err != nil {
				return notes, err
			}
			notes = append(notes, fmt.Sprintf("Moved %s to %[1]s%s.", place.name, asideSuffix))
		case !place.create:
			continue
		}
		if err := h.Symlink(Binary, place.name); err != nil {
			return notes, err
		}
		notes = append(notes, "Linked "+place.name+".")
	}
	return notes, nil
}

// UnlinkCFNSignal undoes LinkCFNSignal, and puts back what that moved aside. It
// returns a sentence for each program put back.
func UnlinkCFNSignal(h host.Host) (notes []string, err error) {
	for _, place := range cfnSignalPlaces {
		if target, _ := os.Readlink(h.Path(place.name)); target != Binary {
			continue
		}
		if h.Exists(place.name + asideSuffix) {
			err = os.Rename(h.Path(place.name+asideSuffix), h.Path(place.name))
			notes = append(notes, "Put the earlier "+place.name+" back.")
		} else {
			err = h.Remove(place.name)
		}
		if err != nil {
			return nil, err
		}
	}
	// These stay if they hold anything, or are links.
	_ = syscall.Rmdir(h.Path("/opt/aws/bin"))
	_ = syscall.Rmdir(h.Path("/opt/aws"))
	return notes, nil
}
