package cfnhup

import (
	"errors"
	"math"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// value is what a hook watches, as JSON. It is "" if that is empty or absent.
type value string

func watched(resource awsapi.StackResource, path hupconf.Path) (value, error) {
	switch path.Part {
	case hupconf.LastUpdated:
		updated := time.UnixMilli(int64(math.Round(resource.LastUpdated * 1000)))
		return valueOf(yamlx.String(updated.UTC().Format(time.RFC3339Nano), diag.Position{})), nil
	case hupconf.PhysicalID:
		return valueOf(yamlx.String(resource.PhysicalID, diag.Position{})), nil
	}
	metadata := value(resource.Metadata).tree()
	if metadata == nil && resource.Metadata != "" {
		return "", errors.New("its metadata is not JSON")
	}
	return valueOf(initmeta.Find(metadata, path.Keys)), nil
}

func valueOf(tree *yamlx.Node) value {
	if initmeta.IsEmpty(tree) {
		return ""
	}
	return value(initmeta.JSON(tree, ""))
}

// tree is nil for a value that is empty or cannot be read.
func (v value) tree() *yamlx.Node {
	if v == "" {
		return nil
	}
	tree, _ := initmeta.ParseJSON("", []byte(v))
	return tree
}

// text is what an action's variable holds.
func (v value) text() string {
	if tree := v.tree(); tree != nil {
		return initmeta.Text(tree, "")
	}
	return string(v)
}

// change names the step from one value to another, or is "" if there is none. It
// disregards the order of keys, which CloudFormation does not promise to keep.
func change(before, now value) hupconf.Trigger {
	switch {
	case before == now || before.tree().Equal(now.tree()):
		return ""
	case before == "":
		return hupconf.PostAdd
	case now == "":
		return hupconf.PostRemove
	}
	return hupconf.PostUpdate
}
