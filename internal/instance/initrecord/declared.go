package initrecord

import (
	"slices"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// Declared is what a config has put on the machine, by name and never by content.
type Declared struct {
	// Files and Links are paths, also of what came out of the archives whose folders are in
	// Sources.
	Files    []string  `json:"files,omitempty"`
	Links    []string  `json:"links,omitempty"`
	Sources  []string  `json:"sources,omitempty"`
	Packages []Package `json:"packages,omitempty"`
	Groups   []string  `json:"groups,omitempty"`
	Users    []string  `json:"users,omitempty"`
	Services []Service `json:"services,omitempty"`
}

// Package is an entry of packages. With no Versions, any will do.
type Package struct {
	Manager  string   `json:"manager"`
	Name     string   `json:"name"`
	Versions []string `json:"versions,omitempty"`
}

// Service is an entry of services. What the metadata leaves unsaid is nil.
type Service struct {
	Manager string `json:"manager"`
	Name    string `json:"name"`
	Enabled *bool  `json:"enabled,omitempty"`
	Running *bool  `json:"running,omitempty"`
}

// DeclaredConfig is what the latest run of one config declared, as far as it got.
type DeclaredConfig struct {
	Declared

	Source string `json:"source"`
	Config string `json:"config"`
}

func (d *Declared) add(more Declared) {
	d.Files, d.Sources = append(d.Files, more.Files...), append(d.Sources, more.Sources...)
	d.Links = append(d.Links, more.Links...)
	d.Groups, d.Users = append(d.Groups, more.Groups...), append(d.Users, more.Users...)
	d.Services = append(d.Services, more.Services...)
	for _, declared := range more.Packages {
		// A version may be a presigned URL.
		declared.Versions = slices.Clone(declared.Versions)
		for i, version := range declared.Versions {
			declared.Versions[i] = redact.URLs(version)
		}
		d.Packages = append(d.Packages, declared)
	}
}

type declaredRecord struct {
	Version int              `json:"version"`
	Configs []DeclaredConfig `json:"configs"`
}

func declaredFile(instanceID string) string {
	return journal.InstanceDir(instanceID) + "/cfn-init.json"
}

// Declarations returns what cfn-init has declared on an instance in any boot, in the order last run.
func Declarations(h host.Host, instanceID string) ([]DeclaredConfig, error) {
	var record declaredRecord
	err := load(h, declaredFile(instanceID), &record)
	return record.Configs, err
}

func keepDeclared(h host.Host, configs []DeclaredConfig) error {
	id := InstanceID(h)
	if id == "" || len(configs) == 0 {
		return nil
	}
	// A record that cannot be read is begun again.
	all, _ := Declarations(h, id)
	for _, config := range configs {
		all = slices.DeleteFunc(all, func(c DeclaredConfig) bool { return c.Source == config.Source && c.Config == config.Config })
		all = append(all, config)
	}
	return store(h, declaredFile(id), declaredRecord{Version: Version, Configs: all})
}
