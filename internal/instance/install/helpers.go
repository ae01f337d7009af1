package install

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// CFNSignal is the helper that can be replaced on its own.
const CFNSignal = "cfn-signal"

// Helpers are the programs of aws-cfn-bootstrap that the binary stands in for.
var Helpers = selfsignal.Helpers

const (
	awsFolder = "/opt/aws"
	awsBin    = awsFolder + "/bin"
	// pipBin is where pip puts AWS's own, ahead of /usr/bin on the PATH.
	pipBin = "/usr/local/bin"

	// asideSuffix marks a helper that liftoff has replaced.
	asideSuffix = ".aws"
)

var helperFolders = []string{awsBin, "/usr/bin", pipBin}

// LinkHelpers gives the binary the names of the Helpers where templates look for them, and
// gives cfn-hup a service. It keeps a program that is there, unless replace names that
// helper. It returns sentences about what it did.
func LinkHelpers(h host.Host, replace ...string) (notes []string, err error) {
	for _, helper := range Helpers {
		for _, folder := range helperFolders {
			name := path.Join(folder, helper)
			switch foreign := isForeign(h, name); {
			case foreign && !slices.Contains(replace, helper):
				notes = append(notes, fmt.Sprintf("Kept the existing %s; --replace-cfn-helpers replaces it.", name))
				continue
			case foreign:
				if err := os.Rename(h.Path(name), h.Path(name+asideSuffix)); err != nil {
					return notes, err
				}
				notes = append(notes, fmt.Sprintf("Moved %s to %[1]s%s.", name, asideSuffix))
			case folder == pipBin:
				continue
			}
			if err := h.Symlink(Binary, name); err != nil {
				return notes, err
			}
			notes = append(notes, "Linked "+name+".")
		}
	}
	added, err := addHupService(h)
	if added {
		notes = append(notes, "Added "+hupUnitFile+", which is not enabled.")
	}
	return notes, err
}

// UnlinkHelpers undoes LinkHelpers, and puts back what that moved aside. It
// returns a sentence for each program put back.
func UnlinkHelpers(h host.Host) (notes []string, err error) {
	for _, name := range helpersIn(helperFolders...) {
		if !isOurs(h, name) {
			continue
		}
		if h.Exists(name + asideSuffix) {
			err = os.Rename(h.Path(name+asideSuffix), h.Path(name))
			notes = append(notes, "Put the earlier "+name+" back.")
		} else {
			err = h.Remove(name)
		}
		if err != nil {
			return nil, err
		}
	}
	// These stay if they hold anything, or are links.
	_ = syscall.Rmdir(h.Path(awsBin))
	_ = syscall.Rmdir(h.Path(awsFolder))
	return notes, removeHupService(h)
}

// MakeWay frees a name that only LinkHelpers has taken, for a script that makes
// it too: one of the links, or a folder that holds nothing else. It reports whether it has.
func MakeWay(h host.Host, name string) (bool, error) {
	doomed, onlyOurs := addedAt(h, name)
	if !onlyOurs {
		return false, nil
	}
	for _, name := range doomed {
		if err := os.Remove(h.Path(name)); err != nil {
			return false, err
		}
	}
	return true, nil
}

// addedAt lists what is at a name, with each folder after its contents, if LinkHelpers added it all.
func addedAt(h host.Host, name string) (names []string, onlyOurs bool) {
	if name != awsFolder && name != awsBin {
		return []string{name}, slices.Contains(helpersIn(helperFolders...), name) && isAdded(h, name)
	}
	if info, err := os.Lstat(h.Path(name)); err != nil || !info.IsDir() {
		return nil, false
	}
	for _, entry := range h.List(name) {
		inner, onlyOurs := addedAt(h, path.Join(name, entry))
		if !onlyOurs {
			return nil, false
		}
		names = append(names, inner...)
	}
	return append(names, name), len(names) > 0
}

// StandInForPip links each helper where pip would put it, unless something is there.
func StandInForPip(h host.Host) (err error) {
	for _, name := range helpersIn(pipBin) {
		if !h.Exists(name) {
			err = errors.Join(err, h.Symlink(Binary, name))
		}
	}
	return err
}

func helpersIn(folders ...string) (names []string) {
	for _, folder := range folders {
		for _, helper := range Helpers {
			names = append(names, path.Join(folder, helper))
		}
	}
	return names
}

func isOurs(h host.Host, name string) bool {
	target, _ := os.Readlink(h.Path(name))
	return target == Binary
}

func isForeign(h host.Host, name string) bool { return h.Exists(name) && !isOurs(h, name) }

// isAdded is false where AWS's own was moved aside: that name was taken before liftoff came.
func isAdded(h host.Host, name string) bool { return isOurs(h, name) && !h.Exists(name+asideSuffix) }
