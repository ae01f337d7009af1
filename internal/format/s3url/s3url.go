// Package s3url reads the s3://bucket/key form of a place in S3.
package s3url

import (
	"fmt"
	"regexp"
	"strings"
)

// Object is a place in S3: an object, or a prefix of objects.
type Object struct{ Bucket, Key string }

// Parse splits s3://bucket/key. As in the AWS CLI, the key is literal: it has no
// escapes and no query.
func Parse(text string) (Object, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if named, _ := regexp.MatchString(`^[A-Za-z0-9][\w.-]*$`, bucket); !named || !strings.EqualFold(scheme, "s3") {
		return Object{}, fmt.Errorf("%q is not of the form s3://bucket/key", text)
	}
	return Object{Bucket: bucket, Key: key}, nil
}

func (o Object) String() string { return "s3://" + o.Bucket + "/" + o.Key }

// Folder returns the start of the keys that lie under o, when o is a prefix.
func (o Object) Folder() string {
	if prefix := strings.TrimRight(o.Key, "/"); prefix != "" {
		return prefix + "/"
	}
	return ""
}
