package script

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// verdicts has scripts by the severity of the finding that each must get. They are only parsed, never run.
type verdicts map[string][]string

const silent = ""

func (v verdicts) hold(t *testing.T, r rule.Rule, s Script) {
	t.Helper()
	for want, texts := range v {
		for _, text := range texts {
			findings, _ := check(s, "#!/bin/bash\n"+text+"\n")
			got := silent
			for _, f := range findings {
				switch f.Rule {
				case r.ID:
					got = string(f.Severity)
				case rule.ShellSyntax.ID:
					t.Errorf("%q: %s", text, f)
				}
			}
			if got != want {
				t.Errorf("%q: want %q, got\n%s", text, want, findings)
			}
		}
	}
}

func TestWrongDistribution(t *testing.T) {
	on := func(d machine.Distribution) Script { return Script{Machine: machine.Facts{Distribution: d}} }
	verdicts{
		"error": {
			"sudo amazon-linux-extras enable nginx1", "apt-get update && apt-get install -y jq", "cd /tmp && dpkg -i a.deb",
			"setup() { apt update; }\nsetup", "apt-get update || exit 1", "until apt-get update; do sleep 1; done",
			"set -e\napt-get update\ndnf install -y jq",
		},
		"warning": {"apt-get install -y jq\nyum install -y jq"},
		silent: {
			"yum install -y jq", "if command -v apt-get; then apt-get update; fi", "which apt && apt update",
			"case $ID in ubuntu) apt-get update;; esac", "apt-get update || yum makecache", "dnf makecache || apt-get update",
			"amazon-linux-extras enable a || true", "debian() { apt-get update; }\n[ -e /etc/debian_version ] && debian",
			"unused() { apt-get update; }", "if [ -e /etc/system-release ]; then dnf makecache; exit 0; fi\napt-get update",
			"docker run ubuntu apt-get update", "cat >Dockerfile <<E\nRUN apt-get update\nE", "dnf install -y dpkg\ndpkg -x a.deb a",
			"apt() { dnf \"$@\"; }\napt install -y jq", "if [ -e /etc/debian_version ]; then sh -c 'apt-get update'; fi",
		},
	}.hold(t, rule.WrongDistribution, on(machine.AmazonLinux2023))
	verdicts{"error": {"dnf install -y jq"}, silent: {"amazon-linux-extras enable a", "yum install -y dnf\ndnf makecache"}}.hold(t, rule.WrongDistribution, on(machine.AmazonLinux2))
	verdicts{"error": {"yum install -y jq"}, silent: {"apt-get update", "apt-get install -y yum-utils\nyum-config-manager"}}.hold(t, rule.WrongDistribution, on(machine.Ubuntu))
	verdicts{silent: {"yum install -y jq", "apt-get update"}}.hold(t, rule.WrongDistribution, Script{})
	verdicts{"warning": {"amazon-linux-extras enable a"}}.hold(t, rule.WrongDistribution, Script{Whole: &Whole{HasNodeConfig: true}})
}

func TestMetadataWithoutToken(t *testing.T) {
	const base, id = "http://169.254.169.254/latest", "http://169.254.169.254/latest/meta-data/instance-id"
	const token = `curl -X PUT -H "X-aws-ec2-metadata-token-ttl-seconds: 60" ` + base + "/api/token"
	verdicts{
		"error": {
			"curl " + id, "a=$(wget -qO- " + id + ")", "export A=`curl -s 169.254.169.254/latest/user-data`", "curl -o $out " + id,
			"u=" + base + "\ncurl $u/dynamic/instance-identity/document | jq .region", "get() { curl " + base + "/meta-data/$1; }\nget mac",
			"t=$(" + token + ")\ncurl " + id, "curl 'http://[fd00:ec2::254]/latest/meta-data/'", "cat >a <<E\n$(curl " + id + ")\nE",
			"curl -H 'Accept: text/plain' " + id, "a=$(curl " + id + " 2>/dev/null)", "until curl -sf " + id + " >/dev/null; do sleep 1; done",
		},
		"warning": {"a=$(curl " + id + " || hostname)", "if [ -e a ]; then curl " + id + "; fi"},
		silent: {
			token, `curl -H "X-aws-ec2-metadata-token: $t" ` + id, `wget --header="x-aws-ec2-metadata-token:$t" ` + id,
			"token() { " + token + "; }\ncurl -sH \"X-aws-ec2-metadata-token: $(token)\" " + id,
			`curl -H "$header" ` + id, `curl "${options[@]}" ` + id, "curl -H @headers " + id, "curl -K options " + id,
			"h=\"-H X-aws-ec2-metadata-token:$t\"\ncurl $h " + id, "curl() { command curl -H \"$h\" \"$@\"; }\ncurl " + id,
			"t=$(" + token + ")\nif [ -z \"$t\" ]; then curl " + id + "; fi", "curl -w '%{http_code}' " + id,
			"curl http://169.254.169.254/metadata/v1/id", "curl http://169.254.169.254/openstack/latest/meta_data.json",
			"until curl -s " + id + " >/dev/null; do sleep 1; done", "curl -so /dev/null " + id,
			"a=$(curl -s " + id + ")\nif [ -z \"$a\" ]; then t=$(" + token + "); fi",
			"echo curl " + id, "ec2-metadata -i", "cat >notes <<'E'\n$(curl " + id + ")\nE",
		},
	}.hold(t, rule.MetadataWithoutToken, Script{Machine: machine.Facts{Tokens: machine.TokensRequired}})
	for facts, want := range map[machine.Facts]string{
		{}: "warning",
		{Distribution: machine.AmazonLinux2023, Tokens: machine.TokensUnset}:                  "error",
		{Distribution: machine.AmazonLinux2023, Tokens: machine.TokensUnset, ByDefault: true}: "warning",
		{Distribution: machine.AmazonLinux2023}:                                               "warning",
		{Distribution: machine.AmazonLinux2023, Tokens: machine.TokensOptional}:               silent,
	} {
		verdicts{want: {"curl " + id}}.hold(t, rule.MetadataWithoutToken, Script{Machine: facts})
	}
}

func TestNeverEnds(t *testing.T) {
	const serve = "python3 -m http.server 80"
	verdicts{
		"error": {
			serve + "\ntouch a", "nohup " + serve + " >log 2>&1\ntouch a", "sudo -u shop uvicorn app:app | tee log\ntouch a",
			"tail -f /dev/null\ntouch a", "serve() { php -S 0:80; }\nserve\ntouch a", "python3.12 manage.py runserver\ntouch a",
		},
		"warning": {
			serve, "npm run start\ntouch a", "node /srv/server.js", "docker run -p 80:80 nginx", "docker compose -f a.yaml up",
			"while true; do date; sleep 5; done", "if [ -e a ]; then sleep infinity; fi\ntouch a", "python -m flask run",
		},
		silent: {
			serve + " &", "nohup " + serve + " >log 2>&1 &", "(cd /srv && " + serve + ") &", "cd /srv && " + serve + " &", "setsid -f " + serve,
			"systemd-run " + serve, "timeout 60 " + serve, "sudo -b " + serve, "screen -dm " + serve, "serve() { " + serve + "; }\nserve &",
			"unused() { " + serve + "; }", "su shop -c '" + serve + " &'", "su shop -c '" + serve + "' &", "timeout 5 sh -c '" + serve + "'",
			"tail -f log | grep -m1 ready", "grep -q ready <(tail -f log)", "tail --pid=$p -f log", "tail -n 5 log", "nginx", "gunicorn -D app:app",
			"docker run -dp 80:80 nginx", "docker run -itd -p 80:80 nginx", "docker run --rm shop migrate", "docker run $flags -p 80:80 nginx",
			"httpd -t -DFOREGROUND\ntouch a", "reboot\nsleep infinity\ntouch a",
			"docker compose up -d", "docker compose up --wait", "pm2 start app.js", "npm install", "node migrate.js", "java -jar tool.jar",
			"python3 -m pip install uvicorn", "uvicorn --version", "jupyter notebook --generate-config", "jupyter lab build",
			"while true; do test -e a && break; done", "while :; do date; done &", "f() { exit; }\nwhile :; do f; done",
			"cat >/etc/systemd/system/a.service <<E\nExecStart=" + serve + "\nE",
		},
	}.hold(t, rule.NeverEnds, Script{})
	verdicts{"error": {serve}}.hold(t, rule.NeverEnds, Script{Planned: true})
	verdicts{"warning": {serve}}.hold(t, rule.NeverEnds, Script{Kind: StepFile, Planned: true})
}

func TestSuWithoutCommand(t *testing.T) {
	verdicts{
		"warning": {"su shop", "sudo su - ec2-user", "su -s /bin/bash shop", "su - $name", "sudo -i -u shop", "sudo -su shop", "sudo -u shop bash", "runuser -l shop"},
		silent: {
			"sudo su", "sudo su -", "sudo -i", "su - root", "su - shop -c id", "su -lc id shop", "su shop --command=id", "su - shop <<E\nid\nE",
			"echo id | su - shop", "su shop <script", "su shop script.sh", "sudo -iu shop id", "sudo -u shop bash script.sh", "sudo -u shop bash <<<id",
			"runuser -u shop -- id", "su \"$@\"", "as_shop() { su - shop; }\nas_shop <<E\nid\nE", "bash <<E\nsu - shop\nid\nE",
		},
	}.hold(t, rule.SuWithoutCommand, Script{})
}

func TestChangedConffiles(t *testing.T) {
	const quiet = "DEBIAN_FRONTEND=noninteractive apt-get -y "
	verdicts{
		"warning": {
			"echo a >>/etc/sysctl.conf\n" + quiet + "upgrade", "echo a | sudo tee /etc/issue\n" + quiet + "dist-upgrade",
			"cp haproxy.cfg /etc/haproxy/\n" + quiet + "install haproxy",
		},
		silent: {
			quiet + "upgrade", quiet + "upgrade\necho a >/etc/issue", "echo a >/etc/sysctl.d/a.conf\n" + quiet + "upgrade",
			"echo a >/etc/issue\n" + quiet + "install jq", "cp /etc/issue /tmp\n" + quiet + "upgrade", "sed s/a/b/ /etc/issue\n" + quiet + "upgrade",
			"echo a >/etc/issue\n" + quiet + "-o Dpkg::Options::=--force-confnew upgrade",
			quiet + "install nginx\necho a >/etc/nginx/nginx.conf\n" + quiet + "install nginx jq",
		},
	}.hold(t, rule.PackagePrompt, Script{})
	whole := &Whole{Written: []string{"/etc/issue"}}
	verdicts{silent: {quiet + "upgrade"}}.hold(t, rule.PackagePrompt, Script{Kind: Boothook, Whole: whole})
	whole = &Whole{Written: whole.Written}
	whole.Add(`Dpkg::Options { "--force-confold"; }`)
	verdicts{silent: {quiet + "upgrade"}}.hold(t, rule.PackagePrompt, Script{Whole: whole})
}

// detachesItself starts the script again in the background, and lets cloud-init go on.
const detachesItself = "if [ -z \"$1\" ]; then nohup \"$0\" again & exit 0; fi\n"

func TestWaitsForECS(t *testing.T) {
	const probe = "curl -fs http://localhost:51678/v1/metadata"
	verdicts{
		"error": {"systemctl restart ecs", "systemctl start ecs | ts", "up() { systemctl start ecs; }\nup", "sudo service ecs start", "until " + probe + "; do sleep 1; done", "while ! systemctl is-active ecs; do sleep 1; done"},
		"warning": {
			"timeout 5 systemctl start ecs", "systemctl is-active ecs && systemctl restart ecs",
			"if command -v systemctl; then systemctl start --no-block ecs; else service ecs start; fi", detachesItself + "systemctl start ecs",
		},
		silent: {
			"up() { systemctl start ecs; }\nmain() { up; }\nmain &", "sudo -b systemctl start ecs", "systemctl start --job-mode=ignore-dependencies ecs",
			"systemctl enable ecs", "systemctl start --no-block ecs", "systemctl try-restart ecs", "systemctl stop ecs", "systemctl restart ecs &", "start ecs",
			"sed -i /After=cloud-final.service/d /usr/lib/systemd/system/ecs.service\nsystemctl start ecs",
			"cat >/etc/systemd/system/ecs.service <<E\nExecStart=/bin/agent\nE\nsystemctl start ecs",
			"while systemctl is-active ecs; do sleep 1; done", "for i in 1 2; do " + probe + " && break; done",
		},
	}.hold(t, rule.WaitsForCloudInit, Script{})
	verdicts{silent: {"systemctl restart ecs"}}.hold(t, rule.WaitsForCloudInit, Script{Kind: StepFile})
}

func TestKubectlBeforeJoin(t *testing.T) {
	const label = "kubectl label node $(hostname) a=b"
	verdicts{
		"error":   {label, "kubectl taint nodes $HOSTNAME a:NoSchedule", "export N=$(hostname | tr A-Z a-z)\nkubectl uncordon $N", "until " + label + "; do sleep 1; done"},
		"warning": {label + " || true", detachesItself + label, "for i in 1 2; do " + label + "; done"},
		silent: {
			"sudo -b " + label, "f() { " + label + "; }\n(sleep 60; f) &",
			"kubectl get nodes", "kubectl label node other a=b", "kubectl label node $other seen-by=$(hostname)", "kubectl create configmap $(hostname)",
			"kubectl delete node $(hostname)", "(sleep 60; " + label + ") &", "systemd-run " + label, "systemctl start kubelet\n" + label,
		},
	}.hold(t, rule.WaitsForKubelet, Script{BeforeJoin: true})
	verdicts{silent: {label}}.hold(t, rule.WaitsForKubelet, Script{})
}

func TestCommandsInScriptsWithinScripts(t *testing.T) {
	const written = "cat >/opt/serve.sh <<'E'\n#!/bin/bash\nnpm start\nE\n"
	verdicts{
		"warning": {"su shop -c 'npm start'", "su - shop <<E\nnpm start\nE", written + "bash /opt/serve.sh"},
		silent:    {written, written + "nohup /opt/serve.sh &", written + "systemd-run /opt/serve.sh", "sudo -b sh -c 'npm start'", "setsid -f sh -c 'while :; do date; done'"},
	}.hold(t, rule.NeverEnds, Script{})
	verdicts{"error": {"sh -c 'yum install -y jq'"}, silent: {"sh -c 'yum install -y jq' || true"}}.hold(t, rule.WrongDistribution, Script{Machine: machine.Facts{Distribution: machine.Debian}})
	verdicts{"warning": {"sh -c 'su shop; id'"}}.hold(t, rule.SuWithoutCommand, Script{})
}

func TestAWrittenScriptIsRefusedOnlyIfItRunsAsWritten(t *testing.T) {
	const written = "#!/bin/bash\ncat >/opt/a.sh <<'E'\n#!/bin/bash\nport=<PORT>\nE\n"
	for rest, refused := range map[string]bool{
		"/opt/a.sh": true, "sed -i 's/<PORT>/80/' /opt/*.sh\n/opt/a.sh": false, "if [ -e a ]; then /opt/a.sh; fi": false,
	} {
		if findings, got := check(Script{}, written+rest+"\n"); findings.HasErrors() != refused || !strings.Contains(got, rule.ShellSyntax.ID) {
			t.Errorf("%q: got\n%s", rest, findings)
		}
	}
}

func TestBootstrapIsRightOnAnImageThatHasIt(t *testing.T) {
	verdicts{silent: {BootstrapPath + " shop"}}.hold(t, rule.AL2Bootstrap, Script{Machine: machine.Facts{Distribution: machine.AmazonLinux2}})
	verdicts{"warning": {BootstrapPath + " shop"}}.hold(t, rule.AL2Bootstrap, Script{})
}

func BenchmarkCommandRules(b *testing.B) {
	const lines = "f() { f; curl $u; }\nf\necho a >/etc/issue\napt-get -y upgrade\n"
	for size, count := range map[string]int{"100": 100, "1k": 1_000} {
		b.Run(size, func(b *testing.B) {
			for b.Loop() {
				check(Script{Machine: machine.Facts{Distribution: machine.Ubuntu}}, "#!/bin/bash\n"+strings.Repeat(lines, count))
			}
		})
	}
}
