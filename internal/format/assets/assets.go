// Package assets reads user data together with the objects that travel beside it.
// An object is named by its SHA-256. Package plan has the stub that names them.
package assets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/liftoff/liftoff/internal/format/plan"
)

const (
	// MaxBytes bounds the files of one spec, taken together.
	MaxBytes = 500 << 20
	// MaxFiles bounds their number.
	MaxFiles = 10_000
	// MaxText bounds an object that is held in memory: a script, or the body of a plan.
	MaxText = 32 << 20
)

// Source opens the object with a digest. A nil Source means that none is at hand.
type Source func(digest string) (io.ReadCloser, error)

// InFolder is the source for a folder that build --assets-dir has written.
func InFolder(folder fs.FS) Source {
	return func(digest string) (io.ReadCloser, error) { return folder.Open(digest) }
}

// Or turns to another source for what this one lacks.
func (s Source) Or(other Source) Source {
	if s == nil || other == nil {
		if s == nil {
			return other
		}
		return s
	}
	return func(digest string) (io.ReadCloser, error) {
		object, err := s(digest)
		if errors.Is(err, fs.ErrNotExist) {
			return other(digest)
		}
		return object, err
	}
}

// Read gives a script or the body of a plan, and checks it.
func (s Source) Read(digest string) (data []byte, err error) {
	err = s.stream(digest, func(object io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(object, MaxText+1))
		if len(data) > MaxText {
			return fmt.Errorf("it is larger than %d MiB", MaxText>>20)
		}
		return err
	})
	return data, err
}

// stream checks all of an object, however little of it read takes.
func (s Source) stream(digest string, read func(io.Reader) error) error {
	object, err := s(digest)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the asset %s is missing: %w", digest, fs.ErrNotExist)
	}
	if err == nil {
		defer object.Close()
		checked := Checked(object, digest)
		err = read(checked)
		// Damage explains whatever else has gone wrong.
		if _, unsound := io.Copy(io.Discard, checked); unsound != nil {
			err = unsound
		}
	}
	if err != nil {
		return fmt.Errorf("cannot use the asset %s: %w", digest, err)
	}
	return nil
}

// Plan gives the whole of a plan that may be a stub.
func (s Source) Plan(p plan.Plan) (plan.Plan, error) {
	if !p.IsStub() {
		return p, nil
	}
	body, err := s.Read(p.Stub.Body)
	if err != nil {
		return p, err
	}
	whole, _, err := p.Join(body)
	if err != nil {
		return p, err
	}
	return whole, nil
}
