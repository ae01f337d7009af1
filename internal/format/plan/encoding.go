package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf16"
)

// marker starts the comment line of the boothook that holds the plan.
const marker = "#liftoff-plan "

// SourceKey identifies a script or boothook in Plan.Sources by its content. A
// [StandIn] has the key of what it stands for.
func SourceKey(body []byte) string {
	digest, standsIn := StandsFor(body)
	if !standsIn {
		digest = Digest(body)
	}
	return digest[:8]
}

// IsBoothook reports whether a boothook's body carries a plan.
func IsBoothook(body []byte) bool {
	return bytes.Contains(body, []byte("\n"+marker))
}

// Cut splits a boothook round the line that holds its plan, and gives that line's JSON.
func Cut(body []byte) (before, encoded, after []byte) {
	before, rest, _ := bytes.Cut(body, []byte("\n"+marker))
	encoded, after, _ = bytes.Cut(rest, []byte("\n"))
	return before, encoded, after
}

// LineDigest is the SHA-256 of that line with its line end, as grep gives it to sha256sum.
func LineDigest(body []byte) string {
	_, encoded, _ := Cut(body)
	return Digest(fmt.Appendf(nil, "%s%s\n", marker, encoded))
}

// Line is the number of that line.
func Line(body []byte) int {
	before, _, _ := Cut(body)
	return bytes.Count(before, []byte("\n")) + 2
}

// FromBoothook reads the plan in a body for which IsBoothook holds. If the plan
// is too new or damaged, the error comes with whatever could be read of its
// signal block, so that the failure can still be reported. A value that is not
// known yet, as in a template's user data, passes for any.
func FromBoothook(body []byte) (Plan, error) {
	_, line, _ := Cut(body)

	var stable struct {
		Version int    `json:"version"`
		Signal  Signal `json:"signal"`
	}
	err := json.Unmarshal(line, &stable)
	reportable := Plan{Version: stable.Version, Signal: stable.Signal}
	switch {
	case stable.Version > Version:
		return reportable, fmt.Errorf("the plan has format version %d, and this agent reads up to %d: bake a newer liftoff into the image", stable.Version, Version)
	case err != nil:
		return reportable, fmt.Errorf("the plan in user data is damaged: %w", err)
	case stable.Version < 1:
		return reportable, fmt.Errorf("the plan in user data is damaged: it has no format version")
	}

	var p Plan
	if err := decode(line, stable.Version, &p); err != nil {
		return reportable, fmt.Errorf("the plan in user data is damaged: %w", err)
	}
	if problems := p.Validate(); len(problems) > 0 {
		return reportable, fmt.Errorf("the plan in user data is damaged: %s: %s", problems[0].Path, problems[0].Message)
	}
	return p, nil
}

// decode takes only the fields that the stated format has.
func decode(encoded []byte, stated int, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if needed := lowestVersion(reflect.ValueOf(into)); needed > stated {
		return fmt.Errorf("it has format version %d, and uses a field of version %d", stated, needed)
	}
	return nil
}

// marshalASCII writes one line of JSON that survives any MIME consumer.
func marshalASCII(v any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	var ascii []byte
	for _, r := range string(bytes.TrimSpace(encoded.Bytes())) {
		if r < 0x7f {
			ascii = append(ascii, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return ascii, nil
}
