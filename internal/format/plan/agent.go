package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// PackedSuffix ends the URL of an agent that the boothook has to unpack. It is no
// field of the plan, so that an older agent in the image can still read that.
const PackedSuffix = ".xz"

// UnmarshalText takes a spec's "agent: locked".
func (a *Agent) UnmarshalText(text []byte) error {
	if *a = (Agent{Locked: strings.EqualFold(string(text), "locked")}); !a.Locked {
		return fmt.Errorf("it takes the word locked, or url and sha256, not %q", text)
	}
	return nil
}

// UnmarshalJSON keeps a plan from being read as a spec is.
func (a *Agent) UnmarshalJSON(data []byte) error {
	type fields Agent
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(a))
}

// For is the download that the boothook chooses on amd64 or arm64.
func (a *Agent) For(arch string) *Download {
	if own := map[string]*Download{"amd64": &a.AMD64, "arm64": &a.ARM64}[arch]; own != nil && own.URL.IsSet() {
		return own
	}
	return &a.Download
}

// IsPacked reports whether an agent's download has to be unpacked.
func (d Download) IsPacked() bool { return strings.HasSuffix(d.URL.Pattern(), PackedSuffix) }

func (a Agent) hasPacked() bool {
	return slices.ContainsFunc([]Download{a.Download, a.AMD64, a.ARM64}, Download.IsPacked)
}
