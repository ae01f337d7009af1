package cloudconfig_test

import (
	"fmt"

	"github.com/liftoff/liftoff/cloudconfig"
)

func ExampleMerge() {
	base, _ := cloudconfig.Parse("base.yaml", []byte("packages: [curl]\n"))
	web, _ := cloudconfig.Parse("web.yaml", []byte("packages: [nginx]\n"))

	merged, _ := cloudconfig.Merge(base, web)
	text, _ := merged.Bytes()
	fmt.Print(string(text))

	_, lost := cloudconfig.MergeAsCloudInit(base, web)
	fmt.Println(lost[0].File, lost[0].Rule)
	// Output:
	// #cloud-config
	// packages:
	//   - curl
	//   - nginx
	// web.yaml replaced-key
}

func ExampleCheck() {
	config, _ := cloudconfig.Parse("base.yaml", []byte("#cloud-config\r\nrun_cmd: [date]\r\n"))
	for _, finding := range cloudconfig.Check(config) {
		fmt.Println(config.Keys(), finding.Position, finding.Hint)
	}
	// Output: [run_cmd] base.yaml:2:1 did you mean "runcmd"?
}
