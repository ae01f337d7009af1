package userdata

import (
	"bytes"
	"encoding/base64"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/mime"
)

// TypeTOML is the type of Bottlerocket's settings, where they are treated as a part.
const TypeTOML = "application/toml"

var (
	settingsLine = lazyregexp.New(`(?m)^[ \t]*(\[+[ \t]*"?settings"?[ \t]*[.\]]|settings\.[\w."-]+[ \t]*=)`)
	tomlStart    = lazyregexp.New(`\A(\s*#.*\n)*\s*(\[|[\w."-]+[ \t]*=)`)
	marker       = lazyregexp.New(`(?i)\A\s*(#!|#cloud-|#include\s*\n|#part-handler|## *template:)`)
)

// IsBottlerocket reports whether data is, or is meant to be, TOML with a settings table.
func IsBottlerocket(data []byte) bool {
	text := textfile.Clean(data)
	return bytes.Contains(text, []byte("settings")) && !marker().Match(text) && tomlStart().Match(text) && settingsLine().Match(text)
}

// BottlerocketText is the TOML inside any base64 and gzip, or nil for other user data.
func BottlerocketText(userData []byte) []byte {
	if text := Unwrap(userData).Text; IsBottlerocket(text) {
		return textfile.Clean(text)
	}
	return nil
}

// Payload is user data, or a part, without the layers that nodeadm takes off.
type Payload struct {
	Text    []byte
	Gzipped bool
}

// Unwrap takes off one layer of base64 and then one of gzip, where there is one.
func Unwrap(data []byte) Payload {
	if decoded, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(data)); err == nil && len(decoded) > 0 {
		data = decoded
	}
	if partenc.IsGzip(data) {
		if plain, err := partenc.Gunzip(data, mime.MaxInput); err == nil {
			return Payload{Text: plain, Gzipped: true}
		}
	}
	return Payload{Text: data}
}
