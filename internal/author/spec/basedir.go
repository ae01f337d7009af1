package spec

import (
	"errors"
	"path/filepath"
)

// DirWithin leads from one folder down to another, whichever links they were named through.
func DirWithin(outer, inner string) (string, error) {
	for _, dir := range []*string{&outer, &inner} {
		absolute, err := filepath.Abs(*dir)
		if err == nil {
			*dir, err = filepath.EvalSymlinks(absolute)
		}
		if err != nil {
			return "", err
		}
	}
	within, err := filepath.Rel(outer, inner)
	if err == nil && !filepath.IsLocal(within) {
		err = errors.New("it is outside")
	}
	return within, err
}
