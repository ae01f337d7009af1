// Package ec2launch reads user data for Windows, in the two forms that AWS documents
// for EC2Launch: scripts between tags such as <powershell>, and a list of tasks.
package ec2launch

import (
	"bytes"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Shell is the program that runs a script.
type Shell string

// The shells, named for a message.
const (
	Cmd        Shell = "cmd"
	PowerShell Shell = "PowerShell"
)

// Script is the text between two tags, or the content of an executeScript task.
type Script struct {
	// Shell is empty for the command line of an executeProgram task.
	Shell Shell
	Text  string
	// LineAt locates a line of Text, counted from 1.
	LineAt func(line int) diag.Position
}

// Document is Windows user data taken apart.
type Document struct {
	// Text is all of it, as UTF-8 with Unix line ends.
	Text    []byte
	Scripts []Script
	// Tasks names the known tasks, in order. The form with tags has none.
	Tasks []string
	// Passwords are where a task gives one in the clear.
	Passwords []diag.Position
}

var forCloudInit = lazyregexp.New(`(?i)\A\s*(?:#!|#cloud-|#include\s*\n|#part-handler|## *template:)`)

// Is reports whether data is, or is meant to be, user data for Windows. It may be inside base64 or gzip.
func Is(data []byte) bool {
	text := textOf(data)
	return !forCloudInit().Match(text) && (isTagged(text) || isTaskList(text) || len(taggedParts(text)) > 0)
}

// Read takes apart what [Is] accepts, and reports the faults of its envelope.
func Read(data []byte, locate yamlx.Locator) (Document, diag.Findings) {
	if len(data) > mime.MaxInput {
		return Document{}, diag.Findings{rule.InputLimit.At(locate(1, 0), "keep large content out of user data", "the user data is larger than %d MiB", mime.MaxInput>>20)}
	}
	r := reader{Document: Document{Text: textOf(data)}}
	switch parts := taggedParts(r.Text); {
	case len(parts) > 0:
		for _, part := range parts {
			r.readTags(string(part.Body), userdata.Within(part, locate))
		}
	case isTaskList(r.Text):
		r.readTasks(locate)
	default:
		r.readTags(string(r.Text), locate)
	}
	return r.Document, r.findings
}

// maxFindings bounds what is said of one envelope.
const maxFindings = 100

type reader struct {
	Document
	findings diag.Findings
}

func (r *reader) report(broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	if len(r.findings) < maxFindings {
		r.findings = append(r.findings, broken.At(at, hint, format, args...))
	}
}

func textOf(data []byte) []byte {
	return textfile.Clean(userdata.Unwrap(textfile.Decode(data)).Text)
}

// taggedParts are those of an archive that holds nothing else. EC2Launch knows no
// MIME, but the tags stand in such an archive as they would without it.
func taggedParts(text []byte) []mime.Part {
	if !bytes.Contains(text, []byte("multipart/")) || !bytes.Contains(text, []byte("</")) {
		return nil
	}
	document, _ := mime.Read(text) // Past its limits it has no parts.
	if slices.ContainsFunc(document.Parts, func(p mime.Part) bool { return p.DeclaredType == "" || p.Encoded || !isTagged(p.Body) }) {
		return nil
	}
	return document.Parts
}
