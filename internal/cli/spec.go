package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
)

// baseDirFlag adds --base-dir, which [loadSpec] acts on.
func baseDirFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().Func("base-dir", "let a spec's files, and what it extends, come from anywhere in `DIR` (default: the spec's own folder)", func(value string) error {
		switch info, err := os.Stat(value); {
		case err != nil:
			return withoutPath(err)
		case !info.IsDir():
			return errors.New("it is not a folder")
		}
		*dir = value
		return nil
	})
}

// loadSpec reads a spec with those that it extends. baseDir is empty for the spec's own folder.
func loadSpec(file build.File, baseDir string) (*spec.Spec, error) {
	own, within := filepath.Dir(file.Name), "."
	if baseDir != "" {
		var err error
		if within, err = spec.DirWithin(baseDir, own); err != nil {
			return nil, usageErrorf("--base-dir %s does not hold %s: name the spec's folder, or one above it", baseDir, file.Name)
		}
	}
	root, err := os.OpenRoot(cmp.Or(baseDir, own))
	if err != nil {
		return nil, fmt.Errorf("cannot open the spec's folder: %w", err)
	}
	defer root.Close()
	s := spec.Load(file.Name, file.Data).In(root.FS(), filepath.ToSlash(within))
	s.Root = root.Name()
	return s, nil
}

// buildSpec takes a spec from [loadSpec].
func buildSpec(s *spec.Spec, options build.Options, unfilled build.Unfilled, output string) (build.Result, error) {
	built, _, err := buildSpecReading(s, options, unfilled, output)
	return built, err
}

// buildSpecReading also names the files and folders that the build read.
func buildSpecReading(s *spec.Spec, options build.Options, unfilled build.Unfilled, output string) (_ build.Result, read []string, _ error) {
	folder, err := os.OpenRoot(s.Root)
	if err != nil {
		return build.Result{}, nil, fmt.Errorf("cannot open the spec's folder: %w", err)
	}
	watched := &watchedFolder{FS: folder.FS()}
	for _, base := range s.Bases {
		watched.read = append(watched.read, path.Join(s.Dir, base.Path))
	}
	built := build.Spec(s, watched, options, unfilled)
	// Objects read the folder again when they are stored.
	if len(built.Objects) == 0 {
		defer folder.Close()
	}
	for _, name := range watched.read {
		read = append(read, filepath.Join(s.Root, name))
	}
	if built.Findings.HasErrors() {
		return built, read, nil
	}
	return built, read, watched.refuseOutput(output)
}
