package embedded

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wording"
)

// mostListed bounds the names in a message, since a plan may have thousands.
const mostListed = 10

// Listed gives the first names, and counts the rest.
func Listed(names []string) string {
	listed := strings.Join(names[:min(len(names), mostListed)], ", ")
	if len(names) > mostListed {
		listed += fmt.Sprintf(" and %d more", len(names)-mostListed)
	}
	return listed
}

// Choose picks the user data of a name. With no name, the file must have only one.
func Choose(all []UserData, name string) (UserData, error) {
	var names []string
	var matching []UserData
	for _, u := range all {
		if u.Name == name || name == "" && !u.Absent {
			matching = append(matching, u)
		}
		if name != "" || !u.Absent {
			names = append(names, u.Name)
		}
	}
	if names = slices.Compact(names); len(matching) == 1 {
		return matching[0], nil
	}
	listed := Listed(names)
	switch meant := wording.Closest(name, names); {
	case len(all) == 0, name == "" && len(matching) == 0:
		return UserData{}, errors.New("it holds no user data")
	case len(matching) > 1 && (name != "" || len(names) == 1):
		return UserData{}, fmt.Errorf("it holds %d user data named %s: put the one that you mean in a file of its own", len(matching), matching[0].Name)
	case name == "":
		return UserData{}, fmt.Errorf("it holds several user data, so pick one with --resource: %s", listed)
	case meant != "":
		return UserData{}, fmt.Errorf("it holds no user data named %q: did you mean %s?", name, meant)
	}
	return UserData{}, fmt.Errorf("it holds no user data named %q, only %s", name, listed)
}
