package partenc

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// This file carries a script through a consumer that keeps no transfer
// encoding, as a plain ASCII shell script.
//
// The wrapper replaces its own file with the script and executes that. So the
// kernel reads the script's own #! line; $0, the process, its input and its
// environment are what they would have been; no other folder has to allow
// execution; and the only copy is the one that cloud-init would have stored.

// Changing a byte of these replaces users' fleets, and hides older wrappers from Unwrap.
// The grep keeps a wrapper that is sourced or piped from replacing whatever $0 is then.
const (
	head = `#!/bin/sh
#liftoff-wrapped: decodes itself in place, then runs
grep -q ^#liftoff-wrapped "$0" && (umask 77; `
	tail = ` >"$0~" && chmod 700 "$0~" && mv -f "$0~" "$0" || { rm -f "$0~"; exit 1; }) && exec "$0" "$@"
echo "$0: cannot decode itself" >&2; exit 1
`
)

// Delimiter opens a part once Karpenter or EKS has rewritten an archive.
const Delimiter = "--//"

// FirstUnsafe is the offset of the first byte that a part without a transfer
// encoding cannot carry through such a rewrite, or -1.
func FirstUnsafe(text []byte) int {
	for i := range text {
		if isUnsafe(text, i) {
			return i
		}
	}
	return -1
}

func isUnsafe(text []byte, i int) bool {
	c := text[i]
	return c > '~' || c < ' ' && c != '\n' && c != '\t' ||
		(i == 0 || text[i-1] == '\n') && bytes.HasPrefix(text[i:], []byte(Delimiter))
}

// Wrap gives the shorter of the two wrappers. It takes only a script that needs
// one, and that could run without it: UTF-8, with a #! line that holds no CR.
func Wrap(script []byte) (wrapper []byte, ok bool) {
	if !wrappable(script) {
		return nil, false
	}
	command := asPrintf(script)
	if other := asBase64(script); len(other) < len(command) {
		command = other
	}
	return slices.Concat([]byte(head), command, []byte(tail)), true
}

func wrappable(script []byte) bool {
	shebang, _, _ := bytes.Cut(script, []byte("\n"))
	return bytes.HasPrefix(shebang, []byte("#!")) && !bytes.ContainsRune(shebang, '\r') && utf8.Valid(script) && FirstUnsafe(script) >= 0
}

// Unwrap gives the script that a wrapper runs. Anything else, including a wrapper
// with commands added to it, is not one.
func Unwrap(wrapper []byte) (script []byte, ok bool) {
	command, hasHead := bytes.CutPrefix(wrapper, []byte(head))
	command, hasTail := bytes.CutSuffix(command, []byte(tail))
	fields := bytes.SplitN(command, []byte("'"), 3)
	if !hasHead || !hasTail || len(fields) != 3 {
		return nil, false
	}
	if script = unescape(fields[1]); !bytes.Equal(asPrintf(script), command) {
		script, _ = base64.StdEncoding.AppendDecode(nil, fields[1]) // A fault shows in the comparison.
		if !bytes.Equal(asBase64(script), command) {
			return nil, false
		}
	}
	if !wrappable(script) {
		return nil, false
	}
	return script, true
}

// asPrintf keeps a script that is mostly ASCII readable, and near its own size.
func asPrintf(script []byte) []byte {
	command := []byte("printf '")
	for i, c := range script {
		switch {
		case c == '%' || c == '\\':
			command = append(command, c, c)
		case c == '\'' || isUnsafe(script, i):
			command = fmt.Appendf(command, `\%03o`, c)
		default:
			command = append(command, c)
		}
	}
	return append(command, '\'')
}

func unescape(format []byte) []byte {
	var script []byte
	for i := 0; i < len(format); i++ {
		c := format[i]
		if c == '\\' && i+3 < len(format) {
			if octet, err := strconv.ParseUint(string(format[i+1:i+4]), 8, 8); err == nil {
				script, i = append(script, byte(octet)), i+3
				continue
			}
		}
		if c == '\\' || c == '%' {
			i++
		}
		script = append(script, c)
	}
	return script
}

func asBase64(script []byte) []byte {
	const bytesPerLine = 57
	command := []byte("echo '")
	for chunk := range slices.Chunk(script, bytesPerLine) {
		command = base64.StdEncoding.AppendEncode(append(command, '\n'), chunk)
	}
	return append(command, "' | base64 -d"...)
}
