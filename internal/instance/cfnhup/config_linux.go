package cfnhup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/liftoff/liftoff/internal/format/hupconf"
)

// config is all that cfn-hup reads at its start.
type config struct {
	Main  hupconf.Main
	Hooks []hupconf.Hook
}

// readConfig also returns the problems that do not stop cfn-hup.
func readConfig(dir string) (c config, warnings hupconf.Problems, err error) {
	main, err := readFile(filepath.Join(dir, hupconf.MainFile))
	if err != nil {
		return c, nil, err
	}
	files, err := readHookFiles(dir)
	if err != nil {
		return c, nil, err
	}
	var ofMain, ofHooks hupconf.Problems
	c.Main, ofMain = hupconf.ReadMain(main)
	c.Hooks, ofHooks = hupconf.ReadHooks(files...)
	for _, problem := range append(ofMain, ofHooks...) {
		if !problem.Fatal {
			warnings = append(warnings, problem)
		}
	}
	return c, warnings, errors.Join(ofMain.Err(), ofHooks.Err())
}

func readHookFiles(dir string) (files []hupconf.File, err error) {
	entries, err := os.ReadDir(filepath.Join(dir, hupconf.HooksDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := []string{filepath.Join(dir, hupconf.HooksFile)}
	for _, entry := range entries {
		names = append(names, filepath.Join(dir, hupconf.HooksDir, entry.Name()))
	}
	for _, name := range names {
		if !hupconf.IsHookFile(dir, name) {
			continue
		}
		if file, err := readFile(name); err == nil {
			files = append(files, file)
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errNotAFile) {
			return nil, err
		}
	}
	return files, nil
}

var errNotAFile = errors.New("it is not a regular file")

func readFile(name string) (hupconf.File, error) {
	// Opening a named pipe would wait for a writer.
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return hupconf.File{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return hupconf.File{}, fmt.Errorf("%s: %w", name, errNotAFile)
	}
	data, err := io.ReadAll(io.LimitReader(file, hupconf.MaxSize+1))
	return hupconf.File{Name: name, Data: data}, err
}
