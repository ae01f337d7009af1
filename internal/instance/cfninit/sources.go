//go:build linux

package cfninit

import (
	"archive/tar"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/host"
)

var (
	webURL = lazyregexp.New(`(?i)^https?://`)
	// gitHubArchive wraps its files in a folder that is named after the commit.
	gitHubArchive = lazyregexp.New(`^https?://github\.com/.+/(?:tar|zip)ball/`)
)

func (r *run) unpackSource(ctx context.Context, source initmeta.Source, unpacked *files.Members) error {
	archive, err := r.openSource(ctx, source.URL)
	if err != nil {
		return err
	}
	defer archive.Close()
	name := r.absolute(source.Name)
	made := files.FirstMissing(r.Host, name)
	folder, err := r.Host.OpenFolder(name, asMade, asMade)
	if err == nil {
		defer folder.Close()
		how := files.Unpacking{Owner: host.Owner{UID: os.Geteuid(), GID: os.Getegid()}, Faithful: true, StripTop: gitHubArchive().MatchString(source.URL)}
		how.Placed = unpacked.Below(name)
		if os.Geteuid() == 0 {
			how.OwnerOf = r.tarOwners(ctx)
		}
		err = how.Unpack(ctx, archive, folder)
	}
	if err != nil {
		return fmt.Errorf("could not be unpacked: %w", err)
	}
	return files.RestoreLabels(ctx, r.tools, made)
}

func (r *run) openSource(ctx context.Context, address string) (*os.File, error) {
	if webURL().MatchString(address) {
		return r.download(ctx, address, "")
	}
	archive, err := os.Open(r.Host.Path(r.absolute(address)))
	if err != nil {
		return nil, fmt.Errorf("is neither an HTTP or HTTPS URL nor a file that can be read: %w", err)
	}
	return archive, nil
}

// absolute counts a path from the working directory, which under a trial root is that root.
func (r *run) absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil && r.Host.IsLive() {
		return full
	}
	return filepath.Join("/", name)
}

// tarOwners goes by a member's names where this machine knows them, and otherwise by its numbers.
func (r *run) tarOwners(ctx context.Context) func(*tar.Header) host.Owner {
	db, known := accounts.DB{Toolbox: r.tools}, map[[2]string]int{}
	lookUp := func(database, name string, number int) int {
		id, asked := known[[2]string{database, name}]
		if !asked {
			var err error
			if id, err = db.ID(ctx, database, name); err != nil {
				id = host.Unchanged
			}
			known[[2]string{database, name}] = id
		}
		if id == host.Unchanged {
			return number
		}
		return id
	}
	return func(member *tar.Header) host.Owner {
		return host.Owner{UID: lookUp("passwd", member.Uname, member.Uid), GID: lookUp("group", member.Gname, member.Gid)}
	}
}
