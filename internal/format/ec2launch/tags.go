package ec2launch

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var (
	shellOfTag = map[string]Shell{"powershell": PowerShell, "script": Cmd}
	switchTags = []string{"persist", "detach", "runAsLocalSystem"}
	knownTags  = append([]string{"powershell", "script", "powershellArguments"}, switchTags...)

	tag     = lazyregexp.New(`<(/?)([A-Za-z]{1,30})>`)
	lastTag = lazyregexp.New(`(?i)\n</powershell>\s*(?:<\w+>[^<\n]*</\w+>\s*)*\z`)
	// insertedLine is a placeholder that may bring any tag.
	insertedLine = lazyregexp.New(`(?m)^\s*` + ref.Prefix + `\w+\s*$`)
)

// isTagged is true of text that starts with a tag or a near miss of one, or ends as PowerShell's does.
func isTagged(text []byte) bool {
	if first := textfile.FirstContent(string(text)); strings.HasPrefix(first, "<") {
		name, _, closed := strings.Cut(first[1:], ">")
		return closed && wording.Closest(name, knownTags) != ""
	}
	const tail = 512
	end := text[max(0, len(text)-tail):]
	return bytes.Contains(end, []byte("</")) && lastTag().Match(end)
}

// cursor is the text that is still to be read, and the line on which it starts.
type cursor struct {
	rest string
	line int
}

func (c *cursor) take(n int) (taken string) {
	taken, c.rest = c.rest[:n], c.rest[n:]
	c.line += strings.Count(taken, "\n")
	return taken
}

// takeUntilClosed takes a tag's content and its closing tag, or else all that is left.
func (c *cursor) takeUntilClosed(name string) (content string, closed bool) {
	closing := "</" + name + ">"
	for from := 0; ; from++ {
		next := strings.Index(c.rest[from:], "</")
		if next < 0 {
			return c.take(len(c.rest)), false
		}
		if from += next; strings.EqualFold(c.rest[from:min(from+len(closing), len(c.rest))], closing) {
			return c.take(from + len(closing))[:from], true
		}
	}
}

func (r *reader) readTags(text string, locate yamlx.Locator) {
	c, seen := cursor{text, 1}, map[string]bool{}
	complete := !ref.In(text) || !insertedLine().MatchString(text)
	var outside *diag.Position
	for sound := true; ; {
		match := tag().FindStringSubmatchIndex(c.rest)
		end := len(c.rest)
		if match != nil {
			end = match[0]
		}
		if outside == nil {
			if offset, found := firstCommand(c.rest[:end]); found {
				outside = new(locate(c.line+offset, 0))
			}
		}
		if match == nil {
			// After a fault in the tags, what is inside them is anyone's guess.
			if outside != nil && sound && complete {
				r.report(rule.WindowsTag.AsWarning(), *outside, "move it between the tags of a script", "this stands outside every tag, so EC2Launch does not run it")
			}
			return
		}
		closes, written := match[3] > match[2], c.rest[match[4]:match[5]]
		before := c.take(match[1])
		at, name := locate(c.line, 0), wording.Closest(written, knownTags)
		switch {
		case isComment(before[strings.LastIndexByte(before, '\n')+1:]):
			comment, _, _ := strings.Cut(c.rest, "\n")
			c.take(len(comment))
		case name == "":
		case !strings.EqualFold(name, written):
			sound = false
			r.report(r.tagRule(name), at, "write <"+name+"> and </"+name+">", "EC2Launch does not know the tag <%s>", written)
			c.takeUntilClosed(written)
		case closes:
			if sound = false; complete {
				r.report(r.tagRule(name), at, "put <"+name+"> before the text that it ends", "</%s> closes a tag that was never opened", name)
			}
		default:
			if seen[name] {
				r.report(rule.WindowsTag.AsWarning(), at, "join the two into one", "this is a second <%s>, and EC2Launch may use only one", name)
			}
			seen[name] = true
			r.readElement(&c, name, complete, locate)
		}
	}
}

// tagRule is an error where the fault leaves nothing to run.
func (r *reader) tagRule(name string) rule.Rule {
	if shellOfTag[name] != "" && len(r.Scripts) == 0 {
		return rule.WindowsTag
	}
	return rule.WindowsTag.AsWarning()
}

func (r *reader) readElement(c *cursor, name string, complete bool, locate yamlx.Locator) {
	first := c.line
	content, closed := c.takeUntilClosed(name)
	value := strings.ToLower(strings.TrimSpace(content))
	switch {
	case !closed && complete:
		r.report(r.tagRule(name), locate(first, 0), "end it with </"+name+">", "<%s> is never closed, so EC2Launch does not use it", name)
	case closed && slices.Contains(switchTags, name) && value != "true" && value != "false" && !ref.In(value):
		r.report(rule.WindowsTag.AsWarning(), locate(first, 0), "write <"+name+">true</"+name+">", "<%s> takes true or false", name)
	}
	if shell := shellOfTag[name]; shell != "" {
		r.Scripts = append(r.Scripts, Script{shell, content, func(line int) diag.Position { return locate(first+line-1, 0) }})
	}
}

// firstCommand counts the lines before the first that is neither blank nor a comment.
func firstCommand(text string) (lines int, found bool) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" && !isComment(line) {
			return lines, true
		}
		lines++
	}
	return 0, false
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "<!--")
}
