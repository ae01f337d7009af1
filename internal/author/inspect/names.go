package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/mime"
)

const maxFileName = 64

// names holds the file names that are taken, in lower case, as some systems compare them.
type names map[string]bool

// claim gives a free name, as near to wanted as every system allows.
func (n names) claim(wanted string) string {
	name := strings.TrimLeft(mime.CleanName(wanted), ".-_")
	name = cmp.Or(strings.TrimRight(name[:min(len(name), maxFileName)], "."), "part")
	if first, _, _ := strings.Cut(strings.ToLower(name), "."); isWindowsDevice(first) {
		name = "part-" + name
	}
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for number := 2; n[strings.ToLower(name)]; number++ {
		name = fmt.Sprintf("%s-%d%s", stem, number, extension)
	}
	n[strings.ToLower(name)] = true
	return name
}

func isWindowsDevice(name string) bool {
	numbered := len(name) == 4 && name[3] >= '0' && name[3] <= '9' && (name[:3] == "com" || name[:3] == "lpt")
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, name)
}

// FileName is the part's own name without the number that a build puts first,
// or else says what the part is.
func FileName(part mime.Part) string {
	if name := mime.CleanName(part.DeclaredName); name != "" {
		if number, stem, _ := strings.Cut(name, "-"); stem != "" && len(number) >= 2 && strings.Trim(number, "0123456789") == "" {
			return stem
		}
		return name
	}
	switch kind := kindOf(part); {
	case kind == "boothook" || yieldsScript(part):
		return kind + scriptExtension(part.Body)
	case kind == "cloud-config" || kind == "nodeconfig":
		return kind + ".yaml"
	case kind == "json-patch":
		return kind + ".json"
	case kind == "part-handler":
		return kind + ".py"
	case kind == "custom":
		return "part"
	default:
		return kind + ".txt"
	}
}

func scriptExtension(script []byte) string {
	if shebang, _, _ := bytes.Cut(script, []byte("\n")); bytes.Contains(shebang, []byte("python")) {
		return ".py"
	}
	return ".sh"
}

func withExtension(name, extension string) string {
	return strings.TrimSuffix(name, extension) + extension
}
