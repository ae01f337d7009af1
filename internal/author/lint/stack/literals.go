package stack

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Text is a script, a file or a name that reaches the instance as it is written.
type Text struct {
	Data   []byte
	Locate yamlx.Locator
	// HasEnv says that what reads it may be given the spec's env, as a step is.
	HasEnv bool
}

// ScalarText is the text of one YAML value.
func ScalarText(node *yamlx.Node) Text {
	return Text{Data: []byte(node.Text), Locate: func(line, _ int) diag.Position { return node.LineAt(line) }}
}

var (
	literalUse = lazyregexp.New(`\$\{([A-Za-z0-9]+(?:::[A-Za-z]+|(?:\.\w+)*))\}`)
	// setting matches what gives a variable a value. Its second group is set where that is a ${…} in turn.
	setting = lazyregexp.New(`\b(\w+)[+:]?=(?:\\?["']?\$\{(\w+)\})?|\b(?:for|select|read|mapfile|getopts|local|declare|let|const|var|printf -v) ([^;|&<=$\n]*)`)
	// loading matches what brings in variables from elsewhere.
	loading = lazyregexp.New(`(?m)(?:^|[;&|{(]|\bthen)\s*(?:source|\.|eval) |EnvironmentFile=`)
)

// environmentNames are those that a shell or a login has, and that could be a logical id too.
var environmentNames = []string{"HOME", "HOSTNAME", "IFS", "LANG", "LOGNAME", "MAINPID", "PATH", "PWD", "RANDOM", "SECONDS", "SHELL", "TERM", "TMPDIR", "UID", "USER"}

// variablesSet gives the names that a text sets. NAME=${NAME} sets nothing.
func variablesSet(text []byte) map[string]bool {
	set := map[string]bool{}
	for _, match := range setting().FindAllSubmatch(text, -1) {
		if !bytes.Equal(match[1], match[2]) {
			set[string(match[1])] = true
		}
		for word := range strings.FieldsSeq(string(match[3])) {
			set[word] = true
		}
	}
	return set
}

// scope is what is known of the variables that one text can read.
type scope struct {
	set map[string]bool
	// loads says that it takes variables from a file, which is likely to have them in capitals.
	loads bool
}

func (s scope) has(name string) bool {
	return s.set[name] || slices.Contains(environmentNames, name) || s.loads && name == strings.ToUpper(name)
}

func scopeOf(text Text, p plan.Plan, setAnywhere func() map[string]bool) scope {
	s := scope{variablesSet(text.Data), loading().Match(text.Data)}
	if s.loads {
		maps.Copy(s.set, setAnywhere())
	}
	rendered := slices.ContainsFunc(p.Files, func(f plan.File) bool { return f.Render && bytes.Equal(f.Content, text.Data) })
	if text.HasEnv || rendered || bytes.Contains(text.Data, []byte("/etc/liftoff/env")) {
		names := slices.AppendSeq(slices.Collect(maps.Keys(p.Env)), maps.Keys(p.Secrets))
		for _, step := range p.Steps {
			names = slices.AppendSeq(names, maps.Keys(step.Env))
		}
		for _, name := range names {
			s.set[name] = true
		}
	}
	return s
}

// checkLiterals reports, once for each text, each ${Name} that is the template's and no variable on the instance.
func (c *checker) checkLiterals(texts []Text, p plan.Plan, settled func(name string) bool) {
	setAnywhere := sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for _, text := range texts {
			maps.Copy(set, variablesSet(text.Data))
		}
		return set
	})
	// An inline script is both a value of its spec and a script.
	type use struct {
		file, name string
		line       int
	}
	reported := map[use]bool{}
	for _, text := range texts {
		variables := sync.OnceValue(func() scope { return scopeOf(text, p, setAnywhere) })
		seen := map[string]bool{}
		for _, match := range literalUse().FindAllSubmatchIndex(text.Data, -1) {
			name, start := string(text.Data[match[2]:match[3]]), match[0]
			if seen[name] || len(reported) >= maxUndefined || !c.template.Defines(name) {
				continue
			}
			if seen[name] = true; variables().has(name) || settled(name) {
				continue
			}
			at := text.Locate(textfile.LineAt(text.Data, start), 1+utf8.RuneCount(text.Data[bytes.LastIndexByte(text.Data[:start], '\n')+1:start]))
			if key := (use{at.File, name, at.Line}); !reported[key] {
				reported[key] = true
				c.report(rule.UnsubstitutedReference, at, literalHint(name), "${%s} is not under Fn::Sub, so the instance gets it as written", name)
			}
		}
	}
}

func literalHint(name string) string {
	variable := strings.NewReplacer("AWS::", "", ".", "").Replace(name)
	if strings.Contains(name, "::") {
		name = `"` + name + `"`
	}
	return "add " + variable + ": {ref: " + name + "} to the spec's env, which steps get, scripts source from /etc/liftoff/env and files take with render: true; " +
		"in a value of the spec, use {sub: …}"
}

var numberedName = lazyregexp.New(`^\d{2,}-`)

// checkLiteralsIn looks where Value.Unsubstituted cannot: in what is encoded, and behind the ${! of a build.
// Where a person has written ${!Name}, it is meant.
func (c *checker) checkLiteralsIn(b *boot, value *variant, p plan.Plan) {
	built := slices.ContainsFunc(value.parts, func(part mime.Part) bool { return numberedName().MatchString(part.Name) || userdata.IsPlan(part) })
	found, _ := value.Unsubstituted()
	written := sync.OnceValue(b.Owner.Node.JSON)
	c.checkLiterals(textsOf(value, p), p, func(name string) bool {
		return name == found.Name || !built && bytes.Contains(written(), []byte("${!"+name+"}"))
	})
}

func textsOf(value *variant, p plan.Plan) (texts []Text) {
	budget := int64(mime.MaxInput)
	for _, part := range value.parts {
		within := userdata.Within(part, value.Locate)
		switch {
		case part.Dropped:
		case userdata.IsPlan(part):
			texts = append(texts, planTexts(p, within(plan.Line(part.Body), 0))...)
		case part.Type == mime.TypeCloudConfig:
			texts = append(texts, configTexts(part.Body, within, &budget)...)
		default:
			texts = append(texts, Text{Data: part.Body, Locate: within})
		}
	}
	return texts
}

func planTexts(p plan.Plan, at diag.Position) (texts []Text) {
	add := func(text string, hasEnv bool) {
		texts = append(texts, Text{[]byte(text), func(int, int) diag.Position { return at }, hasEnv})
	}
	plan.WalkValues(&p, func(_ string, value *plan.Value) { add(value.Text, false) })
	for _, step := range p.Steps {
		add(step.Run+step.Script, true)
	}
	for _, check := range p.Checks {
		add(check.Unit, false)
		add(check.Command, true)
	}
	for _, file := range p.Files {
		add(file.Path, false)
		add(string(file.Content), bytes.HasPrefix(file.Content, []byte("#!")))
	}
	return texts
}

func configTexts(body []byte, within yamlx.Locator, budget *int64) []Text {
	root, _ := yamlx.Parse(body, within)
	texts := []Text{{Data: body, Locate: within}}
	for _, entry := range root.Get("write_files").List() {
		content, encoding := entry.Get("content"), entry.Get("encoding")
		if content == nil {
			continue
		}
		// What does not decode holds nothing to find.
		data, _ := content.Bytes()
		if encoding != nil {
			data, _ = partenc.DecodeFile(data, encoding.Text, budget)
		}
		if isScript := bytes.HasPrefix(data, []byte("#!")); string(data) != content.Text {
			texts = append(texts, Text{data, func(int, int) diag.Position { return content.At }, isScript})
		} else {
			texts[0].HasEnv = texts[0].HasEnv || isScript
		}
	}
	return texts
}
