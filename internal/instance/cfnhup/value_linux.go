package cfnhup

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/hupconf"
)

// value is what a hook watches, as compact JSON. It is "" if that is empty or absent.
type value string

func watched(resource awsapi.StackResource, path hupconf.Path) (value, error) {
	switch path.Part {
	case hupconf.LastUpdated:
		return textValue(time.UnixMilli(int64(math.Round(resource.LastUpdated * 1000))).UTC().Format(time.RFC3339Nano)), nil
	case hupconf.PhysicalID:
		return textValue(resource.PhysicalID), nil
	}
	if resource.Metadata == "" {
		return "", nil
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(resource.Metadata)) != nil {
		return "", errors.New("its metadata is not JSON")
	}
	found := compact.Bytes()
	for _, key := range path.Keys {
		// What is not an object has no members.
		var members map[string]json.RawMessage
		_ = json.Unmarshal(found, &members)
		found = members[key]
	}
	return value(found).unlessEmpty(), nil
}

func textValue(text string) value {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return value(encoded).unlessEmpty()
}

// unlessEmpty counts as empty all that Python does.
func (v value) unlessEmpty() value {
	switch v {
	case `""`, "{}", "[]", "null", "false", "0", "0.0":
		return ""
	}
	return v
}

func (v value) decoded() (decoded any) {
	decoder := json.NewDecoder(bytes.NewReader([]byte(v)))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded) // An empty value is nil.
	return decoded
}

// equals disregards the order of keys, which CloudFormation does not promise to keep.
func (v value) equals(other value) bool {
	return v == other || reflect.DeepEqual(v.decoded(), other.decoded())
}

// text is a string as it is, and anything else as JSON.
func (v value) text() string {
	if text, isString := v.decoded().(string); isString {
		return text
	}
	return string(v)
}

// change names the step from one value to another, or is "" if there is none.
func change(before, now value) hupconf.Trigger {
	switch {
	case before.equals(now):
		return ""
	case before == "":
		return hupconf.PostAdd
	case now == "":
		return hupconf.PostRemove
	}
	return hupconf.PostUpdate
}
