package inspect

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// filePairs writes a plan's files as a spec's. source says what stands in the place of a content.
func filePairs(files []plan.File, source func(plan.File) *yamlx.Node) []yamlx.Pair {
	if len(files) == 0 {
		return nil
	}
	list := &yamlx.Node{Kind: yamlx.Sequence}
	for _, file := range files {
		rest := file
		rest.Content, rest.Mode = nil, nil
		node := nodeOf(reflect.ValueOf(rest))
		if file.Secret == "" && !file.URL.IsSet() {
			node.Pairs = slices.Insert(node.Pairs, 1, pair("source", source(file)))
		}
		if file.Mode != nil {
			node.Pairs = append(node.Pairs, pair("mode", text(fmt.Sprintf("%04o", *file.Mode))))
		}
		list.Items = append(list.Items, node)
	}
	return []yamlx.Pair{pair("files", list)}
}
