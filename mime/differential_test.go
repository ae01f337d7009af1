package mime_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

// prediction is what Read says that cloud-init will store. A nil body is one that
// Read says cloud-init will alter, and likewise a nil config.
type prediction struct {
	files         map[string][]byte
	boothookOrder []string
	config        []byte
}

func predict(t *testing.T, input []byte) prediction {
	t.Helper()
	document, err := mime.Read(input)
	if err != nil {
		t.Fatal(err)
	}
	p, configAltered := prediction{files: map[string][]byte{}}, false
	var configs []ccdoc.Config
	for i, part := range document.Parts {
		altered := slices.ContainsFunc(document.Problems, func(problem mime.Problem) bool {
			return problem.Part == i && slices.Contains([]string{mime.RuleNonASCII, mime.RuleNonASCIIComment, mime.RuleTextBeforeShebang, mime.RuleCarriageReturn}, problem.Rule)
		})
		if altered {
			part.Body = nil
		}
		switch {
		case part.Dropped:
		case part.Type == mime.TypeCloudConfig:
			configAltered = configAltered || altered
			config, findings := ccdoc.Parse(ccdoc.Source{Text: part.Body, MergeType: part.MergeType})
			if !slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Severity == diag.Error }) {
				configs = append(configs, config)
			}
		case part.Type == mime.TypeBoothook:
			p.boothookOrder = append(p.boothookOrder, part.Name)
			fallthrough
		case part.IsScript():
			p.files[part.Type+" "+part.Name] = part.Body
		}
	}
	if merged, _ := ccdoc.MergeAsCloudInit(configs...); !configAltered {
		if p.config, err = merged.Bytes(); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func (p prediction) disagreement(actual, ourConfig oracle.Consumed) string {
	files := map[string][]byte{}
	for mediaType, stored := range map[string]map[string][]byte{mime.TypeScript: actual.Scripts, mime.TypeBoothook: actual.Boothooks, mime.TypeScriptPerBoot: actual.PerBoot} {
		for name, body := range stored {
			files[mediaType+" "+name] = body
		}
	}
	switch {
	case !maps.EqualFunc(p.files, files, func(ours, theirs []byte) bool { return ours == nil || bytes.Equal(ours, theirs) }):
		return fmt.Sprintf("cloud-init stores %q, and Read has %q", files, p.files)
	case !slices.Equal(p.boothookOrder, actual.BoothookOrder):
		return fmt.Sprintf("cloud-init runs %q, and Read has %q", actual.BoothookOrder, p.boothookOrder)
	case p.config != nil && ourConfig.Config != actual.Config:
		return fmt.Sprintf("cloud-init merges %q, and we %q", actual.Config, ourConfig.Config)
	}
	return ""
}

// Scripts run in the order of their stored names, so equal names are an equal order.
func TestGeneratedArchivesMeanTheSameToRealCloudInit(t *testing.T) {
	const count, seed = 2000, 5
	g := generator{Rand: rand.New(rand.NewPCG(seed, seed))}
	var inputs, configs [][]byte
	var predictions []prediction
	files := 0
	for range count {
		input := g.userData()
		p := predict(t, input)
		inputs, configs, predictions = append(inputs, input), append(configs, p.config), append(predictions, p)
		files += len(p.files)
	}
	if files < count {
		t.Fatalf("the archives yield only %d files", files)
	}
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		t.Parallel()
		results, disagreements := oracle.CloudInit(t, image, slices.Concat(inputs, configs)...), 0
		for i, p := range predictions {
			if how := p.disagreement(results[i], results[count+i]); how != "" {
				if disagreements++; disagreements <= 5 {
					t.Errorf("%q\n%s\nwarnings: %.90q", inputs[i], how, results[i].Warnings)
				}
			}
		}
		if disagreements > 0 {
			t.Errorf("%d of %d disagree", disagreements, count)
		}
	})
}
