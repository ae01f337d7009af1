package initspec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/importer/initspec"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// input has Init metadata that starts on line 7, with the parameters Stage and Password.
func input(init string, flags ...string) (in initspec.Input, asked map[string]bool) {
	template, _ := cfntemplate.Parse("t.yaml", []byte(`Parameters: {Stage: {Type: String}, Password: {Type: String}}
Conditions: {Prod: !Equals [!Ref Stage, prod]}
Resources:
  Web:
    Type: AWS::EC2::Instance
    Metadata:
      AWS::CloudFormation::Init: `+strings.ReplaceAll(init, "\n", "\n        ")))
	asked = map[string]bool{}
	in.Words = append([]string{"/opt/aws/bin/cfn-init", "-s", "web", "-r", "Web"}, flags...)
	if template == nil || template.Resource("Web") == nil {
		return in, asked
	}
	evaluator, web := template.Evaluator(cfntemplate.Inputs{}), template.Resource("Web")
	for _, structure := range evaluator.Structures(web, web.Get("Metadata")) {
		in.Metadata = append(in.Metadata, structure.Root)
	}
	in.Variable = func(word string) (string, bool) {
		name := strings.ToUpper(evaluator.Name(word))
		asked[name] = true
		return name, name == "PASSWORD"
	}
	return in, asked
}

func translate(init string, flags ...string) initspec.Result {
	in, _ := input(init, flags...)
	return initspec.Translate(in)
}

func outline(r initspec.Result) string {
	var text strings.Builder
	for _, f := range r.Files {
		fmt.Fprintf(&text, "%s -> %s %s %s %q", f.Source, f.Path, f.Mode, f.Owner, f.Content)
		if f.Render {
			fmt.Fprint(&text, " render ", f.Secrets)
		}
		text.WriteString("\n")
	}
	for _, s := range r.Steps {
		fmt.Fprintf(&text, "== %s\n%s\n", strings.TrimSpace(s.Name+" "+strings.Join(s.Secrets, " ")), strings.TrimSpace(s.Run+s.Script))
	}
	for _, unit := range r.Units {
		fmt.Fprintln(&text, "check", unit)
	}
	return text.String()
}

func TestTranslations(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ init, want string }{
		"nothing": {"{}", ""},
		"a web server": {`
config:
  services: {sysvinit: {httpd: {enabled: true, ensureRunning: true, files: [/etc/httpd/conf.d/a.conf]}}}
  files:
    /var/www/html/index.html: {content: !Sub "<p>${Stage}</p>"}
    /etc/httpd/conf.d/a.conf: {content: !Sub "${Password}", mode: "000640", group: apache}
  packages: {yum: {httpd: [], php: "8.1"}}`, `files/a.conf -> /var/lib/staged-files/a.conf 0600  "${PASSWORD}" render [PASSWORD]
files/index.html -> /var/www/html/index.html 0644 root:root "<p>${STAGE}</p>" render []
== yum-packages
yum -y clean metadata
yum -y makecache
yum -y install httpd php-8.1
== files
install -D -T -m 0640 -g apache /var/lib/staged-files/a.conf /etc/httpd/conf.d/a.conf
== services
systemctl daemon-reload
systemctl enable httpd
systemctl restart httpd
check httpd.service
`},
		"sets run in order, and a config as often as it is named": {`
configSets: {default: [b, {ConfigSet: inner}], inner: [a, b]}
a: {commands: {2: {command: two}, 10: {command: ten}}}
b: {files: {/srv/f: {content: x, mode: "000600"}}}`, `files/f -> /srv/f 0600 root:root "x"
files/f-2 -> /var/lib/staged-files/f-2 0600  "x"
== a-10
ten
== a-2
two
== b-files
install -D -T -m 0600 /var/lib/staged-files/f-2 /srv/f
`},
		"content is what cfn-init would write": {`
config:
  files:
    /srv/A: {content: aGk=, encoding: base64}
    /srv/b/a: {content: {k: [v]}}
    /srv/c: {content: "{{x}}", context: {x: "<"}}`, `files/A -> /srv/A 0644 root:root "hi"
files/a-2 -> /srv/b/a 0644 root:root "{\"k\": [\"v\"]}"
files/c -> /srv/c 0644 root:root "&lt;"
`},
		"other managers": {`
config:
  packages:
    rubygems: {rake: ["1", "2"]}
    python: {flask: "3.0", own: "https://example.com/own.tgz"}
    rpm: {epel: !Sub "https://example.com/${Stage}/$a.rpm"}`, `== rpm-packages
rpm --upgrade --nosignature --replacepkgs "https://example.com/${STAGE}/\$a.rpm"
== python-packages
pip3 install flask==3.0 https://example.com/own.tgz
== rubygems-packages
gem install --no-document rake --version 1
gem install --no-document rake --version 2
`},
		"a download": {`{config: {sources: {/opt/a b: "https://github.com/o/r/tarball/main"}}}`, `== sources
mkdir -p '/opt/a b'
download=$(mktemp)
curl -fsSL --globoff --retry 4 -o "$download" --url https://github.com/o/r/tarball/main
tar -C '/opt/a b' --strip-components=1 -xf "$download"
rm "$download"
`},
		"a secret reaches only its step": {`{config: {commands: {a: {command: [login, !Ref Password]}, b: {command: go}}}}`,
			"== a PASSWORD\nlogin \"${PASSWORD}\"\n== b\ngo\n"},
	} {
		if got := outline(translate(c.init)); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestOnlyAServiceThatStaysUpIsChecked(t *testing.T) {
	t.Parallel()
	r := translate(`
configSets: {default: [up, down]}
up:
  files: {/etc/systemd/system/once.service: {content: Type=oneshot}}
  services:
    systemd: {web: {ensureRunning: true}, db: {ensureRunning: true}, cache: {ensureRunning: true}, once: {ensureRunning: true}, tick.timer: {ensureRunning: true}}
down:
  commands: {a: {command: systemctl stop cache}}
  services: {systemd: {db: {ensureRunning: false}}}`)
	if !slices.Equal(r.Units, []string{"web.service", "tick.timer"}) {
		t.Errorf("the checks are %q", r.Units)
	}
}

func TestAFileWaitsForWhatRanBeforeIt(t *testing.T) {
	t.Parallel()
	in, _ := input(`{config: {files: {/srv/a: {content: x}}}}`)
	in.Preceded, in.Taken = true, []string{"files"}
	r := initspec.Translate(in)
	if r.Files[0].Path == "/srv/a" || r.Steps[0].Name != "files-2" || !strings.Contains(fmt.Sprint(r.Notes), "has to follow") {
		t.Errorf("got %s%v", outline(r), r.Notes)
	}
	for _, before := range []string{"users: {app: {}}", "packages: {python: {app: []}}", "sources: {/srv: /a.tar}"} {
		if r := translate(`{config: {` + before + `, files: {/srv/a: {content: x, owner: app}}}}`); r.Files[0].Path == "/srv/a" {
			t.Errorf("the file overtakes %s", before)
		}
	}
}

func TestWhatASpecCannotSayKeepsTheMetadata(t *testing.T) {
	t.Parallel()
	for config, reason := range map[string]string{
		`services: {sysvinit: {cfn-hup: {ensureRunning: true}}}`:          "uses cfn-hup",
		`commands: {a: {command: systemctl start cfn-hup.service}}`:       "uses cfn-hup",
		`commands: {a: {command: /opt/aws/bin/cfn-signal -e 0}}`:          "calls cfn-signal",
		`commands: {a: {command: b, runas: app}}`:                         "has runas",
		`commands: {a: {command: liftoff signal --stack a --resource b}}`: "sends a signal",
		`services: {systemd: {a b: {enabled: true}}}`:                     "not the name of a unit",
		`commands: {a: {defaults: b}}`:                                    "has defaults",
		`commands: {a: {command: [A=b]}}`:                                 "for a variable",
		`commands: {a: {command: "if b"}}`:                                "not shell",
		`commands: {a: {command: b, env: {a-b: c}}}`:                      "cannot set",
		`commands: {a: {command: b, ignoreErrors: !Ref Stage}}`:           "ignoreErrors is known only",
		`commands: {a: {command: !Sub "b ${Stage}", env: !Ref Stage}}`:    "env is known only",
		`files: {/a: {content: x, mode: !Ref Stage}}`:                     "mode is known only",
		`files: {/a: {content: !Ref Stage, encoding: base64}}`:            "base64",
		`files: {/a: {content: "{{x}}", context: {x: !Ref Stage}}}`:       "context.x is known only",
		`files: {/a: {source: "https://example.com/a", context: {x: b}}}`: "then rendered",
		`files: {/a: {}}`: "neither content nor source",
		`files: {/a: {content: ` + strings.Repeat("x", 30_000) + `}}`:                  "past what user data can hold",
		`sources: {/a: "https://example.com/a.zip"}`:                                   "not plainly a tar",
		`packages: {yum: {a: ["1", "2"]}}`:                                             "one version",
		`packages: {yum: {--nogpgcheck: []}}`:                                          "not a name",
		`{packages: {yum: {a: []}}, services: {systemd: {a: {packages: {yum: [a]}}}}}`: "depends on what changes",
	} {
		in, asked := input("\nconfig:\n  " + config)
		r := initspec.Translate(in)
		if !r.Kept || outline(r) != "== cfn-init\nliftoff cfn-init -s web -r Web\n" || len(asked) > 0 {
			t.Errorf("%.80s gives %.200s, and asks for %v", config, outline(r), asked)
		} else if note := r.Notes[0]; !strings.Contains(note.Message, reason) || note.At.Line < 8 {
			t.Errorf("%.80s: want %q at its line, got %v", config, reason, note)
		}
	}
}

func TestMoreReasonsToKeep(t *testing.T) {
	t.Parallel()
	const plain = `{config: {commands: {a: {command: b}}}}`
	with := func(change func(*initspec.Input)) initspec.Result {
		in, _ := input(plain)
		change(&in)
		return initspec.Translate(in)
	}
	for reason, r := range map[string]initspec.Result{
		"[]":                     with(func(in *initspec.Input) { in.Keep = true }),
		"user data uses cfn-hup": with(func(in *initspec.Input) { in.UserData = "#!/bin/sh\n/opt/aws/bin/cfn-hup\n" }),
		"cannot be read":         with(func(in *initspec.Input) { in.Metadata = nil }),
		"no config set named":    translate(plain, "-c", "other"),
		"depends on a condition": translate(`{config: {commands: {a: {command: !If [Prod, b, c]}}}}`),
		"${STAGE} of its own":    translate(`{config: {files: {/a: {content: !Sub "${Stage} ${!STAGE}"}}}}`),
		"for the variable STAGE": translate(`{config: {commands: {a: {command: [b, !Ref Stage], env: {STAGE: c}}}}}`),
		"may need AWS::CloudForma": with(func(in *initspec.Input) {
			*in, _ = input(`{config: {files: {/a: {source: "https://b.s3.amazonaws.com/a"}}}}`)
			in.Metadata[0].Pairs = append(in.Metadata[0].Pairs, cfntemplate.Entry("AWS::CloudFormation::Authentication", cfntemplate.Mapping()))
		}),
	} {
		if !r.Kept || !strings.Contains(fmt.Sprint(r.Notes), reason) {
			t.Errorf("want %q, got %v and\n%s", reason, r.Notes, outline(r))
		}
	}
	if r := translate(`{config: {files: {/srv/a: {content: "made by cfn-init"}}, commands: {a: {command: tail /var/log/cfn-hup.log}}}}`); r.Kept {
		t.Errorf("a mere name keeps the metadata: %v", r.Notes)
	}
}

func TestWhatTheCallDoesNotRunIsListed(t *testing.T) {
	t.Parallel()
	r := translate("\nconfigSets: {default: [a]}\na: {packages: {dnf: {b: []}}}\nlater: {commands: {c: {command: d}}}")
	if len(r.Notes) != 2 || r.Notes[0].At.Line != 9 || r.Notes[1].At.Line != 10 || !strings.HasPrefix(r.Notes[1].Message, "later is not translated") {
		t.Errorf("got %v", r.Notes)
	}
}

func TestDifferencesFromCfnInitAreListed(t *testing.T) {
	t.Parallel()
	for config, words := range map[string]string{
		`commands: {a: {command: "sync; /sbin/reboot"}}`: "reboot: true",
		`commands: {a: {command: b, env: {C: d}}}`:       "on top of",
		`files: {/etc/a: {content: b}}`:                  "gets 0644",
		`files: {/srv/a: {content: {b: !Ref Stage}}}`:    "unescaped",
	} {
		if r := translate("{config: {" + config + "}}"); r.Kept || len(r.Notes) != 1 || !strings.Contains(r.Notes[0].Message, words) {
			t.Errorf("%s: want %q, got %v", config, words, r.Notes)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	f.Add(`{config: {commands: {"é /": {command: !Sub "a '${Stage}'", test: [b], cwd: "~/c", env: {D: e}, ignoreErrors: true}}}}`)
	f.Add(`{config: {files: {/..: {content: !Ref Stage}, /b: {content: /c, mode: "120644"}}, users: {"a'": {uid: 1, groups: [b]}}, groups: {b: {}}}}`)
	f.Add(`{config: {services: {systemd: {"a b": {ensureRunning: true}}}, packages: {apt: {a: "1"}}, sources: {/a: /b.tar}}}`)
	f.Fuzz(func(t *testing.T, init string) {
		if ref.In(init) {
			return
		}
		r := translate(init)
		p := plan.Plan{Version: 1}
		for _, step := range r.Steps {
			if _, err := shell.Parse(step.Run + step.Script); err != nil {
				t.Errorf("%s: %v", step.Name, err)
			}
			p.Steps = append(p.Steps, plan.Step{Name: step.Name, Run: step.Run, Script: step.Script})
		}
		for _, unit := range r.Units {
			p.Checks = append(p.Checks, plan.Check{Unit: unit})
		}
		if problems := p.Validate(); len(problems) > 0 || ref.In(outline(r)) {
			t.Errorf("%v in\n%s", problems, outline(r))
		}
	})
}
