package script

import (
	"slices"
	"strings"
)

// Whole is what the user data around a script does. One script's command may be installed,
// or have its options set, by any other part. The zero value is empty.
type Whole struct {
	// Written has the path of each file that cloud-config or a spec writes.
	Written []string
	// Packages has the packages that cloud-config installs.
	Packages map[string]bool
	// HasNodeConfig says that the user data is for nodeadm.
	HasNodeConfig bool

	texts    []string
	searched map[string]bool
}

// Add takes the text of a script, a file or a setting. It must come before any check.
func (w *Whole) Add(text string) { w.texts = append(w.texts, text) }

func (w *Whole) lists(name string) bool { return w != nil && w.Packages[name] }

// mentions searches once for each text, however many scripts ask.
func (w *Whole) mentions(wanted string) bool {
	if w == nil {
		return false
	}
	found, searched := w.searched[wanted]
	if !searched {
		if w.searched == nil {
			w.searched = map[string]bool{}
		}
		found = slices.ContainsFunc(w.texts, func(text string) bool { return strings.Contains(text, wanted) })
		w.searched[wanted] = found
	}
	return found
}
