package ccsubset

import (
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// maxIncludes, with mime's limits on size and nesting, ends a loop of includes.
const maxIncludes = 100

// addIncludes reads a URL from each line, which may start with the marker.
func (r *partReader) addIncludes(part mime.Part, locate yamlx.Locator, depth int) {
	for i, line := range strings.Split(string(part.Body), "\n") {
		url, at := includedURL(line), locate(i+1, 0)
		if url == "" {
			continue
		}
		if r.includes++; r.Fetch == nil {
			continue
		}
		if depth >= mime.MaxNesting || r.includes > maxIncludes || r.bytesIncluded > mime.MaxInput {
			r.fail(rule.InputLimit, at, "does a file include itself?", "includes are limited to %d files, %d levels and %d MiB", maxIncludes, mime.MaxNesting, mime.MaxInput>>20)
			return
		}
		data, err := r.Fetch(url)
		if err != nil {
			r.fail(rule.IncludeFailed, at, "", "cannot fetch the #include: %v", err)
			return
		}
		r.bytesIncluded += len(data)
		r.addDocument(data, yamlx.InFile(fmt.Sprintf("include %d", r.includes)), depth+1)
	}
}

func includedURL(line string) string {
	line = strings.TrimSpace(line)
	for _, marker := range []string{"#include-once", "#include"} {
		if len(line) >= len(marker) && strings.EqualFold(line[:len(marker)], marker) {
			line = strings.TrimSpace(line[len(marker):])
			break
		}
	}
	if strings.HasPrefix(line, "#") {
		return ""
	}
	return line
}
