package selfsignal_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/mime"
)

func script(text string) []mime.Part { return []mime.Part{{Type: mime.TypeScript, Body: []byte(text)}} }

const (
	viaAWS  = "aws cloudformation signal-resource --stack-name s --logical-resource-id R --status "
	failure = `'{"Status": "FAILURE", "UniqueId": "1"}'`
	success = `'{"Status": "SUCCESS", "UniqueId": "1"}'`
)

var onlyFailing = []string{
	viaAWS + "FAILURE", "trap '" + viaAWS + "FAILURE' ERR", "curl -X PUT -d " + failure + " $URL", "echo " + failure + " >f; curl -T f $URL",
	"trap 'cfn-signal -e 1 --stack s --resource r' ERR", "cfn-signal -e1", "cfn-signal --exit-code=2", "cfn-signal --exit -1 $URL",
	"cfn-signal --success false", "cfn-signal -e $? -sfalse", "cfn-signal -e 0 -e 3", "liftoff signal --mark-unhealthy -e 1",
	"cfn-signal -e 1 --region ${REGION:-eu-west-1} --stack $STACK", "retry 3 cfn-signal -e 1",
	"function error_exit\n{\n  /opt/aws/bin/cfn-signal -e 1 -r \"$1\" 'https://h'\n  exit 1\n}\nmake || error_exit 'no make'",
	`die() { cfn-signal -e 1 -r "$*" "$URL"; }`, "FAIL='cfn-signal -e 1'\nmake || $FAIL",
	"trap 'cfn-signal -e $?' ERR", `trap -- "cfn-signal -e \$? url; exit 1" ERR`, "trap 'rc=$?; echo oh; cfn-signal -e $rc' ERR",
	"make || cfn-signal -e $?", `a && b || { sudo cfn-signal -e "$?"; exit 1; }`, "if make; then :; else cfn-signal -e $?; fi",
	"failed() { cfn-signal -e $?; }\ntrap failed ERR\nmake || failed",
	"failed() {\n  local rc=$?\n  echo oh\n  cfn-signal -e ${rc}\n}\ntrap 'failed $LINENO' ERR",
}

var maySucceed = []string{
	viaAWS + "SUCCESS", "again 3 " + viaAWS + "$1", "make || S=FAILURE\n" + viaAWS + `"${S:-SUCCESS}"`, "make || RC=1\ncfn-signal -e ${RC:-0}",
	"curl -X PUT -d " + success + " $URL", "echo " + success + " >f; curl -T f $URL", "B=" + success + "\nmake || B=" + failure + "\ncurl -X PUT -d \"$B\" $URL",
	"cfn-signal url", "cfn-signal -e 0", "cfn-signal -e 00", "cfn-signal -e $?", "cfn-signal -e $RC", "cfn-signal -e 1 -e 0", "cfn-signal -s true",
	"cfn-signal -e ${RC:-1}", "cfn-signal -s ${OK:-false}", "cfn-signal ${HOW:--e 1}", "cfn-signal -r -e1", "cfn-signal -- -e 1",
	"RC=1\nmake && RC=0\ncfn-signal -e $RC", `tell() { cfn-signal -e 1 "$@"; }`, "MORE='-e 0'\ncfn-signal -e 1 $MORE",
	"S=cfn-signal\nmake || S=\"$S -e 1\"\n$S", "S='cfn-signal -e 0'\nmake || S='cfn-signal -e 1'\n$S", "S='cfn-signal -e 1'\nS+=' -e 0'\n$S",
	"trap 'cfn-signal -e 1' ERR\ncfn-signal -e 0", "liftoff exec -- grep -e 1", "#!/usr/bin/python3\nrun('cfn-signal -e 1')",
	"trap 'cfn-signal -e $?' EXIT", "trap 'cfn-signal -e $?' ERR EXIT", `trap "cfn-signal -e $?" ERR`, "trap 'echo oh; cfn-signal -e $?' ERR",
	"make && cfn-signal -e $?", "make || true; cfn-signal -e $?", "make || { again; cfn-signal -e $?; }", "make || cfn-signal --region $(region) -e $?",
	"make || again && cfn-signal -e $?", "if ! make; then cfn-signal -e $?; fi", "make || sh -c 'cfn-signal -e $?'",
	"rc=0\nmake || rc=$?\ncfn-signal -e $rc", "make || rc=$?\ncfn-signal -e ${rc:-0}", "make || rc=$?\nread rc\ncfn-signal -e $rc",
	"tell() { cfn-signal -e $?; }\nmake || tell\ntell", "tell() { cfn-signal -e $?; }\ntrap tell ERR\ntrap tell EXIT", "tell() { cfn-signal -e $?; }",
}

func TestWhetherACallMaySendSuccess(t *testing.T) {
	for want, scripts := range map[bool][]string{false: onlyFailing, true: maySucceed} {
		for _, text := range scripts {
			if got, calls := selfsignal.MaySendSuccess(script(text)), selfsignal.Calls(script(text)); got != want || len(calls) == 0 {
				t.Errorf("%q: got %t for the calls %v", text, got, calls)
			}
		}
	}
}

func TestWhatAScriptMakes(t *testing.T) {
	const opt, usr, link = "/opt/aws/bin/cfn-signal", "/usr/bin/cfn-signal", "ln -s /usr/local/bin/cfn-* /opt/aws/bin/"
	for want, scripts := range map[string][]string{
		opt: {
			"mkdir -p /opt/aws/bin; " + link, "sudo ln -s /usr/local/bin/cfn-signal " + opt, "ln -s $(which cfn-signal) /opt/aws/bin",
			"cd /opt/aws/bin && ln -s /usr/local/bin/cfn-signal", "ln -st /opt/aws/bin /venv/bin/*", "cp /usr/local/bin/cfn-{init,signal} /opt/aws/bin",
			"TO=/opt/aws/bin\nfor f in init signal; do ln -s /usr/local/bin/cfn-$f $TO/cfn-$f; done",
			`for f in /usr/local/bin/cfn-*; do ln -s "$f" "/opt/aws/bin/$(basename "$f")"; done`,
			"[ -d /opt/aws/bin ] || mkdir /opt/aws/bin\n" + link,
			"if [ -f /usr/bin/cfn-signal ]; then " + link + "; fi",
		},
		usr:                     {"ln -s /opt/aws/bin/* /usr/bin/", "ln -s " + opt + " /bin/cfn-signal"},
		"/opt/aws/bin":          {"mkdir -m 755 /opt/aws/bin/", "mkdir -p /opt/aws; ln -sf /usr/local/bin /opt/aws/bin"},
		"/opt/aws /opt/aws/bin": {"mkdir /opt/aws /opt/aws/bin"},
		"": {
			opt + " -e 0", "# " + link, "echo " + link, "ln -sf /usr/local/bin/cfn-* /opt/aws/bin/", "mkdir -p /opt/aws/bin",
			"ln -s /usr/local/bin/cfn-hup /opt/aws/bin/", "ln -s /opt/app/bin/* /usr/bin/; cfn-signal", "ln -s " + opt + " /usr/local/bin/",
			"if ! command -v cfn-signal >/dev/null; then pip install x; " + link + "; fi", "which cfn-signal || { " + link + "; }",
			"[ -x /opt/aws/bin/cfn-init ] || " + link, "which cfn-init || " + link,
			"if [[ ! -d /opt/aws/bin ]]; then mkdir /opt/aws/bin; " + link + "; fi", "get() {\n  type cfn-signal && return\n  " + link + "\n}",
		},
	} {
		for _, text := range scripts {
			got := slices.DeleteFunc(selfsignal.Makes(script(text)), func(name string) bool { return slices.Contains(selfsignal.Helpers[1:], path.Base(name)) })
			if strings.Join(got, " ") != want {
				t.Errorf("%q makes %q, want %q", text, got, want)
			}
		}
	}
	config := mime.Part{Type: mime.TypeCloudConfig, Body: []byte("#cloud-config\nruncmd:\n- [ln, -s, /usr/local/bin/cfn-signal, /opt/aws/bin]\n")}
	if got := selfsignal.Makes([]mime.Part{config}); !slices.Equal(got, []string{opt}) {
		t.Errorf("runcmd makes %q", got)
	}
}

func TestEachHelperIsMadeOnItsOwn(t *testing.T) {
	for text, want := range map[string]string{
		"ln -s /usr/local/bin/cfn-* /opt/aws/bin/":                                 "cfn-signal cfn-init cfn-get-metadata cfn-hup",
		"ln -s /usr/bin/cfn-hup /opt/aws/bin/cfn-hup":                              "cfn-hup",
		"cp /usr/local/bin/cfn-{init,hup} /opt/aws/bin":                            "cfn-init cfn-hup",
		"for f in init signal; do ln -s /usr/local/bin/cfn-$f /opt/aws/bin/; done": "cfn-signal cfn-init",
		"ln -s /usr/local/init/ubuntu/cfn-hup /etc/init.d/cfn-hup":                 "",
	} {
		if got := strings.Join(selfsignal.Makes(script(text)), " "); strings.ReplaceAll(got, "/opt/aws/bin/", "") != want {
			t.Errorf("%q makes %q, want %q", text, got, want)
		}
	}
}

func TestLinksToUninstalled(t *testing.T) {
	const link = "ln -s /usr/local/bin/cfn-* /opt/aws/bin/"
	for text, want := range map[string]bool{
		link: true,
		"pip install aws-cfn-bootstrap.tar.gz; " + link: false,
		"cat own >/usr/local/bin/cfn-signal; " + link:   false,
		"ln -s /opt/venv/bin/cfn-signal /opt/aws/bin/":  false,
		"ln -s /opt/aws/bin/cfn-signal /usr/local/bin/": false,
	} {
		if got := selfsignal.LinksToUninstalled(script(text)); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func FuzzWhatAScriptDoes(f *testing.F) {
	for _, text := range slices.Concat(onlyFailing, maySucceed, []string{"which cfn-signal || ln -st /opt/aws/bin cfn-{a,b}"}) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if selfsignal.MaySendSuccess(script(text)) && len(selfsignal.Calls(script(text))) == 0 {
			t.Error("there is no call to send it")
		}
		for _, name := range selfsignal.Makes(script(text)) {
			isHelper := slices.Contains(selfsignal.Helpers, path.Base(name)) && slices.Contains([]string{"/opt/aws/bin", "/usr/bin"}, path.Dir(name))
			if !isHelper && name != "/opt/aws" && name != "/opt/aws/bin" {
				t.Errorf("%s is no place of a helper's", name)
			}
		}
	})
}
