package settings

type Disks struct{}

func readDisks(value) Disks { return Disks{} }
