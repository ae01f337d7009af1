package mime

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	stdmime "mime"
	"strings"

	"github.com/liftoff/liftoff/internal/format/partenc"
)

// MaxSize is the most user data that EC2 takes, counted after gzip and before base64.
const MaxSize = 16384

// Write gives a flat, pure ASCII archive from which cloud-init gets each body
// back unchanged. The same parts always give the same bytes. A Name must be one
// that [CleanName] leaves alone; scripts run in the order of their names.
func Write(parts []Part) ([]byte, error) {
	if len(parts) == 0 {
		return nil, errors.New("an archive needs at least one part")
	}
	written := make([][]byte, len(parts))
	for i, part := range parts {
		if err := part.checkHeaders(); err != nil {
			return nil, err
		}
		written[i] = partenc.Encode(partenc.Part{Type: part.Type, Name: part.Name, MergeType: part.MergeType, LaunchIndex: part.LaunchIndex, Body: part.Body})
	}
	boundary := freeBoundary(bytes.Join(written, nil))
	archive := fmt.Appendf(nil, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n\n", boundary)
	for _, text := range written {
		archive = fmt.Appendf(archive, "--%s\n%s\n", boundary, text)
	}
	return fmt.Appendf(archive, "--%s--\n", boundary), nil
}

// Gzip compresses data to the same bytes on every system and Go version.
func Gzip(data []byte) []byte { return partenc.Gzip(data) }

func (p Part) checkHeaders() error {
	parsed, parameters, err := stdmime.ParseMediaType(p.Type)
	switch {
	case err != nil || parsed != p.Type || len(parameters) > 0 || !strings.Contains(p.Type, "/") || strings.HasPrefix(p.Type, "multipart/"):
		return fmt.Errorf("%q is not the media type of a part", p.Type)
	case p.Name != CleanName(p.Name):
		return fmt.Errorf("cloud-init would change the file name %q", p.Name)
	case strings.ContainsFunc(p.MergeType+p.LaunchIndex, func(r rune) bool { return r < ' ' || r > '~' }):
		return errors.New("a merge rule or launch index must be one line of ASCII")
	}
	return nil
}

// freeBoundary falls back on a digest of the content, which the content cannot hold.
func freeBoundary(content []byte) string {
	const usual = "BOUNDARY"
	if !bytes.Contains(content, []byte("--"+usual)) {
		return usual
	}
	digest := sha256.Sum256(content)
	return fmt.Sprintf("%x", digest[:16])
}
