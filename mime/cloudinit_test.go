package mime_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

func TestReadAgreesWithRealCloudInit(t *testing.T) {
	guesttest.Quick(t)
	names := slices.Sorted(maps.Keys(readCases))
	// Whole base64 is the datasource's business, and so is not seen here.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "base64" })
	var inputs [][]byte
	for _, name := range names {
		inputs = append(inputs, []byte(readCases[name].input))
	}
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		for i, real := range oracle.CloudInit(t, image, inputs...) {
			document, _ := mime.Read(inputs[i])
			stored := maps.Clone(real.Scripts)
			maps.Copy(stored, real.Boothooks)
			for n, part := range document.Parts {
				if part.Dropped || part.Type != mime.TypeScript && part.Type != mime.TypeBoothook {
					continue
				}
				altered := slices.ContainsFunc(document.Problems, func(p mime.Problem) bool {
					return p.Part == n && p.Repaired && (p.Severity == diag.Error || p.Rule == mime.RuleNonASCIIComment)
				})
				if body, found := stored[part.Name]; !found || bytes.Equal(body, part.Body) == altered {
					t.Errorf("%s: cloud-init stored %s as %q; Read has %q, altered: %t", names[i], part.Name, body, part.Body, altered)
				}
				delete(stored, part.Name)
			}
			for name, body := range stored {
				if len(body) > 0 {
					t.Errorf("%s: cloud-init also stored %s as %q", names[i], name, body)
				}
			}
			if len(document.Problems) == 0 && len(real.Warnings) > 0 {
				t.Errorf("%s: no problem, but cloud-init warns %q", names[i], real.Warnings)
			}
		}
	})
}
