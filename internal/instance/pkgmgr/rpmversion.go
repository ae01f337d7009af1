//go:build linux

package pkgmgr

import (
	"cmp"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// compareEditions orders two of [epoch:]version[-release]. Releases count only if both have one.
func compareEditions(a, b string) int {
	epochA, versionA, releaseA := splitEdition(a)
	epochB, versionB, releaseB := splitEdition(b)
	order := cmp.Or(compareVersions(epochA, epochB), compareVersions(versionA, versionB))
	if order != 0 || releaseA == "" || releaseB == "" {
		return order
	}
	return compareVersions(releaseA, releaseB)
}

func splitEdition(edition string) (epoch, version, release string) {
	epoch, rest, found := strings.Cut(edition, ":")
	if !found {
		epoch, rest = "0", edition
	}
	version, release, _ = strings.Cut(rest, "-")
	return epoch, version, release
}

var segment = lazyregexp.New(`[0-9]+|[A-Za-z]+|[~^]`)

// The kinds of segment in a version, from the oldest. Any other character only separates.
const (
	tilde = iota
	end
	caret
	letters
	number
)

// compareVersions orders as rpm does.
func compareVersions(a, b string) int {
	as, bs := append(segment().FindAllString(a, -1), ""), append(segment().FindAllString(b, -1), "")
	for i := range min(len(as), len(bs)) {
		x, y := as[i], bs[i]
		order := cmp.Compare(kindOf(x), kindOf(y))
		if order == 0 && kindOf(x) == number {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			order = cmp.Compare(len(x), len(y))
		}
		if order = cmp.Or(order, cmp.Compare(x, y)); order != 0 {
			return order
		}
	}
	return 0
}

func kindOf(segment string) int {
	switch {
	case segment == "":
		return end
	case segment == "~":
		return tilde
	case segment == "^":
		return caret
	case segment[0] <= '9':
		return number
	}
	return letters
}
