package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"unicode/utf16"
)

// marker starts the comment line of the boothook that holds the plan.
const marker = "#liftoff-plan "

// SourceKey identifies a script or boothook in Plan.Sources by its content.
func SourceKey(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:4])
}

// IsBoothook reports whether a boothook's body carries a plan.
func IsBoothook(body []byte) bool {
	return bytes.Contains(body, []byte("\n"+marker))
}

// FromBoothook reads the plan in a body for which IsBoothook holds. If the plan
// is too new or damaged, the error comes with whatever could be read of its
// signal block, so that the failure can still be reported.
func FromBoothook(body []byte) (Plan, error) {
	_, rest, _ := bytes.Cut(body, []byte("\n"+marker))
	line, _, _ := bytes.Cut(rest, []byte("\n"))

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
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return reportable, fmt.Errorf("the plan in user data is damaged: %w", err)
	}
	if problems := p.Validate(); len(problems) > 0 {
		return reportable, fmt.Errorf("the plan in user data is damaged: %s: %s", problems[0].Path, problems[0].Message)
	}
	return p, nil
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
