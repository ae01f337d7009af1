package selfsignal

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/mime"
)

const (
	awsFolder = "/opt/aws"
	awsBin    = awsFolder + "/bin"
	// pipBin is where pip puts AWS's own helpers.
	pipBin = "/usr/local/bin"
)

// Helpers are the programs of aws-cfn-bootstrap that liftoff stands in for.
var Helpers = []string{cfnSignal, "cfn-init", "cfn-get-metadata", "cfn-hup"}

// usualPlaces has a folder before what is in it.
func usualPlaces() []string {
	places := []string{awsFolder, awsBin}
	for _, helper := range Helpers {
		places = append(places, awsBin+"/"+helper, "/usr/bin/"+helper)
	}
	return places
}

// placers make files and folders, or say where.
var placers = []string{"ln", "cp", "mkdir", "cd"}

// Makes lists which of the helpers' usual places, and of the folders /opt/aws and
// /opt/aws/bin, the parts make with a command that goes wrong if the name is taken.
func Makes(parts []mime.Part) []string {
	var names []string
	for _, helper := range Helpers {
		names = append(names, makes(parts, helper)...)
	}
	return slices.DeleteFunc(usualPlaces(), func(name string) bool { return !slices.Contains(names, name) })
}

func makes(parts []mime.Part, helper string) (names []string) {
	folder, part := "/", 0
	for _, command := range searchParts(parts, search{goal: placings, helper: helper}) {
		if command.Part != part {
			folder, part = "/", command.Part
		}
		call := readPlacer(command.Words[1:], folder)
		switch program := path.Base(command.Words[0]); {
		case len(call.operands) == 0:
		case program == "cd":
			folder = call.resolve(call.operands[0])
		case program == "mkdir" && !call.has("p", "--parents"):
			for _, operand := range call.operands {
				names = append(names, call.resolve(operand))
			}
		case program == "ln" && call.linksFolder():
			names = append(names, call.resolve(call.target))
		case program == "ln" && !call.has("f", "--force"), program == "cp":
			// cp would write through a link.
			names = append(names, call.placeOf(helper))
		}
	}
	return names
}

// LinksToUninstalled reports whether the parts link to what pip would have put in
// /usr/local/bin, and show no sign of putting anything there.
func LinksToUninstalled(parts []mime.Part) bool {
	links, mentions := 0, 0
	for _, command := range searchParts(parts, search{goal: placings, helper: cfnSignal}) {
		for _, source := range readPlacer(command.Words[1:], "/").sources {
			if path.Base(command.Words[0]) == "ln" && strings.HasPrefix(source, pipBin) {
				links++
			}
		}
	}
	for _, part := range parts {
		if strings.Contains(string(part.Body), "cfn-bootstrap") {
			return false
		}
		mentions += strings.Count(string(part.Body), pipBin)
	}
	return links > 0 && links >= mentions
}

// placer is the arguments of one of the placers, and the folder in which it runs.
type placer struct {
	folder            string
	options, operands []string
	// sources and target are the operands as ln and cp take them.
	sources []string
	target  string
}

func readPlacer(arguments []string, folder string) placer {
	p := placer{folder: folder}
	for i := 0; i < len(arguments); i++ {
		word := arguments[i]
		if target, ok := strings.CutPrefix(word, "--target-directory="); ok {
			p.target = target
		} else if word == anyOptions {
			continue
		} else if !strings.HasPrefix(word, "-") {
			p.operands = append(p.operands, word)
		} else if p.options = append(p.options, word); shell.HasLetter(word, "t") && strings.HasSuffix(word, "t") && i+1 < len(arguments) {
			i++
			p.target = arguments[i]
		}
	}
	switch last := len(p.operands) - 1; {
	case p.target != "":
		p.sources = p.operands
	case last > 0:
		p.sources, p.target = p.operands[:last], p.operands[last]
	default:
		p.sources, p.target = p.operands, "."
	}
	return p
}

func (p placer) has(letter, long string) bool {
	return slices.ContainsFunc(p.options, func(word string) bool { return word == long || shell.HasLetter(word, letter) })
}

func (p placer) resolve(name string) string {
	if !path.IsAbs(name) {
		name = path.Join(p.folder, name)
	}
	if name = path.Clean(name); name == "/bin" || strings.HasPrefix(name, "/bin/") {
		return "/usr" + name
	}
	return name
}

// linksFolder reports ln -s /usr/local/bin /opt/aws/bin, which would land inside a folder that is there.
func (p placer) linksFolder() bool {
	return len(p.sources) == 1 && path.Base(p.sources[0]) == "bin" && p.resolve(p.target) == awsBin
}

// placeOf is where the command puts something with a helper's name, if it does.
func (p placer) placeOf(helper string) string {
	target := p.resolve(p.target)
	if path.Base(target) == helper {
		return target
	}
	if path.Base(target) == ref.Unknown { // $(basename "$helper")
		target = path.Dir(target)
	}
	if slices.ContainsFunc(p.sources, func(source string) bool { return mayBe(helper, p.resolve(source), target) }) {
		return path.Join(target, helper)
	}
	return ""
}

// mayBe takes a bare * for the helper only where one of the folders speaks for that.
func mayBe(helper, pattern, target string) bool {
	matches, _ := path.Match(path.Base(pattern), helper)
	if before, rest, braced := strings.Cut(path.Base(pattern), "{"); braced {
		choices, after, _ := strings.Cut(rest, "}")
		matches = slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool { return before+choice+after == helper })
	}
	return matches && (target == awsBin || strings.Contains(pattern, "cfn") || strings.HasPrefix(pattern, awsBin))
}

// rememberLoop gives a loop's variable the value that concerns the helper, as in
// for helper in cfn-init cfn-signal, or in init signal.
func (s *search) rememberLoop(loop *syntax.WordIter) {
	s.variables[loop.Name.Value] = ref.Unknown
	for _, item := range loop.Items {
		if text := s.text(item); "cfn-"+text == s.helper || mayBe(s.helper, text, "") {
			s.variables[loop.Name.Value] = text
		}
	}
}
