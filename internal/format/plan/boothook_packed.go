package plan

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/format/partenc"
)

// assemblePacked is assemble for a reviewer's eyes: the values stay readable, and
// the shell that is the same for everyone takes one line.
func assemblePacked(features map[string]bool, values map[string]string) string {
	script := "#!/bin/sh\n"
	late := map[string]string{}
	var assignments strings.Builder
	for line := range strings.Lines(boothookScript) {
		name, isValue := strings.CutSuffix(strings.TrimSpace(line), "=''")
		word := values[name]
		if !isValue || word == "" {
			continue
		}
		// The function is not defined yet.
		if inner, escapes := strings.CutPrefix(word, escapeHead); escapes {
			word, late[name] = strings.TrimSuffix(inner, escapeTail), escapeHead+"$"+name+escapeTail
		}
		assignments.WriteString(name + "=" + word + "\n")
	}
	packed := base64.StdEncoding.EncodeToString(partenc.Gzip([]byte(assemble(features, late))))
	return script + assignments.String() + fmt.Sprintf("start=$(echo %s | base64 -d | gzip -d) || exit\neval \"$start\"\n", packed)
}
