package assets

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
)

// ErrAltered means that an object's content is not what its name says.
var ErrAltered = errors.New("it has been altered")

// Checked reads object, and ends with [ErrAltered] if its digest is another.
func Checked(object io.Reader, digest string) io.Reader {
	return &checked{object, sha256.New(), digest}
}

type checked struct {
	object io.Reader
	hash   hash.Hash
	wanted string
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.object.Read(p)
	c.hash.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if found := hex.EncodeToString(c.hash.Sum(nil)); found != c.wanted {
			return n, fmt.Errorf("%w: its sha256 is %s", ErrAltered, found)
		}
	}
	return n, err
}
