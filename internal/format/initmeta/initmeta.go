// Package initmeta is the one model of AWS::CloudFormation::Init and
// AWS::CloudFormation::Authentication, for a template and for the instance.
//
// It never refuses what AWS's cfn-init runs. An error is something on which that
// program fails, and a warning is something that it passes over. Since it looks only
// at the configs that it runs, [Read] reports what concerns every run, and
// [Metadata.Expand] what concerns the configs of one. A finding names its entry, and
// never shows a value that may be a secret.
//
// In a template, text may hold the words of package ref. Such a word may stand for
// a value of any shape, and nothing is said about it.
package initmeta

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The keys of a resource's Metadata that cfn-init reads.
const (
	InitKey           = "AWS::CloudFormation::Init"
	AuthenticationKey = "AWS::CloudFormation::Authentication"
)

// DefaultSet is the config set that runs when none is named. Without configSets
// it holds DefaultConfig.
const (
	DefaultSet    = "default"
	DefaultConfig = "config"
)

// Limits, beside yamlx.MaxDepth on nesting.
const (
	// MaxBytes and MaxValues bound the JSON text of a resource's Metadata.
	MaxBytes  = 8 << 20
	MaxValues = 500_000
	// MaxSteps bounds the configs and references that one run's sets expand to.
	MaxSteps = 100_000
)

// Metadata is what cfn-init reads of a resource's Metadata.
type Metadata struct {
	// HasInit is false if InitKey is missing or empty, which is no failure.
	HasInit bool
	// At is the place of InitKey.
	At diag.Position
	// Configs, ConfigSets and Authentication are in the order written. Without
	// configSets there is one set, DefaultSet, which has no Node.
	Configs        []*Config
	ConfigSets     []*ConfigSet
	Authentication []Authentication
	// Open says that the metadata, or a name in its config sets, is not known yet.
	Open bool

	configs map[string]*Config
	sets    map[string]*ConfigSet
}

// Config is the config of a name, or nil.
func (m *Metadata) Config(name string) *Config { return m.configs[name] }

// Entry is a key of the metadata, and what is written under it.
type Entry struct {
	// Name is the key: a name, or for a file or a source its path on the instance.
	Name string
	// Path names the entry for a message, as in config.commands.01_start.
	Path string
	// At is the place of the key.
	At   diag.Position
	Node *yamlx.Node
}

// Config has its sections, and the entries of each, in the order in which they run.
type Config struct {
	Entry
	Packages []Packages
	Groups   []Group
	Users    []User
	Sources  []Source
	Files    []File
	Commands []Command
	Services []Service
	// Findings are about this config, and matter only if it runs.
	Findings diag.Findings
}

// The package managers, in the order in which they run.
const (
	RPM      = "rpm"
	Apt      = "apt"
	Yum      = "yum"
	Zypper   = "zypper"
	Python   = "python"
	RubyGems = "rubygems"
)

// Packages are those of the manager that Name gives. An unknown manager is left out.
type Packages struct {
	Entry
	// List is in the order written, and never empty.
	List []Package
}

// Package is one package.
type Package struct {
	Entry
	// Versions is empty for any version. For rpm it has paths or URLs, and for python it may.
	Versions []string
}

// Group is a group of users.
type Group struct {
	Entry
	// GID is nil if the system is to choose.
	GID *int
}

// User is an account.
type User struct {
	Entry
	// UID is nil if the system is to choose.
	UID     *int
	Groups  []string
	HomeDir string
}

// Source is an archive to unpack into the directory Name.
type Source struct {
	Entry
	// URL may also be a local path.
	URL string
}

// File is a file to write at Name. It has one of Content, Source and Link.
type File struct {
	Entry
	// Content is ready to write but for Context: base64 is decoded, and a mapping or a list is JSON.
	Content []byte
	// Source is an HTTP or HTTPS URL.
	Source string
	// Link is the target of a symbolic link.
	Link string
	// Context is nil unless the content or the download is to be rendered as Mustache.
	Context *yamlx.Node
	// Mode has the twelve permission bits as chmod(2) takes them, if HasMode.
	Mode    uint32
	HasMode bool
	// Owner, Group and Authentication are names, or empty.
	Owner, Group, Authentication string
}

// Program is something to run: Argv with no shell or, if that is nil, Script with /bin/sh -c.
type Program struct {
	Script string
	Argv   []string
}

// Args is the program and its arguments, in either form.
func (p *Program) Args() []string {
	if p.Argv != nil {
		return p.Argv
	}
	return []string{"/bin/sh", "-c", p.Script}
}

// Command is one entry of commands.
type Command struct {
	Entry
	// Run is the key "command". It is nil only if Defaults may yet supply it: see
	// [Command.WithDefaults]. Test and Defaults are nil if absent.
	Run, Test, Defaults *Program
	// Env has NAME=value for the whole environment, and is nil to inherit it.
	Env []string
	// Cwd is as written, so it may start with ~.
	Cwd          string
	RunAs        string
	IgnoreErrors bool
}

// The service managers.
const (
	Systemd  = "systemd"
	SysVInit = "sysvinit"
)

// Service is one service. Those of an unknown manager are left out.
type Service struct {
	Entry
	Manager string
	// Enabled and EnsureRunning are nil to change nothing.
	Enabled, EnsureRunning *bool
	Triggers               []Trigger
}

// Trigger restarts a service if an entry of the same config has changed in this run.
type Trigger struct {
	// Section is packages, groups, users, sources, files or commands.
	Section string
	// Manager is set for packages.
	Manager string
	Name    string
	At      diag.Position
}

// The types of Authentication.
const (
	S3    = "s3"
	Basic = "basic"
)

// Authentication is one usable entry under AuthenticationKey.
type Authentication struct {
	Entry
	// Type is S3 or Basic.
	Type string
	// For S3 there is either a pair of keys or a RoleName.
	AccessKeyID, SecretKey, RoleName string
	Buckets                          []string

	Username, Password string
	// URIs are each compared with a URL's host[:port].
	URIs []string
}
