package ccsubset

import (
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Packages is what the package manager is to do.
type Packages struct {
	Install                           []Package
	Update, Upgrade, RebootIfRequired bool
}

// Package is something to install. Its Name cannot be taken for an option.
type Package struct {
	Name, Version string
	// AptOnly marks one that was listed under apt.
	AptOnly bool
}

func readPackages(top value) Packages {
	either := func(what string) bool {
		current, old := top.get("package_"+what).flag(false), top.get("apt_"+what).flag(false)
		return current || old
	}
	packages := Packages{Update: either("update"), Upgrade: either("upgrade"), RebootIfRequired: either("reboot_if_required")}
	for _, entry := range top.get("packages").oneOrMore() {
		if !entry.is(yamlx.Map) {
			packages.Install = append(packages.Install, readPackage(entry, false)...)
			continue
		}
		for _, item := range entry.get("apt").oneOrMore() {
			packages.Install = append(packages.Install, readPackage(item, true)...)
		}
	}
	return packages
}

// readPackage returns nothing for an entry that is wrong.
func readPackage(entry value, aptOnly bool) []Package {
	if !entry.isSet() {
		entry.emptyEntry()
		return nil
	}
	words := entry.texts()
	if len(words) == 1 {
		words = append(words, "")
	}
	if len(words) != 2 || words[0] == "" || words[0][0] == '-' || strings.ContainsFunc(words[0]+words[1], unicode.IsControl) {
		entry.mustBe("a package's name, or [name, version]")
		return nil
	}
	return []Package{{Name: words[0], Version: words[1], AptOnly: aptOnly}}
}
