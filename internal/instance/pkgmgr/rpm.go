//go:build linux

package pkgmgr

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const rpmFormat = "--queryformat=%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE} %{ARCH}\n"

// rpm is a package in rpm's database, or in a file.
type rpm struct{ name, epoch, version, release, architecture string }

func readRPM(fields []string) (rpm, bool) {
	if len(fields) != 5 {
		return rpm{}, false
	}
	return rpm{fields[0], fields[1], fields[2], fields[3], fields[4]}, true
}

// installedRPMs first waits for whoever is changing them.
func installedRPMs(ctx context.Context, tools host.Toolbox, held locks) (all []rpm, err error) {
	if err := held.await(ctx, tools); err != nil {
		return nil, err
	}
	listing, err := inventory(ctx, tools, "rpm", "--query", "--all", rpmFormat)
	for _, fields := range listing {
		if r, ok := readRPM(fields); ok {
			all = append(all, r)
		}
	}
	return all, err
}

// answersTo takes the spellings that yum does, with wildcards.
func (r rpm) answersTo(word string) bool {
	spellings := []string{r.name, r.name + "." + r.architecture}
	for _, version := range []string{r.version, r.epoch + ":" + r.version} {
		versioned := r.name + "-" + version
		spellings = append(spellings, versioned, versioned+"-"+r.release, versioned+"-"+r.release+"."+r.architecture)
	}
	return slices.ContainsFunc(spellings, func(spelling string) bool { return matches(word, spelling) })
}

// isNewerThan takes a version without an epoch to be of the package's own.
func (r rpm) isNewerThan(p Package) bool {
	if !strings.Contains(p.Version, ":") {
		return r.name == p.Name && compareEditions(r.version+"-"+r.release, p.Version) > 0
	}
	return r.name == p.Name && compareEditions(r.epoch+":"+r.version+"-"+r.release, p.Version) > 0
}

// EnsureRPMFiles is an [Ensure] whose versions are paths or URLs, which rpm fetches. It checks
// no signature, and skips with a note a file that cannot be read.
func EnsureRPMFiles(ctx context.Context, tools host.Toolbox, packages []Package) ([]string, error) {
	installed, err := installedRPMs(ctx, tools, dnfLocks)
	if err != nil {
		return nil, err
	}
	var pending []Package
	args := []string{"rpm", "--upgrade", "--nosignature", "--replacepkgs"}
	for _, p := range packages {
		output, err := tools.Run(ctx, "rpm", "--query", "--package", "--nosignature", rpmFormat, absolute(p.Version))
		if err != nil && (ctx.Err() != nil || !tools.Host.Has("rpm")) {
			return nil, installError(err, names(packages), nil)
		} else if err != nil {
			tools.Note(fmt.Sprintf("the rpm %s was skipped, because %s could not be read: %v", p.Name, redact.URLs(p.Version), err))
			continue
		}
		if r, _ := readRPM(strings.Fields(output)); !slices.Contains(installed, r) {
			pending, args = append(pending, p), append(args, absolute(p.Version))
		}
	}
	if len(pending) == 0 {
		return nil, nil
	}
	_, err = dnfLocks.run(ctx, tools, args...)
	return names(pending), installError(err, names(pending), nil)
}

// repository is a manager that takes rpms from repositories.
type repository struct {
	locks locks
	// refresh is called only if there is something to do.
	refresh            func(context.Context) error
	install, downgrade func(context.Context, []Package) error
}

// ensure takes the highest of a package's versions, and downgrades to it if need be.
func (m repository) ensure(ctx context.Context, tools host.Toolbox, packages []Package) ([]string, error) {
	before, err := installedRPMs(ctx, tools, m.locks)
	if err != nil {
		return nil, err
	}
	var up, down []Package
	for _, p := range highest(packages) {
		word := Words([]Package{p}, "-")[0]
		switch {
		case slices.ContainsFunc(before, func(r rpm) bool { return r.answersTo(word) }):
		case p.Version != "" && slices.ContainsFunc(before, func(r rpm) bool { return r.isNewerThan(p) }):
			down = append(down, p)
		default:
			up = append(up, p)
		}
	}
	if len(up)+len(down) == 0 {
		return nil, nil
	}
	if m.refresh != nil {
		err = m.refresh(ctx)
	}
	if err == nil && len(up) > 0 {
		err = m.install(ctx, up)
	}
	if err == nil && len(down) > 0 {
		err = m.downgrade(ctx, down)
	}
	if err != nil {
		return nil, err
	}
	// A group, or a name that another package provides, may have been there all along.
	after, err := installedRPMs(ctx, tools, m.locks)
	if err != nil || slices.Equal(before, after) {
		return nil, err
	}
	return names(slices.Concat(up, down)), nil
}

func highest(packages []Package) (best []Package) {
	for _, p := range packages {
		if i := slices.IndexFunc(best, func(b Package) bool { return b.Name == p.Name }); i < 0 {
			best = append(best, p)
		} else if compareEditions(p.Version, best[i].Version) > 0 {
			best[i] = p
		}
	}
	return best
}
