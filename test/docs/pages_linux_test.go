package docs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repo = "../.."

// page is a Markdown file, with its fenced blocks taken out of its prose.
type page struct {
	name   string // from the root of the repository
	prose  string
	blocks []block
}

type block struct {
	line           int
	language, text string
	file           string // the name that the sentence before it says to save it under
}

var (
	fenced  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	saveAs  = regexp.MustCompile("\\sas\\s`([^`]+)`:\n\n$")
	// notInAnchor is what GitHub drops from a heading.
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func readPage(t *testing.T, name string) page {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repo, name))
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	p := page{name: name, prose: fenced.ReplaceAllString(text, "")}
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		before := text[:at[0]]
		b := block{line: strings.Count(before, "\n") + 1, language: text[at[2]:at[3]], text: text[at[4]:at[5]]}
		if match := saveAs.FindStringSubmatch(before[max(0, len(before)-100):]); match != nil {
			b.file = match[1]
		}
		p.blocks = append(p.blocks, b)
	}
	if strings.Contains(p.prose, "```") {
		t.Errorf("%s has a fence that is indented or not closed, so its block goes untested", name)
	}
	return p
}

func manual(t *testing.T) []page {
	t.Helper()
	files, err := fs.Glob(os.DirFS(repo), "docs/*/*.md")
	if err != nil {
		t.Fatal(err)
	}
	pages := []page{readPage(t, "README.md"), readPage(t, "examples/README.md")}
	for _, file := range files {
		pages = append(pages, readPage(t, file))
	}
	return pages
}

func (p page) anchors() (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
			}
			if _, err := os.Stat(filepath.Join(repo, target)); err != nil {
				t.Errorf("%s links to %s: %v", p.name, match[1], err)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, and there is no such heading", p.name, match[1])
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	_, table, _ := strings.Cut(readPage(t, "README.md").prose, "\n| Page |")
	for _, p := range manual(t) {
		if p.name != "README.md" && !strings.Contains(table, "]("+p.name+") |") {
			t.Errorf("the README's table lacks %s", p.name)
		}
	}
}

func TestMakeTargetsExist(t *testing.T) {
	makefile := readPage(t, "Makefile").prose
	shown := regexp.MustCompile("(?m)(?:^|`)make ([a-z]+)")
	for _, p := range manual(t) {
		text := strings.ReplaceAll(p.prose, "\n", " ")
		for _, b := range p.blocks {
			text += "\n" + b.text
		}
		for _, match := range shown.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(makefile, "\n"+match[1]+":") {
				t.Errorf("%s shows make %s, which the Makefile lacks", p.name, match[1])
			}
		}
	}
}
