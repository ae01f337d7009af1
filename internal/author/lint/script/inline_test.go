package script

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// strictly is two lines long, so that a test's own text starts on line 3.
const strictly = "#!/bin/bash\nset -eo pipefail\n"

func expect(t *testing.T, s Script, head string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if findings, got := check(s, head+text+"\n"); got != want {
			t.Errorf("%q: want %q, got\n%s", text, want, findings)
		}
	}
}

func TestScriptsWithinScripts(t *testing.T) {
	const broken, write = "#!/bin/bash\nif true; then\nE\n", "cat >/a.sh <<'E'\n"
	expect(t, Script{}, strictly, map[string]string{
		write + broken + "chmod +x /a.sh\n/a.sh":                   "shell-syntax@5",
		write + broken + "sudo -u app bash -e /a.sh\nsh /a.sh":     "shell-syntax@5",
		write + broken + "su - app -c /a.sh\nrm /a.sh":             "shell-syntax@5",
		write + broken + ". /a.sh":                                 "shell-syntax@5",
		write + broken + "bash </a.sh":                             "shell-syntax@5",
		"cd /opt\ncat <<E >a\n" + broken + "/opt/a":                "shell-syntax@6",
		"cat <<E | sudo tee /usr/bin/a\n" + broken + "a":           "shell-syntax@5",
		"f=$(mktemp)\ntee \"$f\" <<E\n" + broken + "\"${f}\" x":    "shell-syntax@6",
		"echo '#!/bin/sh\n[[ a ]]' >a\n./a":                        "bashism@4",
		write + "#!/bin/bash\n[[ a ]]\nE\nsh /a.sh":                "bashism@5",
		write + "#!/bin/bash\ncp a b\ncp b c\nE\n/a.sh":            "unchecked-command@5",
		"su - app <<E\nset -e\necho a \\\n b\nyum install a\nE":    "package-prompt@7",
		"sudo -iu app <<-E\n\t: <<F\n\tF\n\treboot\n\tE":           "reboot-in-script@6",
		"cat <<E | bash -s a\nreboot\nE":                           "reboot-in-script@4",
		"bash <<<'reboot'":                                         "reboot-in-script@3",
		"sh -c 'source /a'":                                        "bashism@3",
		"su app -c \"\ncurl -f $PWD | sh\n\"":                      "unchecked-pipeline@4",
		write + "#!/bin/bash -e\nmake\ncfn-signal -e $?\nE\n/a.sh": "signal-unreachable-on-failure@6",

		write + broken:                                                "",
		write + broken + "/b.sh":                                      "",
		write + broken + "echo fi >>/a.sh\n/a.sh":                     "",
		write + broken + "sed -i s/a/b/ /a.sh\n/a.sh":                 "",
		write + broken + "curl -fo /a.sh b\n/a.sh":                    "",
		write + "#!/usr/bin/python3\nif (:\nE\n/a.sh":                 "",
		write + "#!/bin/sh\ncp a b\ncp b c\nE\n/a.sh || true":         "",
		write + "#!/bin/sh\ncloud-init status -w\nreboot\nE\n/a.sh &": "",
		"python3 <<E\nif (:\nE":                                       "",
		"bash /b.sh <<E\nif (:\nE":                                    "",
		"zsh -c 'if (:'":                                              "",
		"su - app -c 'source ~/.bashrc'":                              "",
		"bash -e <<E\necho \\$(date) \\\\\\$\nE":                      "",
		"export DEBIAN_FRONTEND=noninteractive\nuntil bash -c 'apt-get -y upgrade'; do :; done": "",
		"true | >a": "",
	})
}

func TestAProvidedFileIsCheckedOnceWhereItStands(t *testing.T) {
	var provided Provided
	provided.AddFile("/opt/a", []byte("#!/bin/sh\n/opt/a\nif true; then\n"), yamlx.InFile("a"))
	provided.AddFile("/opt/b", []byte("#!/bin/sh -e\n/opt/b\n/opt/a\n"), yamlx.InFile("b"))
	findings, got := check(Script{Provided: &provided}, strictly+"/opt/b\n/opt/a\n")
	if got != "shell-syntax@3" || findings[0].File != "a" || !findings.HasErrors() {
		t.Errorf("got %s", findings)
	}
}

func TestErrexitIsBlamedOnlyWhereItIsOn(t *testing.T) {
	for head, blamed := range map[string]bool{"": false, "trap 'exit 1' ERR\n": false, "set -e\n": true} {
		findings, _ := check(Script{}, "#!/bin/bash\n"+head+"cd a && make\ntrue\n")
		if len(findings) != 1 || strings.Contains(findings.String(), "set -e") != blamed {
			t.Errorf("after %q: got %s", head, findings)
		}
	}
}
