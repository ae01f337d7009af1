package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
)

// Changing a byte of these replaces users' fleets.
const (
	standInHead = "#!/bin/sh\nexec liftoff asset "
	standInTail = ` "$0" "$@"` + "\n"
)

// Digest is the name of the object that holds data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// StandIn is the body of the part that takes the place of a script or boothook which
// travels as an object. When its turn comes, it turns into that script.
func StandIn(digest string) []byte { return []byte(standInHead + digest + standInTail) }

// StandsFor undoes [StandIn].
func StandsFor(body []byte) (digest string, ok bool) {
	rest, hasHead := bytes.CutPrefix(body, []byte(standInHead))
	rest, hasTail := bytes.CutSuffix(rest, []byte(standInTail))
	if !hasHead || !hasTail || !IsDigest(string(rest)) {
		return "", false
	}
	return string(rest), true
}
