package mime

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/partenc"
)

func (r *reader) readEntity(e entity, depth int) {
	if !e.isMultipart() {
		r.readLeaf(r.leafOf(e), depth)
		return
	}
	if !r.admit(depth) {
		return
	}
	contentType := e.header("Content-Type")
	boundary := strings.TrimRight(contentType.parameter("boundary"), " \t")
	s := e.split(boundary)
	if len(s.parts) == 0 {
		r.report(problem(diag.Error, RuleUnusedBoundary, e.lineAt(contentType.at), boundaryHint(e.body()),
			"no line opens a part with the declared boundary %q, so cloud-init silently ignores the whole archive", boundary))
		return
	}
	r.checkOutside(s.preamble)
	if !s.closed {
		r.closeArchive(&s.parts[len(s.parts)-1], boundary)
	}
	for _, part := range s.parts {
		if r.err == nil {
			r.readEntity(parseEntity(part.text, part.line), depth+1)
		}
	}
	if !r.checkOutside(s.epilogue) {
		r.checkAppended(s.epilogue)
	}
}

func boundaryHint(body []byte) string {
	for line := range bytes.Lines(body) {
		if used, found := bytes.CutPrefix(bytes.TrimSpace(line), []byte("--")); found && !isContinuation(line) {
			return fmt.Sprintf("the parts seem to use boundary=%.70q", used)
		}
	}
	return "start each part with an unindented line of two dashes and the boundary"
}

// checkOutside tells a stranded part from the usual remark for mail readers.
func (r *reader) checkOutside(outside span) (stranded bool) {
	number := outside.line
	for line := range bytes.Lines(outside.text) {
		if markerType(line) != "" || hasPrefixFold(line, "content-type:") {
			r.report(problem(diag.Error, RuleTextOutsideParts, number, "check the boundary line above it: only the last one ends in --",
				"this stands outside every part, so cloud-init silently ignores it"))
			return true
		}
		number++
	}
	return false
}

var (
	// remark matches what a person or a mailer may leave below an archive: a comment, a repeated boundary,
	// punctuation, the end of a here-document, or a sentence. No command starts with a capitalised word.
	remark = lazyregexp.New(`^(?:#|--|[^\pL]*$|[A-Z_]+$|\p{Lu}\pL*[,.:]?(?: |$)|exit(?: 0)?$)`)
	// command matches what only a command has: an assignment, a path to run, an option, a redirection or a pipe.
	command = lazyregexp.New(`^(?:\w+=|\.?/\w)|^[\w.-]+ (?:.* )?(?:--?[a-z]|[>|]|&&)`)
)

// checkAppended finds commands below the closing boundary, where a tool that takes user data for a script adds them.
func (r *reader) checkAppended(epilogue span) {
	first, number := 0, epilogue.line
	severity := diag.Warning
	for line := range bytes.Lines(epilogue.text) {
		if line = bytes.TrimSpace(line); !remark().Match(line) {
			first = cmp.Or(first, number)
			if command().Match(line) {
				severity = diag.Error
				break
			}
		}
		number++
	}
	if first > 0 {
		r.report(problem(severity, RuleTextOutsideParts, first, "move it into a script part; the CDK does so for a MultipartUserData that has a default part",
			"this comes after the archive's closing boundary, so cloud-init silently ignores it"))
	}
}

// closeArchive takes a mistyped closing delimiter out of the last part.
func (r *reader) closeArchive(last *span, boundary string) {
	closing := "--" + boundary + "--"
	text := bytes.TrimRight(last.text, " \t\r\n")
	start := bytes.LastIndexByte(text, '\n') + 1
	line, hint := last.line+countLines(text), "end the archive with the line "+closing
	final := string(bytes.TrimSpace(text[start:]))
	closesInner := final == "--"+parseEntity(last.text, last.line).header("Content-Type").parameter("boundary")+"--"
	if !closesInner && len(final) < 100 && strings.HasPrefix(final, "-") && wording.Closest(final, []string{closing}) != "" {
		last.text = trimLineEnd(text[:start])
		r.report(problem(diag.Warning, RuleUnclosedArchive, line, hint, "the closing boundary is mistyped, so cloud-init takes it as a line of the last part").repaired())
		return
	}
	r.report(problem(diag.Note, RuleUnclosedArchive, line, hint, "the archive has no closing boundary").repaired())
}

// leafOf applies the headers of an entity that is not an archive.
func (r *reader) leafOf(e entity) leaf {
	l := leaf{Part: Part{
		DeclaredType: e.mediaType(),
		DeclaredName: strings.TrimSpace(cmp.Or(e.header("Content-Disposition").parameter("filename"), e.header("Content-Type").parameter("name"))),
		LaunchIndex:  e.header("Launch-Index").value,
	}}
	l.typeLine = e.lineAt(e.header("Content-Type").at)
	if i := slices.IndexFunc(e.headers, isConfigKey); i >= 0 && l.DeclaredType == TypeCloudConfig {
		e.bodyAt = e.headers[i].at
		l.report(problem(diag.Error, RuleBodyInHeaders, e.lineAt(e.bodyAt), "put a blank line after the part's headers",
			"cloud-init takes %q for a header and ignores it", e.headers[i].name).repaired())
	}
	l.Body, l.Line = e.body(), e.lineAt(e.bodyAt)
	l.takeMergeType(e.headers)

	switch strings.ToLower(e.header("Content-Transfer-Encoding").value) {
	case "base64":
		l.Encoded = true
		decoded, err := decodeBase64(l.Body)
		if err != nil {
			l.report(problem(diag.Error, RuleCorruptBase64, l.Line, "encode it again, or remove the Content-Transfer-Encoding header",
				"the part is not valid base64, so cloud-init garbles it"))
			l.unreadable = true
			break
		}
		l.Body = decoded
	case "quoted-printable":
		l.Encoded, l.exposed = true, firstNonASCII(l.Body) >= 0
		l.Body = decodeQuotedPrintable(l.Body)
	default:
		l.exposed = true
	}
	if partenc.IsGzipType(l.DeclaredType) && !l.unreadable {
		r.decompress(&l)
	}
	return l
}

// isConfigKey tells a line of cloud-config, or a comment in it, from a real header.
func isConfigKey(h header) bool {
	if h.name != strings.ToLower(h.name) {
		return false
	}
	return !slices.ContainsFunc([]string{"content-", "mime-", "x-", "merge-type", "launch-index"}, func(prefix string) bool {
		return strings.HasPrefix(h.name, prefix)
	})
}

func (l *leaf) takeMergeType(headers []header) {
	for _, name := range []string{"Merge-Type", "X-Merge-Type"} {
		for _, h := range headers {
			if h.name == name {
				l.MergeType = cmp.Or(l.MergeType, strings.Join(strings.Fields(h.value), " "))
			} else if strings.EqualFold(h.name, name) {
				l.report(problem(diag.Warning, RuleIgnoredMergeType, l.typeLine, "spell it "+name, "cloud-init ignores the header %q", h.name))
			}
		}
	}
}

func (r *reader) decompress(l *leaf) {
	plain, err := r.gunzip(l.Body)
	if err != nil {
		l.report(problem(diag.Error, RuleCorruptGzip, l.Line, "compress it again, and encode it as base64",
			"the gzip part is damaged (%v), so cloud-init gives up on every part", err))
		l.unreadable, r.aborted = true, true
		return
	}
	l.Body, l.Encoded, l.exposed = plain, true, true
	if l.MergeType != "" {
		l.report(problem(diag.Warning, RuleIgnoredMergeType, l.typeLine, "put merge_how in the body", "cloud-init ignores the merge rule of a gzip part"))
		l.MergeType = ""
	}
}
