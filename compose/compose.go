// Package compose builds EC2 user data from a spec or from plain files. The
// same input gives the same bytes on every system. It uses no network.
package compose

import (
	"io/fs"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
)

// File is an input. Name is how findings refer to it; only its last element
// can reach the built bytes.
type File struct {
	Name string
	Data []byte
}

func inputs(files []File) (converted []build.File) {
	for _, file := range files {
		converted = append(converted, build.File(file))
	}
	return converted
}

// What can consume user data.
const (
	// TargetEC2 goes to an instance as it is. It is the default.
	TargetEC2 = build.EC2
	// TargetEKSManaged is the launch template of a managed node group.
	TargetEKSManaged = nodeconfig.Managed
	// TargetEKSSelfManaged is the whole bootstrap of a node.
	TargetEKSSelfManaged = nodeconfig.SelfManaged
	// TargetKarpenter is the userData of an EC2NodeClass.
	TargetKarpenter = nodeconfig.Karpenter
)

// Targets lists them.
func Targets() []string { return build.Targets() }

// Options are the choices made outside a spec. Each overrides the spec's own.
type Options struct {
	// Target is what will consume the user data.
	Target string
	// CustomImage says that a managed group's launch template names an image, to
	// which EKS adds nothing.
	CustomImage bool
	// Set fills each {ref: NAME}. Every entry must be used, and every ref filled
	// unless it is left for [CloudFormation].
	Set map[string]string
	// Stack and Resource say what waits for the signal.
	Stack, Resource string
	// Timeout is the running time after which the boot has failed.
	Timeout time.Duration
	// AgentURL and AgentSHA256 say where an image without the agent gets it, on
	// every architecture.
	AgentURL, AgentSHA256 string
	// Standalone refuses what the agent cannot do on an image without cloud-init.
	Standalone bool
	// Allow has the ids of findings that are intended, beside the spec's own.
	Allow []string
	// SpecDir is the spec's own folder within the one that its files come from, such as
	// "stacks/web". The spec's paths, that of extends too, may then lead above it.
	SpecDir string
}

func (o Options) internal() build.Options {
	return build.Options{
		Target: o.Target, CustomImage: o.CustomImage, Set: o.Set, Stack: o.Stack, Resource: o.Resource, Timeout: o.Timeout,
		AgentURL: o.AgentURL, AgentSHA256: o.AgentSHA256, Standalone: o.Standalone, Allow: o.Allow, Confined: true,
	}
}

func (o Options) load(file File, folder fs.FS) *spec.Spec {
	return spec.Load(file.Name, file.Data).In(folder, o.SpecDir)
}

// Spec builds the user data that a spec describes. The files that it names come
// from folder, for which [os.Root.FS] keeps symbolic links from leading out.
//
// The result is a MIME archive, or TOML for Bottlerocket, gzipped only if it would
// not fit otherwise. It is nil if any finding is an error. The key assets is one, since
// only the liftoff command stores objects.
func Spec(file File, folder fs.FS, options Options) ([]byte, diag.Findings) {
	built := build.Spec(options.load(file, folder), folder, options.internal(), build.Refuse).WithoutAssets()
	return built.UserData, built.Findings
}

// Check gives the findings that [Spec] would, but needs no value for a ref.
func Check(file File, folder fs.FS, options Options) diag.Findings {
	return build.Spec(options.load(file, folder), folder, options.internal(), build.Leave).Findings
}

// Files builds what [Spec] would for a spec that lists the files as its parts.
// Each is typed by its first line, and existing user data is taken apart.
// If one holds Bottlerocket's settings, all must, and they are merged as TOML.
func Files(files []File, options Options) ([]byte, diag.Findings) {
	built := build.Files(inputs(files), options.internal(), build.Refuse).WithoutAssets()
	return built.UserData, built.Findings
}

// IsSpec tells a spec, even a faulty one, from user data and templates: it has no
// first-line marker, and a line starts with one of a spec's keys or a near miss of one.
func IsSpec(data []byte) bool { return filekind.Of(data) == filekind.Spec }
