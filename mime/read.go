package mime

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/partenc"
)

// Limits on what Read accepts.
const (
	// MaxInput bounds the input, and also the sum of all that gzip and YAML archives expand to.
	MaxInput = 4 << 20
	// MaxNesting bounds archives within archives, and layers of encoding.
	MaxNesting = 16
	// MaxParts bounds the parts of all archives together.
	MaxParts = 1000
)

// Document is user data taken apart.
type Document struct {
	// Parts holds the leaves in order. It includes those that cloud-init drops,
	// wherever they can be made out.
	Parts    []Part
	Problems []Problem
}

// Read takes user data apart. It fetches nothing, and does not judge the YAML
// in a cloud-config part. The only errors are the limits above.
func Read(data []byte) (Document, error) {
	return read(data, func(r *reader) { r.readPayload(data, 0) })
}

// ReadAs reads data as the body of one part that declares mediaType.
func ReadAs(data []byte, mediaType string) (Document, error) {
	return read(data, func(r *reader) {
		r.readLeaf(leaf{Part: Part{DeclaredType: strings.ToLower(mediaType), Body: data, Line: 1}}, 0)
	})
}

func read(data []byte, start func(*reader)) (Document, error) {
	if len(data) > MaxInput {
		return Document{}, fmt.Errorf("the user data is larger than %d MiB", MaxInput>>20)
	}
	var r reader
	if start(&r); r.err != nil {
		return Document{}, r.err
	}
	r.checkNames()
	for i := range r.Parts {
		r.Parts[i].Dropped = r.Parts[i].Dropped || r.aborted
	}
	return r.Document, nil
}

type reader struct {
	Document
	err      error
	expanded int // bytes counted against MaxInput
	entities int
	numbered int // parts that count towards part-NNN
	// hidden is set while reading what cloud-init never gets to see.
	hidden bool
	// aborted is set by a fault that makes cloud-init give up on every part.
	aborted bool
	// customTypes is set by a part handler, which may claim any type.
	customTypes bool
}

func (r *reader) report(p Problem) { r.Problems = append(r.Problems, p) }

// admit counts one more entity against the limits.
func (r *reader) admit(depth int) bool {
	r.entities++
	switch {
	case r.err != nil:
	case depth > MaxNesting:
		r.err = fmt.Errorf("the user data is nested more than %d deep", MaxNesting)
	case r.entities > MaxParts+1:
		r.err = fmt.Errorf("the user data has more than %d parts", MaxParts)
	}
	return r.err == nil
}

// readPayload peels the layers off whole user data.
func (r *reader) readPayload(data []byte, depth int) {
	if depth > MaxNesting {
		r.admit(depth)
		return
	}
	if partenc.IsGzip(data) {
		r.readCompressed(data, depth)
		return
	}
	if text := textfile.Decode(data); !bytes.Equal(text, data) {
		r.report(byteOrderMark(1))
		r.hidden = true
		r.readPayload(text, depth+1)
		return
	}
	if decoded, err := decodeBase64(data); err == nil && looksLikeUserData(textfile.Decode(decoded)) {
		r.report(problem(diag.Warning, RuleBase64UserData, 1, "encode user data once: most tools do it for you",
			"the user data is still base64, which cloud-init before 23.3 ignores").repaired())
		r.readPayload(decoded, depth+1)
		return
	}
	r.readText(data, depth)
}

func (r *reader) readCompressed(data []byte, depth int) {
	plain, err := r.gunzip(data)
	if err != nil {
		r.report(problem(diag.Error, RuleCorruptGzip, 1, "copy it again as binary", "the gzip data is damaged (%v), so cloud-init ignores all of it", err))
		return
	}
	if partenc.IsGzip(plain) {
		r.report(problem(diag.Error, RuleDoubleGzip, 1, "compress it once", "the user data is gzipped twice, so cloud-init ignores all of it").repaired())
		r.hidden = true
	}
	r.readPayload(plain, depth+1)
}

func byteOrderMark(line int) Problem {
	return problem(diag.Error, RuleByteOrderMark, line, "save it as UTF-8 without a byte order mark",
		"the text starts with a byte order mark, so cloud-init cannot use it").repaired()
}

func looksLikeUserData(data []byte) bool {
	return partenc.IsGzip(data) || markerType(data) != "" || announcesMIME(data) || isNodeConfig(data)
}

// announcesMIME is cloud-init's whole test for an archive.
func announcesMIME(data []byte) bool {
	return bytes.Contains(bytes.ToLower(data[:min(len(data), 4096)]), []byte("mime-version:"))
}

func (r *reader) readText(text []byte, depth int) {
	top := parseEntity(text, 1)
	isMIME := announcesMIME(text)
	if !isMIME || top.mediaType() == "" {
		if mended, problems := mendEnvelope(text); len(problems) > 0 {
			r.Problems = append(r.Problems, problems...)
			r.hidden, top, isMIME = true, mended, true
		}
	}
	switch {
	case isMIME && !utf8.Valid(text):
		r.report(notUTF8(text, 1, "cloud-init gives up on every part"))
		r.aborted = true
		fallthrough
	case isMIME:
		r.readEntity(top, depth)
	case len(text) > 0:
		r.readLeaf(leaf{Part: Part{Body: text, Line: 1}, whole: true}, depth)
	}
}

// mendEnvelope finds headers that cloud-init would miss, and says why it would.
func mendEnvelope(text []byte) (entity, []Problem) {
	if markerType(text) != "" {
		return entity{}, nil
	}
	rest := text
	for len(rest) > 0 {
		line, after := cutLine(rest)
		if line = trimLeadingSpace(line); len(line) > 0 && line[0] != '#' {
			break
		}
		rest = after
	}
	if start := trimLeadingSpace(rest); !hasPrefixFold(start, "mime-version:") && !hasPrefixFold(start, "content-type:") {
		return entity{}, nil
	}
	flush := dedent(rest)
	top := parseEntity(flush, textfile.LineAt(text, len(text)-len(rest)))
	if top.mediaType() == "" {
		return entity{}, nil
	}

	var problems []Problem
	add := func(rule string, line int, hint, cause string) {
		problems = append(problems, problem(diag.Error, rule, line, hint, "%s, so cloud-init ignores every part", cause).repaired())
	}
	if len(rest) < len(text) {
		add(RuleTextBeforeHeaders, 1, "start with the MIME-Version line", "a blank line or comment comes before the archive's headers")
	}
	if len(flush) < len(rest) {
		add(RuleIndentedArchive, top.line, "remove the indentation", "the archive is indented")
	}
	if !announcesMIME(flush) {
		add(RuleNoMIMEVersion, top.line, `start with "MIME-Version: 1.0"`, "the archive has no MIME-Version header")
	}
	return top, problems
}

// dedent takes the indentation of the first Content-Type line off every line.
func dedent(text []byte) []byte {
	var indent []byte
	for line := range bytes.Lines(text) {
		if content := bytes.TrimLeft(line, " \t"); hasPrefixFold(content, "content-type:") {
			indent = line[:len(line)-len(content)]
			break
		}
	}
	flush := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		content, indented := bytes.CutPrefix(line, indent)
		if !indented && isBlank(line) {
			content = bytes.TrimLeft(line, " \t")
		}
		flush = append(flush, content...)
	}
	return flush
}
