package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// deadEndpoint keeps a script that sets up no stand-in away from real AWS.
const deadEndpoint = "http://127.0.0.1:1"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"liftoff":          func() { os.Exit(Main(os.Args)) },
		"cfn-signal":       func() { os.Exit(Main(os.Args)) },
		"cfn-init":         func() { os.Exit(Main(os.Args)) },
		"cfn-get-metadata": func() { os.Exit(Main(os.Args)) },
	})
}

// TestScripts runs the transcripts in testdata/script. They find the checkout at $REPO.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", deadEndpoint)
			env.Setenv("AWS_ENDPOINT_URL", deadEndpoint)
			env.Setenv("REPO", repo)
			return nil
		},
	})
}
