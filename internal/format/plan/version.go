package plan

import (
	"reflect"
	"strconv"
	"strings"
)

// Version is the newest plan format that this build reads.
const Version = 2

// LowestVersion is the oldest format that expresses p. A plan is written in that
// one, so that the agents in old images go on reading whatever they can run.
//
// A field that format 1 lacks names the format that brought it, as in since:"2".
func (p Plan) LowestVersion() int { return lowestVersion(reflect.ValueOf(p)) }

func lowestVersion(v reflect.Value) int {
	version := 1
	switch v.Kind() {
	case reflect.Pointer:
		return lowestVersion(v.Elem())
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			version = max(version, lowestVersion(element))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			isList := value.Kind() == reflect.Slice || value.Kind() == reflect.Map
			if omitted := value.IsZero() || isList && value.Len() == 0 && strings.HasSuffix(field.Tag.Get("json"), ",omitempty"); !omitted {
				since, _ := strconv.Atoi(field.Tag.Get("since"))
				version = max(version, since, lowestVersion(value))
			}
		}
	default:
	}
	return version
}
