package initrecord

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// Version is the format that this build writes.
const Version = 1

// MetadataDir has the metadata that cfn-init last applied. It is for root alone, since that may hold secrets.
const MetadataDir = "/var/lib/cfn-init"

// store replaces a file whole. It does not wait for the disk, which would cost
// cfn-init more than all its other work.
func store(h host.Host, name string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	path := h.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// load leaves record alone if there is no such file.
func load(h host.Host, name string, record any) error {
	data, err := h.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := decode(data, record); err != nil {
		return fmt.Errorf("%s: %w", h.Path(name), err)
	}
	return nil
}

func decode(data []byte, record any) error {
	var head struct {
		Version int `json:"version"`
	}
	switch err := json.Unmarshal(data, &head); {
	case head.Version > Version:
		return errors.New("it was written by a newer liftoff")
	case err != nil || head.Version < 1 || json.Unmarshal(data, record) != nil:
		return errors.New("it is damaged")
	}
	return nil
}

// InstanceID is the id that the agent or cloud-init has found in this boot, if any.
// It asks no server, since cfn-init also runs where there is none.
func InstanceID(h host.Host) string {
	if j, _ := journal.ThisBoot(h); j != nil {
		return j.Report.Instance
	}
	return cloudInitID(h)
}
