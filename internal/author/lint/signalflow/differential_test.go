//go:build linux

package signalflow_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var seeds = flag.Int("seeds", 120, "how many scripts to run under each shell")

// generator writes scripts of the commands step1, step2 and so on.
type generator struct {
	*rand.Rand
	bash      bool
	steps     int
	functions []string
	// tested has the steps whose failure the script may look at, and so may accept.
	tested  map[int]bool
	testing int
}

func (g *generator) pick(posix []string, bashOnly ...string) string {
	if g.bash {
		posix = append(posix, bashOnly...)
	}
	return posix[g.IntN(len(posix))]
}

var slot = regexp.MustCompile(`\??(STEP|BODY|FUNC)`)

// fill replaces STEP by a command, BODY by several, and FUNC by a new function.
// A question mark says that the script tests it.
func (g *generator) fill(form string, depth int) string {
	return slot.ReplaceAllStringFunc(form, func(name string) string {
		name, tested := strings.CutPrefix(name, "?")
		if tested {
			g.testing++
			defer func() { g.testing-- }()
		}
		switch name {
		case "BODY":
			return g.body(depth + 1)
		case "FUNC":
			body := g.fill(g.pick([]string{"BODY", "BODY", "local v=$(STEP)\nBODY", "BODY\nreturn", "?STEP || return 1\nBODY"}), depth)
			g.functions = append(g.functions, fmt.Sprintf("f%d() {\n%s\n}\n", len(g.functions), body))
			return fmt.Sprint("f", len(g.functions)-1)
		}
		g.steps++
		g.tested[g.steps] = g.testing > 0
		return fmt.Sprint("step", g.steps)
	})
}

func (g *generator) body(depth int) string {
	lines := make([]string, 1+g.IntN(2))
	for i := range lines {
		forms := []string{
			"STEP", "STEP", "STEP", "echo a", "v=1", "v=$(STEP)", "export v=$(STEP)", "STEP | tee", "STEP && STEP", "set -e",
			"?STEP || true", "?STEP || fail", "?STEP || exit 1", "?STEP || rc=$?", "?STEP || { echo a; exit; }", "! ?STEP",
			"if ! ?STEP; then fail; fi", "?STEP; [ $? -eq 0 ] || fail", "?STEP; rc=$?",
		}
		if depth < 2 {
			forms = append(forms, "(\nBODY\n)", "(\nset -e\nBODY\n)", "{\nBODY\n}", "FUNC", "?FUNC || fail", "(\n?BODY\n) || rc=$?",
				"{\nBODY\n} | tee", "if ?STEP; then\nBODY\nfi", "for i in 1; do\nBODY\ndone", "case a in b) exit 1;; *)\nBODY\nesac")
		}
		lines[i] = g.fill(g.pick(forms, "set -o pipefail", "?STEP | tee; rc=${PIPESTATUS[0]}", "?STEP; [[ $? != 0 ]] && exit 2"), depth)
	}
	return strings.Join(lines, "\n")
}

func (g *generator) script() string {
	trap := g.pick([]string{"", "", "", "trap 'cfn-signal -e $?' EXIT", "trap finish 0", "trap 'echo a; cfn-signal -e $?' EXIT", `trap "cfn-signal -e $?" EXIT`},
		"trap fail ERR", "trap fail ERR\nFUNC", "trap fail ERR\n(\nBODY\n)", "set -E; trap fail ERR\nFUNC", "trap 'cfn-signal -e $?' ERR", "set -E; trap fail ERR")
	end := g.pick([]string{"cfn-signal -e $?", "cfn-signal -e $?", "cfn-signal -e 0", "cfn-signal -e $rc", "cfn-signal -r $(echo a) -e $?",
		`if [ "$rc" = 0 ]; then cfn-signal -s true; else cfn-signal -s false; fi`, "?STEP && cfn-signal -e 0"})
	if strings.Contains(trap, "EXIT") || strings.Contains(trap, " 0") {
		end = ""
	}
	main := g.fill(strings.Join([]string{g.pick([]string{"", "", "", "STEP"}), trap, "BODY", end}, "\n"), -1)
	first := map[bool]string{true: "#!/bin/bash", false: "#!/bin/sh"}[g.bash] + g.pick([]string{"", " -e"})
	return first + "\nrc=0\nfail() { cfn-signal -e 1; exit 1; }\nfinish() { code=$?; echo a; cfn-signal -e $code; }\n" + strings.Join(g.functions, "") + main + "\n"
}

const recorder = `#!/bin/sh
case "$*" in *"-e "[1-9]* | *"-s false"*) echo FAILURE ;; *) echo SUCCESS ;; esac >&3
`

// firstSignal runs a script as the kernel would, with one step failing, and gives
// what the stack hears first.
func firstSignal(t *testing.T, shell, folder, text string, failing int) string {
	args := []string{"-c", "exec 3>&1 >/dev/null\n" + onlyStep(text, failing, "fails", "works")}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, " -e") {
		args = slices.Insert(args, 0, "-e")
	}
	run := exec.CommandContext(t.Context(), shell, args...)
	run.Env = []string{"PATH=" + folder + ":/usr/bin:/bin"}
	var complaints strings.Builder
	run.Stderr = &complaints
	sent, _ := run.Output()
	if complaints.Len() > 0 {
		t.Fatalf("%s\n%s", text, &complaints)
	}
	first, _, _ := strings.Cut(string(sent), "\n")
	return first
}

var stepName = regexp.MustCompile(`step\d+`)

func onlyStep(text string, step int, this, others string) string {
	return stepName.ReplaceAllStringFunc(text, func(name string) string {
		if name == fmt.Sprint("step", step) {
			return this
		}
		return others
	})
}

// claims says whether the rules foresee silence, and a false SUCCESS.
func claims(text string) (silence, success bool) {
	for _, f := range findingsOf(script.Script{}, text) {
		isSilence := f.Rule == "signal-unreachable-on-failure"
		silence, success = silence || isSilence, success || !isSilence && strings.HasPrefix(f.Rule, "signal-")
	}
	return silence, success
}

// Each step fails in turn under a real shell. The rules must foresee the outcome
// when they are shown that step as the only one that can fail, and again, summed
// up, when they are shown the whole script.
func TestRulesAgreeWithRealShells(t *testing.T) {
	guesttest.Slow(t)
	folder := t.TempDir()
	for name, text := range map[string]string{"cfn-signal": recorder, "works": "#!/bin/sh\n", "fails": "#!/bin/sh\nexit 3\n"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, shell := range []string{"bash", "dash"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				guesttest.Skip(t, "there is no "+shell)
			}
			t.Parallel()
			heard := map[string]int{}
			for seed := range *seeds {
				g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), bash: shell == "bash", tested: map[int]bool{}}
				text := g.script()
				if g.steps == 0 || firstSignal(t, shell, folder, text, 0) != "SUCCESS" {
					continue // Nothing in it can fail, or it is broken even when all goes well.
				}
				var anySilence, anyLoss bool
				for step := 1; step <= g.steps; step++ {
					sent := firstSignal(t, shell, folder, text, step)
					heard[sent]++
					lost := sent == "SUCCESS" && !g.tested[step]
					anySilence, anyLoss = anySilence || sent == "", anyLoss || lost
					silence, success := claims(onlyStep(text, step, "step", "true"))
					if silence != (sent == "") || success && sent == "FAILURE" || lost && !success {
						t.Errorf("seed %d: step%d fails and the stack hears %q, but the rules say\n%s\n%s", seed, step, sent,
							findingsOf(script.Script{}, onlyStep(text, step, "step", "true")), text)
					}
				}
				// With a step that is tested, two failures may do what no single one does.
				alone := !slices.Contains(slices.Collect(maps.Values(g.tested)), true)
				if silence, success := claims(text); anySilence && !silence || anyLoss && !success || alone && (silence != anySilence || success != anyLoss) {
					t.Errorf("seed %d: silence %v, false SUCCESS %v, but the rules say\n%s\n%s", seed, anySilence, anyLoss, findingsOf(script.Script{}, text), text)
				}
			}
			t.Log("the stack heard:", heard)
			if min(heard[""], heard["SUCCESS"], heard["FAILURE"]) < *seeds/10 {
				t.Error("the scripts are too much alike")
			}
		})
	}
}
