package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/assembly"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/base/wording"
)

// stackOf finds what the CDK's output says of a template that lies in it. folder is nil for any other file.
func stackOf(file string) (folder fs.FS, stack assembly.Template) {
	file = absolute(file)
	// A stage is an assembly within another, which has its assets.
	root := file
	for above := filepath.Dir(root); above != root && assembly.Is(os.DirFS(above)); above = filepath.Dir(root) {
		root = above
	}
	if root == file {
		return nil, stack
	}
	stacks, _ := assembly.Read(os.DirFS(root)) // The template is of use without the rest.
	for _, stack := range stacks {
		if filepath.Join(root, stack.File) == file {
			return os.DirFS(root), stack
		}
	}
	return nil, stack
}

// resolveConstructs replaces each name that is a construct's path in a template with the logical id.
func resolveConstructs(file build.File, names ...*string) error {
	names = slices.DeleteFunc(names, func(name *string) bool { return *name == "" })
	if len(names) == 0 || filekind.Of(file.Data) != filekind.Template {
		return nil
	}
	template, _ := cfntemplate.Parse(file.Name, file.Data)
	if template == nil {
		return nil // Whatever reads it next says why.
	}
	_, stack := stackOf(file.Name)
	template.Constructs = stack.Paths
	for _, name := range names {
		id, err := template.LogicalIDOf(*name)
		if err != nil {
			return usageErrorf("%w", err)
		}
		*name = id
	}
	return nil
}

// templateIn takes the CDK's output for the one template in it that has the resource or,
// if that is empty, any user data. Every other name comes back as it is.
func templateIn(dir, resource string) (string, error) {
	if dir == "-" || !assembly.Is(os.DirFS(dir)) {
		if _, err := os.Stat(filepath.Join(dir, "cdk.json")); err == nil && dir != "-" {
			return "", usageErrorf("%s is a CDK app: run cdk synth, and name the folder that it writes, %s", dir, filepath.Join(dir, "cdk.out"))
		}
		return dir, nil
	}
	stacks, err := assembly.Read(os.DirFS(dir))
	if err != nil {
		return "", fmt.Errorf("cannot read the CDK's output in %s: %w; run cdk synth again", dir, err)
	}
	var files, choices, all []string
	whole := strings.TrimSuffix(strings.Trim(resource, "/"), "/Resource")
	for _, stack := range stacks {
		file, err := readBuildInput(nil, filepath.Join(dir, stack.File))
		if err != nil {
			return "", err
		}
		template, findings := cfntemplate.Parse(file.Name, file.Data)
		if template == nil && json.Valid(file.Data) && filekind.Of(file.Data) != filekind.Template {
			continue // The CDK writes a stack with no resources too.
		} else if template == nil {
			return "", fmt.Errorf("%s: %s; run cdk synth again", findings[0].Position, findings[0].Message)
		}
		template.Constructs = stack.Paths
		bootable := template.Bootable()
		// A whole path is no choice, though it is also the end of one in a stage.
		if strings.Contains(whole, "/") && slices.ContainsFunc(template.Named(resource), func(r *cfntemplate.Resource) bool {
			return strings.HasPrefix(template.ConstructPath(r)+"/", whole+"/")
		}) {
			return file.Name, nil
		}
		if all = append(all, bootable...); len(bootable) > 0 && (resource == "" || len(template.Named(resource)) > 0) {
			files, choices = append(files, file.Name), append(choices, bootable...)
		}
	}
	switch {
	case len(all) == 0:
		return "", usageErrorf("no stack in %s has user data", dir)
	case len(files) == 0:
		return "", usageErrorf("no construct or logical id %q in %s has or launches user data: %s", resource, dir, wording.Hint(resource, all))
	case len(files) > 1:
		return "", usageErrorf("choose the user data with --resource: one of %s", strings.Join(choices, ", "))
	}
	return files[0], nil
}
