package drift

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// Boot is what an instance was told.
type Boot struct {
	Instance string
	// Number is the journal's count of boots.
	Number   int
	Plan     plan.Plan
	UserData []byte
	// Config is the cloud-config that the agent has carried out itself, if it has.
	Config *ccsubset.Settings
}

// declared lists all but what cfn-init has declared.
func (b Boot) declared(h host.Host) []subject {
	subjects := ofConfig(b.config(h))
	for _, file := range b.Plan.Files {
		if file.Extract {
			subjects = append(subjects, ofArchive(h, b.Instance, file)...)
		} else {
			subjects = append(subjects, fileAt(file.Path))
		}
	}
	return subjects
}

// config prefers cloud-init's own copy, in which includes and templates are worked out.
// What is wrong with either is the verdict's business.
func (b Boot) config(h host.Host) ccsubset.Settings {
	if b.Config != nil {
		return *b.Config
	}
	if merged := cloudinit.MergedConfig(h, b.Instance); len(merged.Keys()) > 0 {
		config, _ := ccsubset.Read(merged.Tree())
		return config
	}
	work, _ := ccsubset.ReadUserData(b.UserData, yamlx.InFile("user data"), ccsubset.Instance{})
	return work.Settings
}

func fileAt(name string) subject { return subject{Kind: kindFile, Name: path.Clean(name)} }

func linkAt(name string) subject {
	return subject{Kind: kindFile, Name: path.Clean(name), OnlyLink: true}
}

func ofConfig(config ccsubset.Settings) (subjects []subject) {
	for _, file := range config.Files {
		subjects = append(subjects, fileAt(file.Path))
	}
	for _, p := range config.Packages.Install {
		name, _, pinned := strings.Cut(redact.URLs(p.Name), "=")
		subjects = append(subjects, subject{Kind: kindPackage, Name: name, Pinned: pinned || p.Version != ""})
	}
	for _, group := range config.Accounts.Groups {
		subjects = append(subjects, subject{Kind: kindGroup, Name: group.Name})
	}
	for _, user := range config.Accounts.Users("") {
		// The default user is the image's.
		if !user.Default {
			subjects = append(subjects, subject{Kind: kindUser, Name: user.Name})
		}
	}
	return subjects
}

func ofInit(configs []initrecord.DeclaredConfig) (subjects []subject) {
	for _, config := range configs {
		for _, name := range config.Files {
			subjects = append(subjects, fileAt(name))
		}
		for _, name := range config.Links {
			subjects = append(subjects, linkAt(name))
		}
		for _, p := range config.Packages {
			subjects = append(subjects, subject{Kind: kindPackage, Name: redact.URLs(p.Name), Manager: p.Manager, Pinned: len(p.Versions) > 0})
		}
		for _, name := range config.Groups {
			subjects = append(subjects, subject{Kind: kindGroup, Name: name})
		}
		for _, name := range config.Users {
			subjects = append(subjects, subject{Kind: kindUser, Name: name})
		}
		for _, service := range config.Services {
			subjects = append(subjects, subject{Kind: kindService, Name: service.Name, Pinned: service.Running != nil})
		}
	}
	return subjects
}

// distinct sorts the subjects. Of equal ones the last counts.
func distinct(subjects []subject) (sorted []subject) {
	slices.SortStableFunc(subjects, func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Manager, b.Manager))
	})
	for _, s := range subjects {
		if last := len(sorted) - 1; last >= 0 && sorted[last].identity() == s.identity() {
			sorted = sorted[:last]
		}
		sorted = append(sorted, s)
	}
	return sorted
}

// members is what came out of one of a plan's archives, which is gone by the verdict.
type members struct {
	Version int      `json:"version"`
	Files   []string `json:"files,omitempty"`
	Links   []string `json:"links,omitempty"`
}

func membersFile(instanceID string, archive plan.File) string {
	key := sha256.Sum256([]byte(archive.Path + "\x00" + archive.Asset + archive.SHA256.Text))
	return fmt.Sprintf("%s/archives/%x.json", journal.InstanceDir(instanceID), key[:16])
}

// KeepMembers notes the paths of the files and links that an archive has put in place.
func KeepMembers(h host.Host, instanceID string, archive plan.File, files, links []string) error {
	data, err := json.Marshal(members{version, files, links})
	if err != nil {
		return err
	}
	return h.WriteFile(membersFile(instanceID, archive), data, 0o600)
}

// ofArchive has only the folder to offer where the members were not noted.
func ofArchive(h host.Host, instanceID string, archive plan.File) (subjects []subject) {
	var kept members
	if data, err := h.ReadFile(membersFile(instanceID, archive)); err != nil || json.Unmarshal(data, &kept) != nil || kept.Version != version {
		return []subject{fileAt(archive.Path)}
	}
	for _, name := range kept.Files {
		subjects = append(subjects, fileAt(name))
	}
	for _, name := range kept.Links {
		subjects = append(subjects, linkAt(name))
	}
	return subjects
}
