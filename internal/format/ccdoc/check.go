package ccdoc

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Check holds a config against the keys that cloud-init's modules read: all those
// at the top, and the nested ones of the commonly used modules. A near miss of a
// known key is an Error. Any other unknown key, which an image may have added, and
// a value of the wrong type are Warnings, unless that keeps commands from running.
// A top-level key that is indented under another is an Error if its work is sure to
// be lost, and otherwise a Warning. A deprecated key is a Note.
//
// alsoKnown has further keys to accept, as paths such as "write_files.owner" or
// "disk_setup.*.layout". No finding shows a value.
func Check(config Config, alsoKnown ...string) diag.Findings {
	c := checker{config: config, alsoKnown: alsoKnown}
	c.checkKeys("", config.Tree())
	c.findSwallowed()
	return c.findings
}

type checker struct {
	config    Config
	alsoKnown []string
	findings  diag.Findings
}

func (c *checker) report(severity diag.Severity, broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	c.findings = append(c.findings, broken.As(severity).At(at, hint, format, args...))
}

// checkInside finds the mappings in the value at path whose keys are cloud-init's.
func (c *checker) checkInside(path string, value *yamlx.Node) {
	switch {
	case knownKeys()[path+".*"] != nil:
		for _, pair := range value.Pairs {
			// Any name may stand before a mapping here.
			if pair.Value.Kind == yamlx.Mapping || !c.misplaced(path, pair) {
				c.checkKeys(path+".*", pair.Value)
			}
		}
	// As a mapping, users has the users' names for keys.
	case knownKeys()[path] == nil, path == "users" && value.Kind == yamlx.Mapping:
		c.findMisplaced(path, value)
	case value.Kind == yamlx.Sequence:
		for _, item := range value.Items {
			c.checkKeys(path, item)
		}
	default:
		c.checkKeys(path, value)
	}
}

func (c *checker) checkKeys(under string, mapping *yamlx.Node) {
	for _, pair := range mapping.Pairs {
		name := asRead(under, pair.Key.Text)
		path := yamlx.Join(under, name)
		allowed, known := knownKeys()[under][name]
		if !known {
			if !slices.Contains(c.alsoKnown, path) {
				c.unknown(under, pair)
			}
			continue
		}
		if i := slices.IndexFunc(deprecations[:], func(d deprecation) bool { return d.path == path }); i >= 0 {
			c.report(diag.Note, rule.DeprecatedKey, pair.Key.At, deprecations[i].instead, "%s is deprecated since cloud-init %s", path, deprecations[i].since)
		} else if name != pair.Key.Text && under != yumRepo {
			c.report(diag.Note, rule.DeprecatedKey, pair.Key.At, "use "+name, "%s is deprecated", yamlx.Join(under, pair.Key.Text))
		}
		if form := formOf(pair.Value); allowed&form == 0 && allowed != anyForm && pair.Value.Type() != yamlx.Null {
			severity := diag.Warning
			if slices.Contains(commandLists[:], path) {
				severity = diag.Error // None of the commands runs.
			}
			c.report(severity, rule.WrongType, pair.Value.At, "check its quotes and indentation", "%s must be %s, not %s", path, allowed, form)
		}
		c.checkInside(path, pair.Value)
	}
}

// asRead is a key after the tidying that some modules do.
func asRead(under, key string) string {
	switch under {
	case yumRepo:
		return strings.ReplaceAll(strings.ToLower(key), "-", "_")
	case "user", "users":
		return strings.ReplaceAll(key, "-", "_")
	}
	return key
}

func (c *checker) unknown(under string, pair yamlx.Pair) {
	key, where := pair.Key, ""
	if under != "" {
		where = " in " + strings.TrimSuffix(under, ".*")
	}
	if meant := nearMiss(key.Text, slices.Sorted(maps.Keys(knownKeys()[under]))); meant != "" {
		c.report(diag.Error, rule.MisspeltKey, key.At, `did you mean "`+meant+`"?`, "cloud-init ignores the key %q%s", key.Text, where)
	} else if !c.misplaced(under, pair) && under != yumRepo {
		c.report(diag.Warning, rule.UnknownKey, key.At, "remove it, unless the image or another tool reads it", "cloud-init does not know the key %.40q%s", key.Text, where)
	}
}

// nearMiss is stricter than a hint needs to be, since it can fail a boot: app is
// not apt, and home is not name. Letter case and separators are free.
func nearMiss(typed string, known []string) string {
	// These mark a key as its author's own, such as one that only holds an anchor.
	if strings.HasPrefix(typed, "_") || strings.HasPrefix(typed, ".") || strings.HasPrefix(typed, "x-") {
		return ""
	}
	typed = bareLetters(typed)
	best, fewest := "", 3
	for _, name := range known {
		word := bareLetters(name)
		if len(typed) > len(word)+2 {
			continue
		}
		slips := levenshtein.ComputeDistance(typed, word)
		if slips == 2 && swapsNeighbours(typed, word) {
			slips = 1
		}
		// Of two spellings of one key, that with underscores sorts last, and is the current one.
		if slips <= slipsAllowed(typed, word) && slips <= fewest {
			best, fewest = name, slips
		}
	}
	return best
}

func slipsAllowed(typed, word string) int {
	switch {
	case min(len(typed), len(word)) >= 8:
		return 2
	case max(len(typed), len(word)) >= 5, swapsNeighbours(typed, word):
		return 1
	}
	return 0
}

func swapsNeighbours(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

func bareLetters(key string) string { return separators.Replace(strings.ToLower(key)) }

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// formOf is zero for a type that no key takes, such as a date.
func formOf(value *yamlx.Node) forms {
	switch value.Type() {
	case yamlx.Str, yamlx.Binary:
		return textForm
	case yamlx.Bool:
		return boolForm
	case yamlx.Int:
		return intForm
	case yamlx.Seq:
		return listForm
	case yamlx.Map:
		return mapForm
	}
	return 0
}

func (f forms) String() string {
	var names []string
	for i, name := range [...]string{"text", "a boolean", "a whole number", "a list", "a mapping"} {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "a date or a fraction"
	}
	return strings.Join(names, " or ")
}
