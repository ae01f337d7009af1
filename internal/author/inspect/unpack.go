package inspect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// SpecName is the name of the spec among the unpacked files.
const SpecName = "liftoff.yaml"

// File is an unpacked file. Its name is a path with slashes, which every system takes.
type File struct {
	Name string
	Data []byte
}

// Unpack gives files, and last a spec, that build to what the user data itself
// builds to. It refuses user data of which something would be left behind.
// The spec gets the launch, of which user data has no record.
func Unpack(userData []byte, launch nodeconfig.Launch) ([]File, error) {
	return UnpackWith(userData, nil, launch)
}

// UnpackWith is [Unpack] for user data that may be a stub.
func UnpackWith(userData []byte, objects assets.Source, launch nodeconfig.Launch) ([]File, error) {
	u, parts, err := Open(userData, objects, launch)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		if err := u.AddPart(part); err != nil {
			return nil, fmt.Errorf("line %d: %w", part.Line, err)
		}
	}
	if len(u.parts) == 0 && u.plan == nil {
		return nil, errEmpty
	}
	spec, err := yamlx.Write(u.Spec())
	return append(u.files, File{SpecName, spec}), err
}

var errEmpty = errors.New("the user data is empty")

// Open gives an empty Unpacker, and the parts that are to go into it, with the scripts in the order in which they run.
func Open(userData []byte, objects assets.Source, launch nodeconfig.Launch) (*Unpacker, []mime.Part, error) {
	_, document, err := read(userData)
	if err == nil {
		document.Parts, err = objects.Expand(document.Parts)
	}
	if err != nil {
		return nil, nil, err
	}
	if assets.IsStub(document.Parts) {
		return nil, nil, errors.New("it is a stub: name the folder that has its objects with --assets-dir")
	}
	for _, problem := range document.Problems {
		if hidesContent(problem) {
			return nil, nil, fmt.Errorf("line %d: %s; %s", problem.Line, problem.Message, problem.Hint)
		}
		if problem.Rule == mime.RuleDuplicateName && problem.Severity == diag.Note {
			document.Parts[problem.Part].Body = nil // It comes again under the same name, and runs once.
		}
	}
	parts := scriptsInRunOrder(document.Parts)
	if len(parts) == 0 {
		return nil, nil, errEmpty
	}
	return &Unpacker{names: names{strings.ToLower(SpecName): true}, launch: launch, bottlerocket: isBottlerocket(document)}, parts, nil
}

// hidesContent tells the faults that cannot be mended in the unpacked files.
func hidesContent(p mime.Problem) bool {
	inTransit := slices.Contains([]string{mime.RuleCorruptBase64, mime.RuleCorruptGzip, mime.RuleBodyInHeaders}, p.Rule)
	return p.Severity == diag.Error && !p.Repaired && (inTransit || p.Part < 0)
}

// scriptsInRunOrder sorts the scripts by name, and leaves the other parts in their places.
func scriptsInRunOrder(parts []mime.Part) []mime.Part {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part mime.Part) bool { return len(bytes.TrimSpace(part.Body)) == 0 })
	scripts := slices.DeleteFunc(slices.Clone(parts), func(part mime.Part) bool { return !yieldsScript(part) })
	slices.SortStableFunc(scripts, func(a, b mime.Part) int { return strings.Compare(a.Name, b.Name) })
	for i, part := range parts {
		if yieldsScript(part) {
			parts[i], scripts = scripts[0], scripts[1:]
		}
	}
	return parts
}

func yieldsScript(part mime.Part) bool { return mime.Part{Type: part.RenderedType()}.IsScript() }

// Unpacker gathers files, and the spec that lists them.
type Unpacker struct {
	names names
	files []File
	parts []*yamlx.Node
	plan  *plan.Plan

	launch       nodeconfig.Launch
	bottlerocket bool
	// hasCommands and strict are what the configs say of bootcmd and runcmd.
	hasCommands, strict bool
}

// Files are those added so far. The spec is not among them.
func (u *Unpacker) Files() []File { return u.files }

// AddFile adds a file that is no part, and gives the name that it got. The folder may be empty.
func (u *Unpacker) AddFile(folder, wanted string, data []byte) string {
	name := path.Join(folder, u.names.claim(wanted))
	u.files = append(u.files, File{name, data})
	return name
}

func (u *Unpacker) addFile(wanted string, data []byte) *yamlx.Node {
	return text(u.AddFile("", wanted, data))
}

// AddPart adds a part's file, or takes in its plan.
func (u *Unpacker) AddPart(part mime.Part) error {
	if userdata.IsPlan(part) {
		p, err := plan.FromBoothook(part.Body)
		if err == nil && u.plan != nil && !reflect.DeepEqual(p, *u.plan) {
			err = errors.New("the user data has a second plan, and a spec has room for one")
		}
		u.plan = &p
		return err
	}
	if u.bottlerocket {
		u.parts = append(u.parts, u.addFile("settings.toml", part.Body))
		return nil
	}
	name := FileName(part)
	if u.plan != nil && part.DeclaredName == "" {
		// Where a target drops file names, the plan still has them.
		if source := u.plan.Sources[plan.SourceKey(part.Body)]; source != "" && !strings.ContainsAny(source, " [") {
			name = path.Base(source)
		}
	}
	if part.Type == mime.TypeCloudConfig && part.LaunchIndex == "" {
		var origin string
		if part.Body, origin = u.unwrap(part); part.Body == nil {
			return nil
		}
		name = cmp.Or(origin, name)
	}
	document, err := mime.Read(part.Body)
	if err == nil && isOnly(part, document) && !slices.ContainsFunc(document.Problems, func(p mime.Problem) bool { return p.Severity == diag.Error }) {
		u.parts = append(u.parts, u.addFile(name, part.Body))
		return nil
	}
	if document, err := mime.ReadAs(part.Body, part.Type); err == nil && isOnly(part, document) {
		u.parts = append(u.parts, mapping(pair("file", u.addFile(name, part.Body)), pair("type", text(specType(part)))))
		return nil
	}
	// Only an archive can carry these headers, or keep these bytes from being taken for text.
	part.Name = mime.CleanName(part.DeclaredName)
	archive, err := mime.Write([]mime.Part{part})
	u.parts = append(u.parts, u.addFile(name+".mime", archive))
	return err
}

// isOnly reports whether document is the part and nothing else.
func isOnly(part mime.Part, document mime.Document) bool {
	if len(document.Parts) != 1 {
		return false
	}
	got := document.Parts[0]
	// A reader that we do not know may go by the name.
	needsName := kindOf(part) == "custom" && part.DeclaredName != "" && part.Type != "text/plain"
	return !needsName && got.Type == part.Type && bytes.Equal(got.Body, part.Body) && got.MergeType == part.MergeType && got.LaunchIndex == part.LaunchIndex
}

func specType(part mime.Part) string {
	if part.IsScript() || slices.Contains([]string{mime.TypeBoothook, mime.TypeCloudConfig, mime.TypeNodeConfig}, part.Type) {
		return kinds[part.Type]
	}
	return part.Type
}

// unwrap gives a config without the entries that liftoff added, or nil if it has
// no others. origin is the file that its first command came from, if that is known.
func (u *Unpacker) unwrap(part mime.Part) (body []byte, origin string) {
	config, findings := ccdoc.Parse(ccdoc.Source{Text: part.Body, MergeType: part.MergeType})
	own := config.Unwrap()
	u.strict = u.strict || config.IsStrict()
	u.hasCommands = u.hasCommands || slices.Contains(own.Keys(), "bootcmd") || slices.Contains(own.Keys(), "runcmd")

	wrapped, errWrapped := config.Bytes()
	body, err := own.Bytes()
	root, _ := yamlx.Parse(part.Body, yamlx.InFile(""))
	switch {
	// Writing it anew would lose its comments, its merge rule or a fault that the author should see.
	case err != nil, errWrapped != nil, bytes.Equal(body, wrapped), findings.HasErrors(), root.Get("merge_how") != nil, root.Get("merge_type") != nil:
		return part.Body, ""
	case len(own.Keys()) == 0:
		return nil, ""
	}
	for _, key := range []string{"runcmd", "bootcmd"} {
		if first, found := config.Command(key, 1); found && first.Origin == mime.CleanName(first.Origin) {
			return body, first.Origin
		}
	}
	return body, ""
}

// Spec lists the parts. It adds the files of a plan, so it is called once.
func (u *Unpacker) Spec() *yamlx.Node {
	spec := mapping(pair("version", nodeOf(reflect.ValueOf(1))))
	if u.launch.IsNode() {
		spec.Pairs = append(spec.Pairs, pair("target", text(u.launch.Target)))
	}
	node := mapping()
	if u.bottlerocket {
		node.Pairs = append(node.Pairs, pair("family", text(eks.Bottlerocket)))
	}
	if u.launch.CustomImage {
		node.Pairs = append(node.Pairs, pair("custom_image", nodeOf(reflect.ValueOf(true))))
	}
	if len(node.Pairs) > 0 {
		spec.Pairs = append(spec.Pairs, pair("eks", node))
	}
	if len(u.parts) > 0 {
		spec.Pairs = append(spec.Pairs, pair("parts", &yamlx.Node{Kind: yamlx.Sequence, Items: u.parts}))
	}
	if byDefault := u.plan != nil && u.plan.Signal.HasTarget(); u.hasCommands && u.strict != byDefault {
		spec.Pairs = append(spec.Pairs, pair("strict", nodeOf(reflect.ValueOf(u.strict))))
	}
	if u.plan != nil {
		spec.Pairs = append(spec.Pairs, planPairs(*u.plan, func(step plan.Step) yamlx.Pair {
			return pair("file", u.addFile(withExtension(step.Name, scriptExtension([]byte(step.Script))), []byte(step.Script)))
		})...)
		spec.Pairs = append(spec.Pairs, filePairs(u.plan.Files, func(file plan.File) *yamlx.Node { return u.addFile(path.Base(file.Path), file.Content) })...)
	}
	return spec
}
