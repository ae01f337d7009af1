package initmeta

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The parts of a mode, as stat(2) has them.
const (
	typeBits       = 0o170000
	linkType       = 0o120000
	permissionBits = 0o7777
)

func (r *reader) file(e Entry) File {
	f := File{Entry: e}
	if !strings.HasPrefix(e.Name, "/") && !ref.Starts(e.Name) {
		hint := "start the path with /"
		if strings.Contains(e.Name, "${") {
			hint += "; CloudFormation substitutes nothing in a key"
		}
		r.invalid(e, hint, "is not an absolute path")
	}
	if !r.record(rule.InitInvalid, e, "content", "source", "encoding", "context", "mode", "owner", "group", "authentication") {
		return f
	}
	f.Owner, f.Group = r.text(rule.InitInvalid, e.get("owner")), r.text(rule.InitInvalid, e.get("group"))
	f.Authentication = r.text(rule.InitIgnored, e.get("authentication"))
	mode, hasMode := r.mode(e.get("mode"))
	f.Mode, f.HasMode = mode&permissionBits, hasMode

	content, source := e.get("content"), e.get("source")
	hasContent := content.Node != nil && (content.Node.Text != "" || !IsEmpty(content.Node))
	switch {
	case mode&typeBits == linkType:
		if f.Link = r.text(rule.InitInvalid, content); !hasContent {
			r.invalid(e, "give the link's target as content", "has the mode of a symbolic link, and no target")
		}
	case hasContent:
		r.content(&f, content)
		if !IsEmpty(source.Node) && !isUnknown(content.Node) {
			r.ignored(source, "keep one of the two", "stands beside content")
		}
	case !IsEmpty(source.Node):
		r.download(&f, source)
	default:
		r.invalid(e, "give content or source; empty content counts as none, so make an empty file with a command", "has neither content nor source")
	}
	return f
}

func (r *reader) mode(e Entry) (mode uint32, given bool) {
	text := strings.ToLower(strings.TrimSpace(r.text(rule.InitInvalid, e)))
	if text == "" || ref.In(text) {
		return 0, false
	}
	// These are the spellings that Python's int takes.
	digits := strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(text, "+"), "0o"), "_", "")
	number, err := strconv.ParseUint(digits, 8, 32)
	if err != nil {
		r.invalid(e, `write six octal digits in quotes, such as "000644"`, "is not an octal number")
		return 0, false
	}
	return uint32(number), true
}

func (r *reader) content(f *File, content Entry) {
	encoding, context := f.get("encoding"), f.get("context")
	name := r.text(rule.InitIgnored, encoding)
	if name != "" && name != "plain" && name != "base64" && !ref.In(name) {
		r.ignored(encoding, "write base64 or plain, in lower case", "is not an encoding that cfn-init knows")
	}
	switch text := content.Node.Text; {
	case content.Node.Kind != yamlx.Scalar:
		f.Content = appendJSON(nil, content.Node, "", 0)
		if name == "base64" {
			r.ignored(encoding, "remove it, or give the content as text", "does not apply to content that is %s", content.Node.Describe())
		}
	case name != "base64":
		f.Content, f.Context = []byte(text), r.context(context)
		return
	case !ref.In(text):
		var err error
		if f.Content, err = decodeBase64(text); err != nil {
			r.invalid(content, "encode it, as with Fn::Base64, or remove the encoding", "is not base64")
		}
	}
	if context.Node != nil {
		r.ignored(context, "give the content as plain text", "does not apply to base64 or JSON content")
	}
}

const webHint = "write an https:// URL, which for S3 is https://BUCKET.s3.REGION.amazonaws.com/KEY"

func mayBeWeb(scheme string) bool {
	return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https") || ref.In(scheme)
}

func (r *reader) download(f *File, source Entry) {
	f.Source, f.Context = strings.TrimSpace(r.text(rule.InitInvalid, source)), r.context(f.get("context"))
	if scheme, _, _ := strings.Cut(f.Source, "://"); f.Source != "" && !mayBeWeb(scheme) {
		r.invalid(source, webHint, "is not an HTTP or HTTPS URL")
	}
	if encoding := f.get("encoding"); encoding.Node != nil && encoding.Node.Text == "base64" {
		r.ignored(encoding, "decode the file with a command", "does not apply to a source")
	}
}

func (r *reader) context(e Entry) *yamlx.Node {
	r.isMapping(rule.InitIgnored, e, "write each of the template's values as NAME: VALUE")
	return e.Node
}

// decodeBase64 is as lenient as Python: it skips what is not of the alphabet, and stops after the padding.
func decodeBase64(text string) ([]byte, error) {
	var digits []byte
	padding := 0
	for _, c := range []byte(text) {
		switch {
		case c == '=' && len(digits)%4 >= 2:
			if padding++; len(digits)%4+padding == 4 {
				return base64.RawStdEncoding.AppendDecode([]byte{}, digits)
			}
		case c >= 'A' && c <= 'Z', c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '+', c == '/':
			digits, padding = append(digits, c), 0
		}
	}
	return base64.StdEncoding.AppendDecode([]byte{}, digits)
}
