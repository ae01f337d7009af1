//go:build linux

package cfninit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cbroglie/mustache"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// maxTemplate bounds the one kind of download that is held in memory.
const maxTemplate = 16 << 20

// render fills in a Mustache template, with the spellings of AWS's engine, pystache.
func render(content io.Reader, context *yamlx.Node) (io.ReadSeeker, error) {
	text, err := io.ReadAll(io.LimitReader(content, maxTemplate+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxTemplate {
		return nil, fmt.Errorf("it is larger than %d MiB", maxTemplate>>20)
	}
	// The library's own provider would read partials from the disk. This one has none.
	template, err := mustache.ParseStringPartials(string(text), &mustache.StaticProvider{})
	if mistake, ok := errors.AsType[mustache.ParseError](err); ok {
		// The library's message may quote the template, and so a secret.
		return nil, fmt.Errorf("line %d is not Mustache: %s", mistake.Line, strings.ReplaceAll(string(mistake.Code), "_", " "))
	} else if err != nil {
		return nil, err
	}
	template.Escape(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#x27;").Replace)
	var out bytes.Buffer
	err = template.FRender(&out, mustacheValue(context))
	return bytes.NewReader(out.Bytes()), err
}

// pythonBool is true or false to a section, and is written with a capital.
type pythonBool bool

func (b pythonBool) String() string {
	if b {
		return "True"
	}
	return "False"
}

// mustacheValue has the types that the library looks into. Zero values skip a section.
func mustacheValue(n *yamlx.Node) any {
	switch {
	case n.Kind == yamlx.Mapping && len(n.Pairs) > 0:
		members := map[string]any{}
		for _, pair := range n.Pairs {
			members[pair.Key.Text] = mustacheValue(pair.Value)
		}
		return members
	case len(n.Items) > 0:
		var items []any
		for _, item := range n.Items {
			items = append(items, mustacheValue(item))
		}
		return items
	case n.Kind != yamlx.Scalar || n.Type() == yamlx.Null:
		return ""
	case n.Type() == yamlx.Bool:
		return pythonBool(n.IsTrue())
	case !n.Plain:
		return n.Text
	}
	if whole, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return whole
	}
	return string(initmeta.JSON(n, ""))
}
