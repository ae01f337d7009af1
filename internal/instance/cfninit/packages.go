//go:build linux

package cfninit

import (
	"context"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/pkgmgr"
)

// installPackages sees to the packages of one manager, and returns the names of those that it changed.
func installPackages(ctx context.Context, tools host.Toolbox, section initmeta.Packages) (changed []string, err error) {
	var packages []pkgmgr.Package
	for _, p := range section.List {
		// To apt-get, a dash at the end means to remove the package.
		if p.Name == "" || strings.HasPrefix(p.Name, "-") || section.Name == initmeta.Apt && strings.HasSuffix(p.Name, "-") {
			return nil, fmt.Errorf("%q is not the name of a package", p.Name)
		}
		// The reader has warned of an rpm that names no file.
		if len(p.Versions) == 0 && section.Name != initmeta.RPM {
			packages = append(packages, pkgmgr.Package{Name: p.Name})
		}
		for _, version := range p.Versions {
			packages = append(packages, pkgmgr.Package{Name: p.Name, Version: version})
		}
	}
	ensure := map[string]pkgmgr.Ensure{
		initmeta.RPM:      pkgmgr.EnsureRPMFiles,
		initmeta.Apt:      pkgmgr.EnsureApt,
		initmeta.Yum:      pkgmgr.EnsureYum,
		initmeta.Zypper:   pkgmgr.EnsureZypper,
		initmeta.Python:   pkgmgr.EnsurePython,
		initmeta.RubyGems: pkgmgr.EnsureGems,
	}[section.Name]
	return ensure(ctx, tools, packages)
}
