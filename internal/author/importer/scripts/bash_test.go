package scripts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// places print a value from each kind of place in a script.
var places = []string{
	`printf '<%s>' § a§b \§ \\§`,
	`printf '<%s>' "§" "a $HOME § \§ \\§"`,
	`printf '<%s>' '§' 'a §b' '$a "§" \§' $'\t§\n'`,
	`a=§; export b=x§; printf '<%s>' "$a" "$b"`,
	`printf '<%s>' "$(printf '%s.' § '§$' "§")"`,
	`a=´printf '%s.' § '§$'´; printf '<%s>' "$a" "´printf '%s.' §´"`,
	`printf '<%s>' "${none:-§}" ${none:-§} "${none:-'§'}"`,
	`cat <<< §`,
	"cat <<E\n[§] \\$a \\§ $(printf '%s.' §)\nE",
	"cat <<'E'\n[§] $a ´b´ \\§ \\\nc\\\\ \"'\nE",
	"cat <<-\"E\" | cat\n\t[§] ${a}\n\tE",
	"cat <<\\E; cat <<'F'\n$(a) [§]\nE\n$b\nF",
	"a=$(cat <<'E'\n[§] $a\nE\n); printf '<%s>' \"$a\"",
	"f() { printf '<%s>' \\\n  é§\\\nb; }; f # §",
}

// run gives what a script prints and whether it succeeds, with V in the file that it sources.
func run(t *testing.T, script, value string) (string, bool) {
	t.Helper()
	program, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	env := filepath.Join(t.TempDir(), "env")
	if err := os.WriteFile(env, []byte("export V="+shell.Quote(value)+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program, "-c", strings.Replace(script, "/etc/liftoff/env", shell.Quote(env), 1))
	command.Dir = filepath.Dir(env)
	out, err := command.Output()
	return string(out), err == nil
}

// The original runs with a harmless value, for which the real one is then put in its
// output. That is what its author meant, even where the value would have broken the quoting.
func TestValuesArriveWhole(t *testing.T) {
	pieces := []string{"a", " ", "  ", "'", `"`, `\`, "$HOME", "$(echo x)", "`echo x`", "*", ";", "\n", "\nE\n", "#", "é", "}", "&", "-n", "~"}
	script := bash + strings.Join(places, "\n") + "\n"
	original, _ := run(t, strings.ReplaceAll(given(script), word, "HARMLESS"), "")
	converted := convert(t, script, false).Before.Text
	if strings.Count(original, "HARMLESS") != strings.Count(script, "§")-1 {
		t.Fatalf("the original printed %s", original)
	}
	values := []string{"", strings.Join(pieces, "")}
	for seed := range 12 {
		values = append(values, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Example(seed), ""))
	}
	for _, value := range values {
		if got, ok := run(t, converted, value); !ok || got != strings.ReplaceAll(original, "HARMLESS", value) {
			t.Fatalf("with %q,\n%s\nprinted\n%s\nand the original\n%s", value, converted, got, original)
		}
	}
}

func TestValuesThatAreSyntax(t *testing.T) {
	for _, c := range [][2]string{
		{`a=abcdef; b=(w x y z); echo $((§ * 2)) ${a:§:§} ${b[§]} {1..§}; ((§ > 1)) && for ((i=0; i<§; i++)); do echo $i; done`, "2"},
		{`for a in §; do echo "<$a>"; done; b=(§); echo ${#b[@]}`, "x y z"},
		{`case abc in §) echo case;; esac; [[ abc == § ]] && echo test`, "a*"},
		{`§`, "echo 'a  b'; echo c"},
		{`bash -c 'echo "$0" §' x`, "a b"},
	} {
		want, _ := run(t, strings.ReplaceAll(given(c[0]), word, c[1]), "")
		if got, ok := run(t, convert(t, c[0], false).Before.Text, c[1]); !ok || got != want || want == "" {
			t.Errorf("%s printed %q, and the original %q", c[0], got, want)
		}
	}
}

// A script fails after the removal exactly where its first signal told of failure.
func TestExitStatusTellsWhatTheSignalDid(t *testing.T) {
	const stub = `cfn-signal() { echo "$2"; }` + "\n"
	for _, text := range []string{
		"$V; cfn-signal -e $?; true",
		"$V; rc=$?; true; cfn-signal -e $rc; true",
		"$V && cfn-signal -e 0 || cfn-signal -e 1; true",
		"if $V; then cfn-signal -e 0; else cfn-signal -e 1; fi; true",
		"die() { cfn-signal -e 1; exit 0; }; $V || die; cfn-signal -e 0",
		"tell() { cfn-signal -e $1; }; $V; tell $?; true",
		"set -e; trap 'cfn-signal -e $?' EXIT; $V; true",
		"end() { cfn-signal -e $?; }; trap end EXIT; $V",
		"trap 'cfn-signal -e $?' ERR; $V; cfn-signal -e 0",
	} {
		for _, work := range []string{"true", "false"} {
			signals, _ := run(t, stub+source+text, work)
			converted := convert(t, source+text, false).Before.Text
			if _, ok := run(t, converted, work); signals == "" || ok != strings.HasPrefix(signals, "0") || strings.Contains(converted, "cfn-signal") {
				t.Errorf("with %s, %s signalled %q, but success is %v for %s", work, text, signals, ok, converted)
			}
		}
	}
}
