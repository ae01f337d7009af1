// Package ccsubset reads the cloud-config that the agent can carry out by itself.
// Whatever it does not read, it refuses: a key is supported by being read here.
package ccsubset

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Settings is what an instance is to become, with every default filled in.
type Settings struct {
	// BootCommands and RunCommands are scripts for /bin/sh, or empty.
	BootCommands, RunCommands string

	Accounts     Accounts
	SSH          SSH
	Names        Names
	Timezone     string
	Files        []File
	Packages     Packages
	Certificates Certificates
	Disks        Disks
	Power        Power
	FinalMessage string
	// DamagedKeys are for the author to hear of. The agent installs such a key as
	// cloud-init does, so that a fleet that has one goes on booting.
	DamagedKeys diag.Findings
}

// Read lays the user's config over the image's, whose later files come last. Of the
// image's, what is unsupported is passed over, and a mistake is only a note.
func Read(user *yamlx.Node, image ...*yamlx.Node) (Settings, diag.Findings) {
	r, top := newReader(user, image)
	s := Settings{
		BootCommands: readCommands(top.get("bootcmd")),
		RunCommands:  readCommands(top.get("runcmd")),
		Accounts:     readAccounts(top),
		SSH:          readSSH(top),
		Names:        readNames(top),
		Timezone:     top.get("timezone").shaped(zoneName, "a time zone such as Europe/Paris"),
		Files:        readFiles(top),
		Packages:     readPackages(top),
		Certificates: readCertificates(top),
		Disks:        readDisks(top),
		Power:        readPower(top.get("power_state")),
		FinalMessage: readFinalMessage(top),
	}
	// The caller has acted on this one, and cloud-init reads no other version.
	top.get("launch-index")
	top.get("version")
	r.refuseUnread(user, "")
	s.DamagedKeys = r.damagedKeys
	return s, r.findings
}
