package redact

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHowOutputIsSplitMakesNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab]{1,5}`), 1, 3).Draw(t, "secrets")
		writes := rapid.SliceOf(rapid.StringMatching(`[abc]{0,4}`)).Draw(t, "writes")
		var out bytes.Buffer
		w := NewWriter(&out, secrets)
		for _, write := range writes {
			if n, err := w.Write([]byte(write)); n != len(write) || err != nil {
				t.Fatalf("Write = %d, %v", n, err)
			}
		}
		w.Close()
		whole := strings.Join(writes, "")
		if want := Values(whole, secrets); out.String() != want {
			t.Fatalf("got %q, but %q in one write", &out, want)
		}
		for _, secret := range secrets {
			if strings.Contains(out.String(), secret) {
				t.Fatalf("%q shows %q", &out, secret)
			}
		}
		if strings.Count(out.String(), "c") != strings.Count(whole, "c") {
			t.Fatalf("%q has lost text of %q", &out, whole)
		}
	})
}

func TestSecretIsMaskedAsShellsPrintIt(t *testing.T) {
	const script = `set -x; : "$S"; : $S; copy=$S; echo "$S"; echo $S; export -p; printf '%q\n' "$S" 2>/dev/null; echo "user:$S" | base64 | tr -d '\n'`
	for _, secret := range []string{"Zq9Zq9", "Zq9'Zq9", `Zq9"Zq9$Zq9\Zq9`, "Zq9Zq9\nZq9Zq9\n", "Zq9Zq9  Zq9'Zq9", "Zq9é한Zq9", "Zq9\tZq9Zq9;&(Zq9)"} {
		for _, shell := range []string{"bash", "sh"} {
			for _, locale := range []string{"C", "C.UTF-8"} {
				cmd := exec.CommandContext(t.Context(), shell, "-c", script)
				cmd.Env = []string{"S=" + secret, "LC_ALL=" + locale, "PATH=/usr/bin:/bin"}
				printed, err := cmd.CombinedOutput()
				if err != nil || !bytes.Contains(printed, []byte("Zq9")) {
					t.Fatalf("%s: %v\n%s", shell, err, printed)
				}
				// A word too short to mask by itself says nothing of the rest.
				if masked := Values(string(printed), []string{secret}); strings.Contains(masked, "Zq9Zq9") || strings.Count(masked, "Zq9") > 2 {
					t.Errorf("%s in %s shows %q:\n%s", shell, locale, secret, masked)
				}
			}
		}
	}
}

func TestURLsLoseTheirCredentials(t *testing.T) {
	got := URLs(`+ curl 'https://b.s3.example/k?X-Amz-Signature=abc' -x http://user:p@ss@proxy:3128 is it? yes`)
	if want := `+ curl 'https://b.s3.example/k?***' -x http://***@proxy:3128 is it? yes`; got != want {
		t.Errorf("got %s", got)
	}
}
