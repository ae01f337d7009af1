package install

import (
	"fmt"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// pipPlace is where pip puts AWS's own, ahead of /usr/bin on the PATH.
const pipPlace = "/usr/local/bin/cfn-signal"

// asideSuffix marks a cfn-signal that liftoff has replaced.
const asideSuffix = ".aws"

var cfnSignalPlaces = []struct {
	name   string
	create bool
}{
	{"/opt/aws/bin/cfn-signal", true},
	{"/usr/bin/cfn-signal", true},
	{pipPlace, false},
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

// MakeWay frees a name that only LinkCFNSignal has taken, for a script that makes
// it too: one of the links, or a folder that holds nothing else. It reports whether it has.
func MakeWay(h host.Host, name string) (bool, error) {
	for _, place := range cfnSignalPlaces {
		if !strings.HasPrefix(place.name+"/", name+"/") || !holdsOnly(h, name, place.name) {
			continue
		}
		// If AWS's own was moved aside, the name was taken before liftoff came.
		if target, _ := os.Readlink(h.Path(place.name)); target != Binary || h.Exists(place.name+asideSuffix) {
			continue
		}
		for doomed := place.name; len(doomed) >= len(name); doomed = path.Dir(doomed) {
			if err := os.Remove(h.Path(doomed)); err != nil {
				return false, err
			}
		}
		return true, nil
	}
	return false, nil
}

// StandInForPip links cfn-signal where pip would put it, unless something is there.
func StandInForPip(h host.Host) error {
	if h.Exists(pipPlace) {
		return nil
	}
	return h.Symlink(Binary, pipPlace)
}

// holdsOnly reports whether top is the file, or real folders that lead to nothing else.
func holdsOnly(h host.Host, top, file string) bool {
	for folder := path.Dir(file); len(folder) >= len(top); folder = path.Dir(folder) {
		entries, _ := os.ReadDir(h.Path(folder))
		if info, err := os.Lstat(h.Path(folder)); err != nil || !info.IsDir() || len(entries) != 1 {
			return false
		}
	}
	return true
}
