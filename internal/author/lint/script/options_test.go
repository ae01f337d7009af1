package script

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// agreesWithBash holds a rule to what bash prints: it must fire just where isWrong holds.
func agreesWithBash(t *testing.T, r rule.Rule, head, standIns string, isWrong func(output string) bool, texts []string) {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		guesttest.Skip(t, "there is no bash")
	}
	for _, text := range texts {
		bash := exec.CommandContext(t.Context(), "bash", "-c", standIns+head+text)
		bash.Dir = t.TempDir()
		output, _ := bash.CombinedOutput()
		if findings, got := check(Script{}, "#!/bin/bash\n"+head+text+"\n"); strings.Contains(got, r.ID) != isWrong(string(output)) {
			t.Errorf("%q: bash prints %q, and lint says\n%s", text, output, findings)
		}
	}
}

func TestDeadStatusChecksAreThoseOfBash(t *testing.T) {
	const handle = "\nif [ $? -ne 0 ]; then echo handled; fi\n"
	agreesWithBash(t, rule.DeadStatusCheck, "set -e\n", "fetch() { return 1; }\n", func(output string) bool { return !strings.Contains(output, "handled") }, []string{
		"fetch" + handle,
		"a=$(fetch)" + handle,
		"echo | fetch" + handle,
		"fetch\nrc=$?\necho tried\n[[ $rc == 0 ]] || echo handled",
		"fetch\ncase $? in 1) echo handled;; esac",
		"fetch\nwhile (( $? )); do echo handled; done",
		"for i in 1 2; do fetch" + handle + "done",
		"f() { fetch" + handle + "}\nf",
		"set +e\nset -o errexit\nfetch" + handle,
		"(set +e)\nfetch" + handle,

		"set +e\nfetch" + handle,
		"if true; then set +e; fi\nfetch" + handle,
		"relax() { set +e; }\nrelax\nfetch" + handle,
		"fetch && true" + handle,
		"! true" + handle,
		"fetch || rc=$?\n[ $rc = 0 ] || echo handled",
		"f() { fetch" + handle + "}\nf || true",
		"f() { fetch" + handle + "}\nif f; then f; fi",
		"f() { fetch" + handle + "}\necho $(f)",
		"(fetch" + handle + ") || true",
		"bash -c 'false" + handle + "'",
	})
}

func TestTracedSecretsAreThoseOfBash(t *testing.T) {
	const get = "aws secretsmanager get-secret-value --secret-id a"
	const standIn = "mkdir bin; printf '#!/bin/sh\\ncase \"$*\" in *ARN|*--name?a) echo a;; *) echo hunter2;; esac' >bin/aws; chmod +x bin/aws; PATH=$PWD/bin:$PATH\n"
	agreesWithBash(t, rule.TracedSecret, "set -x\n", standIn, func(output string) bool { return strings.Contains(output, "hunter2") }, []string{
		"KEY=$(" + get + ")",
		"export KEY=`" + get + " | tr -d x`",
		"true --password \"$(aws ecr get-login-password)\"",
		"KEY=$(aws ssm get-parameter --with-decryption --name b)",
		"secret() { " + get + "; }\nKEY=$(secret)",
		"f() { local key=$(" + get + "); }\nf",
		"set +x\nKEY=$(" + get + ")\nOTHER=$(echo $KEY | cut -c1-)\nset -x\n[[ -n $OTHER ]]",
		"set +x\nbash -xc 'KEY=$(" + get + ")'",

		"set +x\nKEY=$(" + get + ")\nset -x\ntrue ${#KEY} ${KEY:+yes}\ncat >a <<E\n$KEY\nE",
		"{ set +x; } 2>/dev/null\nKEY=$(" + get + ")\nKEY=\nset -x\ntrue $KEY",
		"{ KEY=$(" + get + "); } 2>/dev/null",
		"exec >/dev/null 2>&1\nKEY=$(" + get + ")",
		"f() { set +x; KEY=$(" + get + "); set -x; }\nf",
		get + " >a",
		"aws ecr get-login-password | wc -c",
		"SIZE=$(" + get + " | wc -c)",
		"ID=$(" + get + " --query ARN)",
		"PLAIN=$(aws ssm get-parameter --name a)",
		"set +x\n[ -e debug ] && set -x\nKEY=$(" + get + ")",
	})
}

func BenchmarkNestedAndRepeated(b *testing.B) {
	for name, text := range map[string]string{
		"substitutions": strings.Repeat("echo $(", 5000) + strings.Repeat(")", 5000),
		"inline":        strings.Repeat("A=1; sh -c 'echo $A $HOME'\n", 5000),
		"documents":     strings.Repeat("cat >a <<E\nls $b\nE\n./a\n", 5000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(Script{}, "#!/bin/bash -ex\n"+text)
			}
		})
	}
}
