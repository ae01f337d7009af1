package container

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// datasourcePath is where, under Endpoint, cloud-init finds IMDS. No bucket can have that name.
const datasourcePath = "/_datasource"

// resolverProbes are lines for /etc/hosts. cloud-init distrusts whatever address these
// names resolve to, and if that is the stand-in's, it turns to its built-in ones.
const resolverProbes = "127.0.0.2 does-not-exist.example.com. example.invalid. __cloud_init_expected_not_found__\n"

// datasourceSettings leave cloud-init no address but the stand-in's. Each is a line of YAML.
func datasourceSettings(noCloud bool) []string {
	list := "[Ec2, None]"
	if noCloud {
		list = "[NoCloud]"
	}
	return []string{
		"datasource_list: " + list,
		fmt.Sprintf("datasource: {Ec2: {strict_id: false, metadata_urls: ['%s']}}", Endpoint+datasourcePath),
	}
}

// kernelArgument repeats the settings where they outrank every file, whether an
// image or its user data wrote it. In a container, cloud-init and ds-identify take
// the first process's arguments for the kernel's.
func kernelArgument(noCloud bool) string {
	return "cc: {" + strings.Join(datasourceSettings(noCloud), ", ") + "} end_cc"
}

// forgetDatasources removes what cloud-init cached when the image was made. It
// holds the addresses of that time, and may be trusted over the settings.
func forgetDatasources(root *os.Root) error {
	caches, _ := fs.Glob(root.FS(), "var/lib/cloud/instances/*/obj.pkl") // The pattern is sound.
	for _, name := range caches {
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// seed gives the NoCloud datasource what IMDS gives everyone else.
func seed(instance *fakeaws.Instance) map[string]File {
	metadata := fmt.Sprintf("instance-id: %q\nlocal-hostname: %s\n", instance.ID(), fakeaws.Hostname)
	if key := instance.PublicKey(); key != "" {
		metadata += fmt.Sprintf("public-keys: [%q]\n", key)
	}
	return map[string]File{
		"/var/lib/cloud/seed/nocloud/meta-data": {Data: []byte(metadata)},
		"/var/lib/cloud/seed/nocloud/user-data": {Data: instance.UserData(), Mode: 0o600},
	}
}
