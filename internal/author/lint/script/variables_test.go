package script

import (
	"testing"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
)

func TestLoginVariables(t *testing.T) {
	expect(t, Script{}, strictly, map[string]string{
		"ls $HOME":                        "unset-variable@3",
		"ls ${HOME}/a\nexport HOME=/root": "unset-variable@3",
		"export HOME=$HOME":               "unset-variable@3",
		"HOME=/root ls $HOME":             "unset-variable@3",
		"chown $USER: a":                  "unset-variable@3",
		`su app -c "ls $HOME"`:            "unset-variable@3",
		"bash -c 'ls $HOME'":              "unset-variable@3",
		". $HOME/.cargo/env":              "unset-variable@3",
		"git config --global a b":         "unset-variable@3",

		"export HOME=/root\nls $HOME\nsh -c 'ls $HOME'\ngit config --global a b": "",
		"f() { ls $HOME; }\nHOME=/root\nf":                                       "",
		"f() { ls $HOME; }\nHOME=/root f":                                        "",
		"ls ${HOME:-/root}":                                                      "",
		": ${HOME:=/root}\nls $HOME":                                             "",
		"if [ -z \"$HOME\" ]; then HOME=/root; fi\nls $HOME":                     "",
		"for USER in a b; do id $USER; done":                                     "",
		"while read -r USER; do id $USER; done <a":                               "",
		". /etc/profile\nid $USER":                                               "",
		"su - app -c 'ls $HOME'":                                                 "",
		"sudo -u app bash <<'E'\nls $HOME\nE":                                    "",
		"env HOME=/root sh -c 'ls $HOME'":                                        "",
		"HOME=/root sh -c 'ls $HOME'":                                            "",
		"sudo -u app git config --global a b":                                    "",
		"HOME=/root git config --global a b":                                     "",
		"echo 'ls $HOME' \\$HOME >a":                                             "",
		ref.Named("Preamble") + "\nls $HOME":                                     "",
	})
	for _, kind := range []Kind{StepRun, InitCommand} {
		expect(t, Script{Kind: kind}, "", map[string]string{"ls $HOME $USER": ""})
	}
}

func TestVariablesMeantForAnotherProgram(t *testing.T) {
	expect(t, Script{}, strictly, map[string]string{
		"cat >a <<E\ntry_files $uri;\nE":                   "unset-variable@4",
		"tee a <<E\nErrorLog ${APACHE_LOG_DIR}/a\nE":       "unset-variable@4",
		"cat >a <<E\n\"${aws:InstanceId}\"\nE":             "unset-variable@4",
		"cat >a <<E\nfor f in *; do rm $f; done\nE":        "unset-variable@4",
		"cat >a <<E\nawk '{print $1}'\nE":                  "unset-variable@4",
		"su app <<E\nDIR=/a\nls $DIR\nE":                   "unset-variable@5",
		`echo "PATH=$PATH:$JAVA_HOME/bin" >>/etc/profile`:  "unset-variable@3",
		`echo "baseurl=a/$basearch" | sudo tee -a /a.repo`: "unset-variable@3",
		"DIR=/a\nbash -c 'ls $DIR'":                        "unset-variable@4",
		"DIR=/a\nsu - app <<'E'\nls $DIR\nE":               "unset-variable@5",

		"cat >a <<'E'\n$uri\nE":                          "",
		"cat >a <<E\n\\$uri $HOSTNAME $$ ${a:-b}\nE":     "",
		"port=1\ncat >a <<E\n$port\nE":                   "",
		"f() { cat <<E\n$1 $port\nE\n}\nport=1 f a":      "",
		". /etc/os-release\ncat >a <<E\n$ID\nE":          "",
		"export $(xargs <a)\ncat >a <<E\n$ID\nE":         "",
		"((n = 1))\nprintf -v m a\ncat <<E\n$n $m\nE":    "",
		"cat >a <<E\nECS_CLUSTER=${cluster_name}\nE":     "",
		"ls $FROM_ELSEWHERE\ncat >a <<E\n$LIKEWISE\nE":   "",
		"cat >a <<E\n$(awk '{print $1}' b)\nE":           "",
		"export DIR=/a\nbash -c 'ls $DIR'":               "",
		"set -a\nDIR=/a\nbash -c 'ls $DIR'":              "",
		"DIR=/a\nDIR=$DIR bash -c 'ls $DIR'":             "",
		"DIR=/a\nsudo DIR=$DIR bash -c 'ls $DIR'":        "",
		"D=/a\necho D=$D >>.bashrc\nsu - app -c 'ls $D'": "",
	})
}

func TestVariablesOfThePlan(t *testing.T) {
	var provided Provided
	provided.AddPlan(plan.Plan{Env: map[string]plan.Value{"STAGE": {}}, Secrets: map[string]plan.Secret{"KEY": {}}})
	expect(t, Script{Provided: &provided}, strictly, map[string]string{
		"echo ${STAGE}":                             "unset-variable@3",
		"echo $STAGE\n. /etc/liftoff/env":           "unset-variable@3",
		". /etc/liftoff/env\necho $KEY":             "unset-variable@4",
		". /etc/liftoff/env\necho $STAGE":           "",
		"source /etc/liftoff/env\nsh -c 'a $STAGE'": "",
		"STAGE=a\necho $STAGE":                      "",
	})
	expect(t, Script{Kind: StepRun, Provided: &provided}, "", map[string]string{
		"cat >a <<E\n$STAGE $KEY\nE": "",
		"cat >a <<E\n$STAGE $KYE\nE": "unset-variable@2",
	})
	expect(t, Script{}, strictly, map[string]string{". /etc/liftoff/env\ncat >a <<E\n$STAGE\nE": ""})
}
