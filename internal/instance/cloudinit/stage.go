//go:build linux

package cloudinit

// stage is one of cloud-init's stages. They run in this order, once in each boot.
type stage int

const (
	noStage stage = iota
	localStage
	networkStage
	configStage
	finalStage
)

var allStages = [...]stage{localStage, networkStage, configStage, finalStage}

func (s stage) String() string { return [...]string{"", "local", "network", "config", "final"}[s] }

// stageNamed translates the names in the status file, the log's banners and its events.
func stageNamed(name string) stage {
	switch name {
	case "init-local":
		return localStage
	case "init", "init-network":
		return networkStage
	case "modules:config", "modules-config":
		return configStage
	case "modules:final", "modules-final":
		return finalStage
	}
	return noStage
}

// perStage has a value for each stage.
type perStage[T any] [finalStage + 1]T
