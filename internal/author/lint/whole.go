package lint

import (
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// whole gathers what each script needs to know of the others, and of the files beside them.
func (c *Checker) whole() *script.Whole {
	whole := &script.Whole{Packages: map[string]bool{}, HasNodeConfig: c.NodeConfig != nil}
	for _, s := range c.scripts {
		whole.Add(string(s.Text))
	}
	for _, file := range c.copied {
		whole.Written = append(whole.Written, file.Path)
		whole.Add(file.Path + "\n" + string(file.Content))
	}
	for _, config := range c.configs {
		for _, entry := range config.Get("write_files").List() {
			whole.Add(textOf(entry.Get("path")) + "\n" + textOf(entry.Get("content")))
			whole.Written = append(whole.Written, textOf(entry.Get("path")))
		}
		for _, name := range config.Get("packages").List() {
			whole.Packages[textOf(name)] = true
		}
		for _, setting := range []*yamlx.Node{config.Get("apt").Get("conf"), config.Get("apt_config")} {
			whole.Add(textOf(setting))
		}
	}
	return whole
}
