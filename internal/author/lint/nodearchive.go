package lint

import (
	"bytes"
	"errors"
	"io"
	stdmime "mime"
	"mime/multipart"
	"net/mail"
	"strings"

	"github.com/liftoff/liftoff/mime"
)

// strictPart is a top-level part as Go's parser gives it to nodeadm and Karpenter.
type strictPart struct {
	mediaType string
	body      []byte
}

// readStrictly gives the parts or else a fault, and the line of the boundary before it.
func readStrictly(text []byte) (parts []strictPart, line int, fault error) {
	message, err := mail.ReadMessage(bytes.NewReader(text))
	if err != nil {
		return nil, 1, errors.New("it does not start with headers and a blank line")
	}
	mediaType, parameters, err := stdmime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil || !strings.HasPrefix(mediaType, "multipart/") {
		return nil, 1, errors.New("it does not start with a well-formed multipart Content-Type")
	}
	here := func() int {
		pieces := bytes.SplitAfterN(text, []byte("\n--"+parameters["boundary"]), len(parts)+2)
		return 1 + bytes.Count(text[:len(text)-len(pieces[len(pieces)-1])], []byte("\n"))
	}
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means that the archive is cut short.
			return parts, 0, nil
		}
		if errors.Is(err, io.EOF) {
			return nil, here(), errors.New("a boundary is missing or differs from the declared one")
		}
		if err != nil {
			return nil, here(), errors.New("a part's headers are malformed, or no blank line follows them")
		}
		var read strictPart
		if declared := part.Header.Get("Content-Type"); declared != "" {
			if read.mediaType, _, err = stdmime.ParseMediaType(declared); err != nil {
				return nil, here(), errors.New("a part's Content-Type is malformed")
			}
		}
		if read.mediaType == mime.TypeNodeConfig && part.Header.Get("apiVersion") != "" {
			return nil, here(), errors.New("no blank line follows a part's headers, so its NodeConfig is taken for more of them")
		}
		// The next part reports a body that is cut short.
		read.body, _ = io.ReadAll(part)
		parts = append(parts, read)
	}
}
