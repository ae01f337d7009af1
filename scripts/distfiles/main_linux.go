// Command distfiles writes all that a package holds beside the binary: the unit,
// man pages and completions. Only on Linux does liftoff have every command.
//
// Usage: distfiles ROOT
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/cli"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: distfiles ROOT")
	}
	root, err := host.At(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	liftoff := cli.Commands()
	liftoff.InitDefaultCompletionCmd()
	if err := errors.Join(install.UnitFiles(root), writeCompletions(root, liftoff), writeManPages(root, liftoff)); err != nil {
		log.Fatal(err)
	}
}

func writeCompletions(root host.Host, liftoff *cobra.Command) error {
	var bash, fish, zsh bytes.Buffer
	return errors.Join(
		liftoff.GenBashCompletionV2(&bash, true),
		liftoff.GenFishCompletion(&fish, true),
		liftoff.GenZshCompletion(&zsh),
		root.WriteFile("/usr/share/bash-completion/completions/liftoff", bash.Bytes(), 0o644),
		root.WriteFile("/usr/share/fish/vendor_completions.d/liftoff.fish", fish.Bytes(), 0o644),
		// Debian's zsh looks in the first folder, and others in the second.
		root.WriteFile("/usr/share/zsh/vendor-completions/_liftoff", zsh.Bytes(), 0o644),
		root.WriteFile("/usr/share/zsh/site-functions/_liftoff", zsh.Bytes(), 0o644),
	)
}

// writeManPages dates the pages by SOURCE_DATE_EPOCH.
func writeManPages(root host.Host, cmd *cobra.Command) error {
	cmd.DisableAutoGenTag = true
	quoteHelp(cmd)
	var page bytes.Buffer
	zip := gzip.NewWriter(&page)
	header := &doc.GenManHeader{Source: "liftoff", Manual: "liftoff manual"}
	if err := errors.Join(doc.GenMan(cmd, header, zip), zip.Close()); err != nil {
		return err
	}
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-")
	errs := []error{root.WriteFile("/usr/share/man/man1/"+name+".1.gz", page.Bytes(), 0o644)}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			errs = append(errs, writeManPages(root, sub))
		}
	}
	return errors.Join(errs...)
}

var (
	indented = regexp.MustCompile(`(?m)^[ \t]`)
	markdown = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "`", "\\`")
)

// quoteHelp keeps help text from being read as Markdown, and keeps its tables.
func quoteHelp(cmd *cobra.Command) {
	paragraphs := strings.Split(cmd.Long, "\n\n")
	for i, text := range paragraphs {
		if indented.MatchString(text) {
			paragraphs[i] = "```\n" + text + "\n```"
		} else {
			paragraphs[i] = markdown.Replace(text)
		}
	}
	cmd.Long = strings.Join(paragraphs, "\n\n")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		flag.Usage = markdown.Replace(usage)
	})
}
