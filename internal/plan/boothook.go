package plan

import (
	_ "embed"
	"fmt"
)

//go:embed boothook.sh
var boothookScript string

// Boothook is the body of the one part that carries p and starts the agent. It
// is ASCII, and must be the first boothook so that the agent sees the others.
func (p Plan) Boothook() ([]byte, error) {
	encoded, err := marshalASCII(p)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s%s%s\n", boothookScript, marker, encoded), nil
}
