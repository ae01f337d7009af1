package container

import _ "embed"

var (
	//go:embed disk.sh
	diskScript string
	//go:embed view.sh
	viewScript string
	//go:embed keeper.sh
	keeperScript string
	//go:embed init.sh
	initScript string
)

// Where disk.sh puts things, in the mount namespace that it runs in.
const (
	mergedDir  = "/run/rehearse/root"
	changesDir = "/run/rehearse/changes"
)
