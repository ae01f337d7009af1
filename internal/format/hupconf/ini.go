package hupconf

import (
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// This is the dialect of Python's configparser, in which a value is taken as it stands.
// Go's INI libraries give no lines, and read a shell's quotes and backticks as their own.

const (
	defaultsName = "DEFAULT"
	// maxNesting is Python's limit on references within references.
	maxNesting = 10
)

type setting struct {
	lines []string
	at    diag.Position
}

type section struct {
	name     string
	at       diag.Position
	settings map[string]*setting
	// crowded is whether text follows the header on its line.
	crowded bool
}

// document is the sections of one or more files. Those of one name merge.
type document struct {
	sections []*section
	byName   map[string]*section
	problems Problems
	// open is whether what is not known yet could supply a section, a key or a path.
	open bool
}

func parse(files ...File) *document {
	d := &document{byName: map[string]*section{}}
	for _, file := range files {
		if len(file.Data) > MaxSize {
			d.problems.fail(diag.Position{File: file.Name}, "keep only cfn-hup's settings in it", "the file is larger than %d MiB", MaxSize>>20)
			continue
		}
		d.read(file)
	}
	return d
}

// read stops at the first line that it cannot read.
func (d *document) read(file File) {
	var current *section
	var last *setting
	var lastIndent int
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(textfile.Decode(file.Data)))
	for i, raw := range strings.Split(text, "\n") {
		at := diag.Position{File: file.Name, Line: i + 1}
		line := strings.TrimSpace(raw)
		indent := strings.Index(raw, line)
		delimiter, closing := strings.IndexAny(line, "=:"), strings.IndexByte(line, ']')
		switch {
		case strings.ContainsRune(line, 0):
			d.problems.fail(at, "save it as UTF-8", "the file is not text")
			return
		case strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";"):
		case line == "" || last != nil && indent > lastIndent:
			if last != nil {
				last.lines = append(last.lines, line)
			}
		case line[0] == '[' && closing > 1:
			current, last = d.section(line[1:closing], at), nil
			current.crowded = current.crowded || strings.Contains(line[closing:], "=")
		case current != nil && delimiter > 0 && !ref.In(line[:delimiter]):
			last, lastIndent = &setting{[]string{strings.TrimSpace(line[delimiter+1:])}, at}, indent
			current.settings[strings.ToLower(strings.TrimSpace(line[:delimiter]))] = last
		case ref.In(line):
			d.open, last = true, nil
		case current == nil:
			d.problems.fail(at, "start the file with [main], or with a hook's name in brackets", "this line comes before any section")
			return
		default:
			d.problems.fail(at, "write KEY=VALUE, and indent a line that continues a value", "this line is neither a section nor a setting")
			return
		}
	}
}

func (d *document) section(name string, at diag.Position) *section {
	if known, ok := d.byName[name]; ok {
		return known
	}
	s := &section{name: name, at: at, settings: map[string]*setting{}}
	if d.byName[name] = s; name != defaultsName {
		d.sections = append(d.sections, s)
	}
	return s
}

func (d *document) find(s *section, key string) *setting {
	if defaults := d.byName[defaultsName]; s.settings[key] == nil && defaults != nil {
		return defaults.settings[key]
	}
	return s.settings[key]
}

// get gives a key's value and line, or "" and the section's line.
func (d *document) get(s *section, key string) (string, diag.Position) {
	found := d.find(s, key)
	if found == nil {
		return "", s.at
	}
	var value strings.Builder
	if budget := MaxSize; !d.expand(&value, s, found, maxNesting, &budget) {
		d.problems.fail(found.at, "write %% for a percent sign", "%s has a %% that is neither doubled nor a reference, %%(KEY)s, that can be filled in", key)
		return found.text(), found.at
	}
	return value.String(), found.at
}

func (s *setting) text() string { return strings.TrimSpace(strings.Join(s.lines, "\n")) }

// expand replaces %% and %(key)s. The budget bounds references that multiply.
func (d *document) expand(into *strings.Builder, s *section, value *setting, depth int, budget *int) bool {
	rest := value.text()
	if *budget -= len(rest) + len(value.lines); *budget < 0 || depth < 0 {
		return false
	}
	for {
		plain, after, found := strings.Cut(rest, "%")
		if into.WriteString(plain); !found {
			return true
		}
		if rest, found = strings.CutPrefix(after, "%"); found {
			into.WriteByte('%')
			continue
		}
		reference, after, closed := strings.Cut(after, ")s")
		key, opened := strings.CutPrefix(reference, "(")
		other := d.find(s, strings.ToLower(key))
		if !opened || !closed || other == nil || !d.expand(into, s, other, depth-1, budget) {
			return false
		}
		rest = after
	}
}

// lackHint is for a section that lacks a key.
func (s *section) lackHint(otherwise string) string {
	if s.crowded {
		return "text after the ] is ignored: put each setting on a line of its own"
	}
	return otherwise
}
