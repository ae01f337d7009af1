package ccsubset

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// maxUnzipped bounds what all the gzip in write_files expands to, together.
const maxUnzipped = 32 << 20

// File is an entry of write_files.
type File struct {
	// Path is absolute and clean.
	Path    string
	Content []byte
	// Mode is Unix permission bits, such as 0o4755.
	Mode uint32
	// User and Group are empty where a file is to keep the one that it has.
	User, Group string
	Append      bool
	// Deferred files wait for users and packages.
	Deferred bool
}

func readFiles(top value) (files []File) {
	budget := int64(maxUnzipped)
	for _, entry := range top.get("write_files").items() {
		name := entry.get("path").text()
		file := File{
			Path:     path.Clean("/" + name),
			Content:  readFileContent(entry.get("content"), entry.get("encoding"), &budget),
			Mode:     readFileMode(entry.get("permissions")),
			Append:   entry.get("append").flag(false),
			Deferred: entry.get("defer").flag(false),
		}
		file.User, file.Group = readFileOwner(entry.get("owner"))
		switch {
		case !entry.isSet():
			entry.emptyEntry()
		case name == "":
			entry.invalid("add path", "has no path")
		case file.Path == "/" || strings.Contains(name, "\x00"):
			entry.get("path").mustBe("the path of a file")
		default:
			files = append(files, file)
		}
	}
	return files
}

// readFileContent takes what gzip expands to out of the budget.
func readFileContent(content, encoding value, budget *int64) []byte {
	data, err := partenc.DecodeFile([]byte(content.text()), encoding.text(), budget)
	switch {
	case errors.Is(err, partenc.ErrEncoding):
		encoding.mustBe("text/plain, base64, gzip or gzip+base64")
	case errors.Is(err, partenc.ErrBase64):
		content.invalid("encode it again, or correct encoding", "is not valid base64")
	case errors.Is(err, partenc.ErrGzip):
		content.invalid("compress it again, and write it as !!binary or with encoding: gzip+base64", "is not valid gzip")
	case err != nil:
		content.invalid("download large files at boot", fmt.Sprintf("takes the files past %d MiB when decompressed", maxUnzipped>>20))
	}
	return data
}

// readFileMode takes a number as YAML reads it, so 644 is decimal, and text as octal.
func readFileMode(v value) uint32 {
	if !v.isSet() {
		return 0o644
	}
	digits, base := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(v.text()), "_", "")), 0
	switch digits = strings.TrimPrefix(digits, "+"); {
	case v.is(yamlx.Float):
		digits, base = strings.TrimSuffix(digits, ".0"), 10
	case !v.is(yamlx.Int):
		digits, base = strings.TrimPrefix(digits, "0o"), 8
	}
	mode, err := strconv.ParseUint(digits, base, 12)
	if err != nil {
		v.mustBe(`an octal mode in quotes, such as "0644"`)
		return 0o644
	}
	return uint32(mode)
}

func readFileOwner(v value) (user, group string) {
	if v.node == nil {
		return "root", "root"
	}
	account := func(name string) string {
		if name = strings.TrimSpace(name); name == "-1" || strings.EqualFold(name, "none") {
			return ""
		}
		if strings.HasPrefix(name, "-") || strings.ContainsAny(name, ":\n\x00") {
			v.mustBe("user or user:group")
		}
		return name
	}
	user, group, _ = strings.Cut(v.text(), ":")
	return account(user), account(group)
}
