package eks

import (
	"fmt"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// nodeadm starts the kubelet only after cloud-init's last script, so what comes after
// the kubelet needs a unit of its own. A change to the texts here replaces fleets.

// Script is an entry of after_join, in a file or inline.
type Script struct {
	File    string `json:"file"`
	Content string `json:"content"`
}

// UnmarshalText takes a script that is written as just its file.
func (s *Script) UnmarshalText(text []byte) error {
	s.File = string(text)
	return nil
}

const (
	// AfterJoinFolder holds the scripts.
	AfterJoinFolder = "/etc/eks/after-join"

	afterJoinRunner = AfterJoinFolder + "/run"
	// afterJoinState has the exit status of each script that has ended.
	afterJoinState = "/var/lib/eks-after-join"
)

// AfterJoinStarter is an ordinary script, so it runs once for each instance. It forgets what came with the image.
const AfterJoinStarter = `#!/bin/sh
set -e
rm -rf ` + afterJoinState + `
systemctl enable ` + plan.AfterJoinUnit + `
systemctl start --no-block ` + plan.AfterJoinUnit + `
`

// The kubelet wants the unit, since under multi-user.target it could close a cycle with
// cloud-final. It requires nothing, so that a script may restart the kubelet. User gives it HOME.
const afterJoinUnitText = `[Unit]
Description=Scripts that run after the kubelet has started
After=cloud-final.service nodeadm-run.service kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
User=root
ExecStart=/bin/sh ` + afterJoinRunner + `

[Install]
WantedBy=kubelet.service
`

// The runner waits too, as ordering also lets it start after a nodeadm-run that has failed.
const afterJoinRunnerText = `until systemctl -q is-active kubelet; do sleep 1; done
mkdir -p ` + afterJoinState + `
for name in %s; do
  record=` + afterJoinState + `/$name
  if [ ! -s "$record" ]; then
    "` + AfterJoinFolder + `/$name"
    echo $? >"$record"
    sync "$record"
  fi
  read -r status <"$record"
  [ "$status" = 0 ] || { echo "after_join: $name exited with status $status"; exit 1; }
done
`

// AfterJoinFiles are the unit and its runner, for the scripts of these names in AfterJoinFolder.
func AfterJoinFiles(names []string, at diag.Position) []ccdoc.File {
	return []ccdoc.File{
		{Path: afterJoinRunner, Content: fmt.Appendf(nil, afterJoinRunnerText, shell.Quote(names...)), Mode: 0o644, Origin: at},
		{Path: "/etc/systemd/system/" + plan.AfterJoinUnit, Content: []byte(afterJoinUnitText), Mode: 0o644, Origin: at},
	}
}
