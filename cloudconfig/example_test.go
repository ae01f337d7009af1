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

func ExampleConfig_Get() {
	config, _ := cloudconfig.Parse("base.yaml", []byte("users:\n  - {name: app, system: yes}\n"))
	var user struct {
		Name   string `json:"name"`
		System bool   `json:"system"`
	}
	found, err := config.Get(&user, "users", "0")
	fmt.Println(found, err, user.Name, user.System)
	// Output: true <nil> app true
}

func ExampleConfig_Set() {
	config, _ := cloudconfig.Parse("base.yaml", []byte("packages: [curl]\nhostname: old\n"))
	config, _ = config.Set([]string{"time.example.com"}, "ntp", "servers")
	config, _ = config.Set(nil, "hostname")
	text, _ := config.Bytes()
	fmt.Print(string(text))
	// Output:
	// #cloud-config
	// packages:
	//   - curl
	// ntp:
	//   servers:
	//     - time.example.com
}
