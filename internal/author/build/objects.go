package build

import "io"

// Object is an asset: something that travels beside the user data, in S3.
type Object struct {
	// Name is its place below the prefix, which is its SHA-256 in hex.
	Name string
	Size int64
	// Open reads it from the start. It may read the spec's files again.
	Open func() (io.ReadCloser, error)
}
