package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/format/ref"
)

// Value is text that a spec may give as {ref: NAME}, or as a function of refs. The
// composer fills Text; the agent only ever sees Text.
type Value struct {
	Text string
	// Ref is set while the value is not known: to the ref's name, or to a function as messages show it.
	Ref string
	// expr is that function, encoded so that values can be compared. See [Value.Expr].
	expr string
	// Mark is a word that the composer gives a Ref that CloudFormation is to fill.
	// In a boothook it stands where the value's base64 belongs.
	Mark string
}

// IsSet reports whether the spec gave the value at all.
func (v Value) IsSet() bool { return v != Value{} }

// known is the text, or "" if some of it is not known yet and so cannot be checked.
func (v Value) known() string {
	if ref.In(v.Text) {
		return ""
	}
	return v.Text
}

// MarshalJSON writes the text, or the mark in the place of its base64.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Mark != "" {
		return marshalASCII(map[string]string{"base64": v.Mark})
	}
	return marshalASCII(v.Text)
}

// UnmarshalJSON reads a string, or {"base64": …}: the one form in which
// CloudFormation can substitute any value without breaking the JSON around it.
func (v *Value) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &v.Text)
	}
	var encoded struct {
		Base64 []byte `json:"base64"`
	}
	err := json.Unmarshal(data, &encoded)
	v.Text = string(encoded.Base64)
	return err
}

// Duration is a positive length of time, written as 90s, 15m or 1h30m.
type Duration time.Duration

func (d Duration) String() string {
	text := time.Duration(d).String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zero) {
			text = strings.TrimSuffix(text, zero[1:])
		}
	}
	return text
}

// MarshalText writes the shortest spelling.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText refuses a bare number, whose unit would be a guess.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time such as 90s, 15m or 1h", text)
	}
	*d = Duration(parsed)
	return nil
}
