package mime

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// leaf is a part on its way through the reader.
type leaf struct {
	Part
	problems []Problem
	typeLine int
	// whole marks user data that is this one part, with no headers.
	whole bool
	// listed marks an entry of a #cloud-config-archive, whose type is final.
	listed bool
	// exposed marks text that Python holds as a string, and so garbles.
	exposed bool
	// unreadable marks a body whose encoding could not be undone.
	unreadable bool
}

func (l *leaf) report(p Problem) { l.problems = append(l.problems, p) }

func (l *leaf) drop(p Problem) {
	l.Dropped = true
	l.report(p)
}

// lineAt is the line of the input that holds a byte of the body.
func (l *leaf) lineAt(offset int) int {
	if l.Encoded {
		return l.Line
	}
	return l.Line + countLines(l.Body[:offset])
}

// skip removes the start of the body, leaving rest.
func (l *leaf) skip(rest []byte) {
	l.Line, l.Body = l.lineAt(len(l.Body)-len(rest)), rest
}

func (r *reader) readLeaf(l leaf, depth int) {
	if !r.admit(depth) {
		return
	}
	l.typeLine = cmp.Or(l.typeLine, l.Line)
	l.resolveType()
	if l.Type == typePlain && !r.customTypes {
		l.findLateMarker()
	}
	switch {
	case l.unreadable:
		l.Dropped = true
	case isBlank(l.Body):
		l.Dropped = !l.IsScript() && l.Type != TypeBoothook
		l.report(problem(diag.Note, RuleEmptyPart, l.Line, "remove it", "the part is empty"))
	case l.Type == typePlain && r.readHiddenArchive(l, depth):
		return
	case !slices.Contains(handledTypes, l.Type):
		l.checkUnhandled(r.customTypes)
	default:
		l.checkHandled()
	}
	if l.Type == typeArchive {
		r.Problems = append(r.Problems, l.problems...)
		r.readListArchive(l, depth)
		return
	}
	r.attach(l)
}

// resolveType lets the first line decide where cloud-init would.
func (l *leaf) resolveType() {
	l.Type = l.DeclaredType
	if l.Type == "" || l.Type == typeNotMultipart || partenc.IsGzipType(l.Type) {
		l.Type = typePlain
	}
	handled := l.Type == typePlain || slices.Contains(handledTypes, l.Type)
	if handled || l.Type == TypeNodeConfig {
		if text := textfile.Decode(l.Body); !bytes.Equal(text, l.Body) {
			// PyYAML skips a UTF-8 mark that reaches it intact.
			if handled && (l.Type != TypeCloudConfig || l.exposed || !utf8.Valid(l.Body)) {
				l.report(byteOrderMark(l.Line))
				l.Dropped = l.Type == typePlain || l.Type == TypeCloudConfig
			}
			l.Body = text
		}
	}
	if handled || l.Type == TypeNodeConfig || !l.Encoded {
		l.Body = textfile.UnixLines(l.Body)
	}

	marked := markerType(l.Body)
	switch {
	case l.listed && l.DeclaredType == "":
		l.Type = cmp.Or(marked, TypeCloudConfig)
	case marked == "" || marked == l.Type:
	case l.Type == typePlain:
		l.Type = marked
		if l.listed {
			l.drop(problem(diag.Error, RuleMisspeltType, l.typeLine, "remove the type", "cloud-init ignores an archive entry of type %s", l.DeclaredType).repaired())
		}
	case l.Type == TypeScript && !l.listed:
		l.Type = marked
		l.report(problem(diag.Note, RuleMarkerOverridesType, l.Line, "declare it as "+marked, "the first line makes this %s, not a script", marked))
	case l.Type == TypeCloudConfig && marked == TypeJinja && (bytes.Contains(l.Body, []byte("{{")) || bytes.Contains(l.Body, []byte("{%"))):
		l.Type = marked
		l.report(problem(diag.Error, RuleUnrenderedJinja, l.Line, "declare it as "+TypeJinja, "cloud-init never renders a template declared as %s", TypeCloudConfig).repaired())
	}
}

// readHiddenArchive reads MIME text that stands where cloud-init expects a leaf.
func (r *reader) readHiddenArchive(l leaf, depth int) bool {
	l.skip(trimLeadingSpace(l.Body))
	inner := parseEntity(l.Body, l.Line)
	if !inner.isMultipart() {
		return false
	}
	r.report(problem(diag.Error, RuleArchiveInPart, l.Line, "move its parts into the outer archive", "cloud-init ignores an archive inside a plain or gzip part").repaired())
	hidden := r.hidden
	r.hidden = true
	r.readEntity(inner, depth+1)
	r.hidden = hidden
	if !hidden {
		r.numbered++
	}
	return true
}

func (l *leaf) checkHandled() {
	if !utf8.Valid(l.Body) {
		l.dropNotUTF8()
		return
	}
	if l.exposed {
		l.checkGarbling()
	}
	switch {
	case l.Type == TypeBoothook:
		l.stripBoothookMarker()
		fallthrough
	case l.IsScript():
		l.checkShebang()
		if script, wrapped := partenc.Unwrap(l.Body); wrapped {
			l.Body, l.Encoded = script, true
		}
	case l.Type == TypeJinja:
		l.checkTemplate()
	case l.Type == TypeCloudConfig && l.LaunchIndex == "" && bytes.Contains(l.Body, []byte("launch-index")):
		root, _ := yamlx.Parse(l.Body, yamlx.InFile(""))
		if index := root.Get("launch-index"); index != nil {
			l.LaunchIndex = index.Text
		}
	}
}

func (l *leaf) dropNotUTF8() {
	p := notUTF8(l.Body, l.Line, "cloud-init drops the part")
	if l.Encoded {
		p.Line = l.Line
	}
	l.drop(p)
}

func nulBytes(line int, outcome string) Problem {
	return problem(diag.Error, RuleNotUTF8, line, "save it as UTF-8, and carry binary data as base64",
		"this holds NUL bytes, as UTF-16, UTF-32 and binary files do, so %s", outcome)
}

func notUTF8(text []byte, firstLine int, outcome string) Problem {
	number := firstLine
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return problem(diag.Error, RuleNotUTF8, number, "save it as UTF-8, and carry binary data as base64", "the text is not UTF-8, so %s", outcome)
}

func (l *leaf) stripBoothookMarker() {
	body := trimLeadingSpace(l.Body)
	if hasPrefixFold(body, boothookMarker) {
		if !bytes.HasPrefix(l.Body, []byte(boothookMarker)) {
			l.report(problem(diag.Error, RuleTextBeforeShebang, l.Line, "start with exactly "+boothookMarker,
				"cloud-init leaves a marker spelt or placed like this in the boothook, which then cannot run").repaired())
		}
		body = trimLeadingSpace(body[len(boothookMarker):])
	}
	l.skip(body)
	if unix := textfile.UnixLines(l.Body); len(unix) < len(l.Body) {
		l.report(problem(diag.Error, RuleCarriageReturn, l.Line, "save it with LF line ends throughout",
			"the lines after the first end in CRLF, which cloud-init keeps, so the boothook cannot run").repaired())
		l.Body = unix
	}
}

func (l *leaf) checkShebang() {
	body := trimLeadingSpace(l.Body)
	switch {
	case !bytes.HasPrefix(body, []byte("#!")) && bytes.ContainsRune(body, 0):
		l.report(nulBytes(l.Line, "it cannot run as a script"))
	case !bytes.HasPrefix(body, []byte("#!")):
		l.report(problem(diag.Error, RuleNoShebang, l.Line, "start it with a line such as #!/bin/sh", "the script has no #! line, so it cannot run"))
	case len(body) < len(l.Body):
		l.report(problem(diag.Error, RuleTextBeforeShebang, l.Line, "make #! the first two characters", "white space comes before #!, so the script cannot run").repaired())
		l.skip(body)
		l.Body = textfile.UnixLines(l.Body)
	}
	if shebang, _, _ := bytes.Cut(l.Body, []byte("\n")); bytes.HasPrefix(shebang, []byte("#!")) && bytes.ContainsRune(shebang, '\r') {
		cause := "the #! line ends in a bare carriage return"
		if textfile.EndsLinesWithCR(l.Body) {
			cause = "the lines end in a carriage return (CR) alone, which makes them all one #! line"
		}
		l.report(problem(diag.Error, RuleCarriageReturn, l.Line, "save it with LF line ends", "%s, so the script cannot run", cause))
	}
}

func (l *leaf) checkTemplate() {
	if body := trimLeadingSpace(l.Body); len(body) < len(l.Body) && markerType(body) == TypeJinja {
		l.drop(problem(diag.Error, RuleUnrenderedJinja, l.Line, "make the header the first line", "cloud-init does not render a template with white space before its header").repaired())
		l.skip(body)
	}
	rendered := l.RenderedType()
	switch {
	case markerType(l.Body) != TypeJinja:
		l.drop(problem(diag.Error, RuleUnrenderedJinja, l.Line, `start it with "## template: jinja"`, "cloud-init does not render a template without its header line"))
	case rendered == "" && !bytes.Contains(l.Body, []byte("#!")) && !bytes.Contains(l.Body, []byte("#cloud-")):
		l.drop(problem(diag.Error, RuleNoMarker, l.Line, "put #! or #cloud-config on its second line", "nothing says what the template yields, so cloud-init ignores it"))
	case rendered == TypeBoothook:
		l.report(problem(diag.Warning, RuleUnrenderedJinja, l.Line, "use bootcmd in a cloud-config template", "cloud-init before 24.4 ignores a boothook that is a template"))
	}
}

// attach gives the part its name and its place in the document.
func (r *reader) attach(l leaf) {
	if index, err := strconv.Atoi(strings.TrimSpace(l.LaunchIndex)); err == nil {
		l.LaunchIndex = strconv.Itoa(index)
		l.report(problem(diag.Warning, RuleLaunchIndex, l.typeLine, "remove the launch index unless one request starts several different instances",
			"cloud-init silently skips this part unless the instance's launch index is %d", index))
	} else {
		l.LaunchIndex = ""
	}

	isInclude := l.Type == TypeInclude || l.Type == TypeIncludeOnce
	if isInclude && l.listed {
		l.drop(problem(diag.Error, RuleArchiveInPart, l.Line, "make it a MIME part", "cloud-init ignores an include inside a #cloud-config-archive").repaired())
	}
	if !isInclude || l.listed {
		number := len(r.Parts) + 1
		if !r.hidden {
			r.numbered++
			number = r.numbered
		}
		name := cmp.Or(l.DeclaredName, fmt.Sprintf("part-%03d", number))
		if l.IsScript() && l.Type != TypeScript {
			// The handlers of the other frequencies drop the folders.
			name = name[strings.LastIndexByte(name, '/')+1:]
		}
		l.Name = CleanName(name)
	}
	l.Dropped = l.Dropped || r.hidden
	r.customTypes = r.customTypes || l.Type == TypePartHandler
	for _, p := range l.problems {
		p.Part = len(r.Parts)
		r.report(p)
	}
	r.Parts = append(r.Parts, l.Part)
}
