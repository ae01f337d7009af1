package inspect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Save writes files in order into dir, which must be new or empty. They are for
// their owner alone, since user data may hold secrets. On failure none is left.
func Save(dir string, files []File) (err error) {
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o777); err != nil {
		return err
	}
	made := os.Mkdir(dir, 0o700)
	if made != nil && !errors.Is(made, fs.ErrExist) {
		return made
	}
	defer func() {
		if err != nil && made == nil {
			err = errors.Join(err, os.Remove(dir))
		}
	}()
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if present, err := fs.ReadDir(root.FS(), "."); err != nil {
		return err
	} else if len(present) > 0 {
		return fmt.Errorf("%s is not empty: name a new folder", dir)
	}

	var created []string
	for _, file := range files {
		if err = create(root, file, &created); err != nil {
			for _, name := range slices.Backward(created) {
				err = errors.Join(err, root.Remove(name))
			}
			return err
		}
	}
	return nil
}

// create notes each folder and file that it makes.
func create(root *os.Root, file File, created *[]string) error {
	elements := strings.Split(file.Name, "/")
	for depth := 1; depth < len(elements); depth++ {
		folder := path.Join(elements[:depth]...)
		if err := root.Mkdir(folder, 0o700); err == nil {
			*created = append(*created, folder)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	out, err := root.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	*created = append(*created, file.Name)
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Close())
}
