package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// minFragment keeps the "{" of a multi-line secret from masking every brace.
const minFragment = 6

// spellings lists the forms in which a script commonly prints a secret or, if it
// is JSON, a string that it has taken out of it.
func spellings(secret string) []string {
	forms := spellingsOfText(secret)
	var document any
	if json.Unmarshal([]byte(secret), &document) == nil {
		for _, member := range stringsIn(document) {
			if len(strings.TrimSpace(member)) >= minFragment {
				forms = append(forms, spellings(member)...)
			}
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// stringsIn lists a JSON value's strings at any depth, without the names of members.
func stringsIn(value any) (found []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			found = append(found, stringsIn(element)...)
		}
	case map[string]any:
		for _, member := range value {
			found = append(found, stringsIn(member)...)
		}
	}
	return found
}

func spellingsOfText(secret string) []string {
	// Command substitution and most tools drop the whitespace around a value.
	secret = strings.TrimSpace(secret)
	if secret == "" {
		return nil
	}
	forms := []string{
		secret,
		strings.Join(strings.Fields(secret), " "),                                        // echo $SECRET
		strings.ReplaceAll(secret, `'`, `'\''`),                                          // set -x in bash
		strings.ReplaceAll(secret, `'`, `'"'"'`),                                         // set -x in busybox; Python's shlex
		strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(secret), // export -p
		specialToBash().ReplaceAllString(secret, `\$0`),
		ansiC(secret, false),
		ansiC(secret, true),
		jsonString(secret),
		url.QueryEscape(secret),
		strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"),
	}
	fragments := base64Fragments(secret)
	for line := range strings.Lines(secret) {
		fragments = append(fragments, strings.TrimSpace(line))
	}
	// set -x quotes each word of an unquoted $SECRET on its own.
	for word := range strings.FieldsSeq(secret) {
		fragments = append(fragments, word, strings.ReplaceAll(word, `'`, `'\''`), ansiC(word, true))
	}
	return append(forms, slices.DeleteFunc(fragments, func(f string) bool { return len(f) < minFragment })...)
}

// specialToBash is what printf %q puts a backslash before, in text without control characters.
var specialToBash = lazyregexp.New("[ !\"$&'()*,;<>?[\\\\\\]^`{|}]")

// ansiC is the inside of bash's $'…', which set -x uses for text with control
// characters and, outside a UTF-8 locale, for all that is not ASCII.
func ansiC(secret string, asciiOnly bool) string {
	const named, names = "\a\b\x1b\f\n\r\t\v\\'", `abEfnrtv\'`
	var out strings.Builder
	for _, b := range []byte(secret) {
		if i := strings.IndexByte(named, b); i >= 0 {
			out.WriteString(`\` + names[i:i+1])
		} else if b < ' ' || b == unicode.MaxASCII || (b > unicode.MaxASCII && asciiOnly) {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

func jsonString(secret string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret) // A string always encodes.
	return strings.TrimSuffix(strings.TrimPrefix(out.String(), `"`), "\"\n")
}

// base64Fragments is the part of the encoding that does not depend on what
// surrounds the secret, at each of its three alignments.
func base64Fragments(secret string) []string {
	var fragments []string
	for skip := range min(3, len(secret)) {
		aligned := secret[skip:]
		fragments = append(fragments, base64.StdEncoding.EncodeToString([]byte(aligned[:len(aligned)/3*3])))
	}
	return fragments
}
