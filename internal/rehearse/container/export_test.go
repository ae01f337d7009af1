package container

import (
	"fmt"
	"os"
)

// Footprint names what a guest has on the host.
type Footprint struct {
	Name, Cgroup, Network string
}

func (g *Guest) Footprint() (Footprint, error) {
	network, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", g.keeper.pid()))
	return Footprint{Name: g.keeper.name, Cgroup: g.keeper.cgroup, Network: network}, err
}
