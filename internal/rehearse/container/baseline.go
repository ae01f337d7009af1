package container

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const hostname = "ip-10-0-0-10"

// cloudInitBaseline keeps cloud-init from warning about what a container lacks.
// locale is quoted because 22.4 warns about a boolean.
const cloudInitBaseline = `network: {config: disabled}
locale: "false"
ssh_genkeytypes: [ed25519]
`

// maskedUnits cost time and mean nothing in a rehearsal, or act on the host's kernel.
// The last are those of cloud images that wait for a network card or call AWS.
const maskedUnits = `
	console-getty.service getty@tty1.service getty-static.service
	apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer systemd-tmpfiles-clean.timer
	ldconfig.service systemd-journal-catalog-update.service systemd-update-done.service
	systemd-binfmt.service systemd-modules-load.service systemd-pstore.service systemd-sysctl.service
	dev-hugepages.mount sys-fs-fuse-connections.mount sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount
	systemd-networkd-wait-online.service NetworkManager-wait-online.service snapd.seeded.service pollinate.service
	amazon-ssm-agent.service ec2-instance-connect.service ec2-instance-connect-harvest-hostkeys.service hibinit-agent.service`

func (g *Guest) prepareDisk(ctx context.Context, config Config) error {
	if state := config.Image.builderState; state != "" {
		if err := copyBuilderState(ctx, state, g.Root()); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(g.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	if err := config.Image.layDifferences(root); err != nil {
		return err
	}
	if err := errors.Join(writeFiles(root, baseline(config)), maskUnits(root), forgetDatasources(root)); err != nil {
		return err
	}
	if err := writeFiles(root, config.Files); err != nil {
		return err
	}
	if config.Prepare == nil {
		return nil
	}
	return config.Prepare(g.Root())
}

func baseline(config Config) map[string]File {
	environment := "[Manager]\nDefaultEnvironment=" + strings.Join(fakeaws.Env(Endpoint), " ") + "\n"
	hosts := "127.0.0.1 localhost " + hostname + "\n"
	files := map[string]File{
		"/etc/hostname": {Data: []byte(hostname + "\n")},
		"/etc/hosts":    {Data: []byte(hosts)},

		"/etc/cloud/cloud.cfg.d/zz-rehearse.cfg":      {Data: []byte(strings.Join(datasourceSettings(config.NoCloud), "\n") + "\n" + cloudInitBaseline)},
		"/etc/systemd/system.conf.d/90-rehearse.conf": {Data: []byte(environment)},
	}
	if config.NoCloudInit {
		files["/etc/cloud/cloud-init.disabled"] = File{}
	}
	if config.Online {
		files["/etc/hosts"] = File{Data: []byte(hosts + resolverProbes)}
		files["/etc/resolv.conf"] = File{Data: []byte("nameserver " + nameServer + "\n")}
	}
	return files
}

func maskUnits(root *os.Root) error {
	for unit := range strings.FieldsSeq(maskedUnits) {
		if err := root.Symlink("/dev/null", "etc/systemd/system/"+unit); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}
