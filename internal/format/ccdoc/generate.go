package ccdoc

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// File is a file to put on the instance.
type File struct {
	Path    string
	Content []byte
	// Mode is Unix permission bits, such as 0o644.
	Mode uint32
	// Owner is user or user:group. A file that has one is written in the final
	// stage, after users and packages; any other is written early, as root's.
	Owner string
	// Origin is where findings about the file point.
	Origin diag.Position
}

// WriteFiles is a config that writes each file byte for byte.
func WriteFiles(files ...File) Config {
	var entries []*yamlx.Node
	for _, file := range files {
		entry := &yamlx.Node{Kind: yamlx.Mapping, At: file.Origin}
		set := func(key, text string) { addPair(entry, key, yamlx.String(text, file.Origin)) }
		set("path", file.Path)
		set("permissions", fmt.Sprintf("%04o", file.Mode))
		if file.Owner != "" {
			set("owner", file.Owner)
			addPair(entry, "defer", &yamlx.Node{Text: "true", Plain: true, At: file.Origin})
		}
		if utf8.Valid(file.Content) && !bytes.ContainsRune(file.Content, 0) {
			set("content", string(file.Content))
		} else {
			set("encoding", "b64")
			set("content", base64.StdEncoding.EncodeToString(file.Content))
		}
		entries = append(entries, entry)
	}
	return listConfig("write_files", entries)
}

// AuthorizedKeys is a config that lets the holders of the keys log in as the default user.
func AuthorizedKeys(origin diag.Position, keys ...string) Config {
	var items []*yamlx.Node
	for _, key := range keys {
		items = append(items, yamlx.String(key, origin))
	}
	return listConfig("ssh_authorized_keys", items)
}

func listConfig(key string, items []*yamlx.Node) Config {
	if len(items) == 0 {
		return Config{}
	}
	root := &yamlx.Node{Kind: yamlx.Mapping, At: items[0].At}
	addPair(root, key, &yamlx.Node{Kind: yamlx.Sequence, Items: items, At: root.At})
	return Config{root: root}
}

func addPair(mapping *yamlx.Node, key string, value *yamlx.Node) {
	mapping.Pairs = append(mapping.Pairs, yamlx.Pair{Key: &yamlx.Node{Text: key, Plain: true, At: value.At}, Value: value})
}
