package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// UnmarshalText takes a check that a spec writes as one word.
func (c *Check) UnmarshalText(text []byte) error {
	switch string(text) {
	case "node_ready":
		*c = Check{NodeReady: true}
	case "node_registered":
		*c = Check{NodeRegistered: true}
	default:
		return fmt.Errorf("%q is neither node_ready nor node_registered; write other checks as unit: NAME, http: URL, tcp: ADDRESS, target_group: ARN or command: LINE", text)
	}
	return nil
}

// UnmarshalJSON reads the object, which encoding/json refuses to do by itself
// for a type that also takes text.
func (c *Check) UnmarshalJSON(data []byte) error {
	type fields Check
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(c))
}
