package lint

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

func checkSizeFor(data []byte, whole userdata.Payload, launch nodeconfig.Launch, locate yamlx.Locator) diag.Findings {
	const hint = "build it with --assets s3://BUCKET/PREFIX, which moves its scripts to S3"
	switch size := len(whole.Text); {
	case launch.Rewriter() == "" || whole.Gzipped:
		return checkSize(data, locate)
	case size > mime.MaxSize:
		return diag.Findings{rule.TooLarge.At(locate(1, 0), hint, "the user data is %d bytes, and EC2 takes %d", size, mime.MaxSize)}
	case size > mime.MaxSize-launch.Reserve():
		return diag.Findings{rule.TooLarge.AsWarning().At(locate(1, 0), hint,
			"the user data is %d bytes of %d, and %s may add %d", size, mime.MaxSize, launch.Rewriter(), launch.Reserve())}
	}
	return nil
}

func checkCompression(whole userdata.Payload, launch nodeconfig.Launch, at diag.Position) diag.Findings {
	switch {
	case whole.Gzipped && launch.Rewriter() != "":
		return diag.Findings{rule.RefusedByTarget.At(at, "leave it uncompressed", "%s does not take gzip", launch.Rewriter())}
	case whole.Gzipped && launch.Target == nodeconfig.Managed:
		return diag.Findings{rule.RefusedByTarget.AsWarning().At(at, "leave it uncompressed", "a managed group may not take gzip")}
	}
	return nil
}

// envelope is user data on its way to cloud-init and nodeadm.
type envelope struct {
	whole  userdata.Payload
	parts  []mime.Part
	launch nodeconfig.Launch
	// onAL2 says that the image is Amazon Linux 2, for which Karpenter keeps each part's headers.
	onAL2  bool
	locate yamlx.Locator
}

const rebuild = "liftoff build with this --target writes a form that works"

var archiveHeader = lazyregexp.New(`(?im)\A(?:\W*|(?:[\w-]+:.*\n|#.*\n|\s*\n)*)\s*content-type:\s*multipart/`)

func (e envelope) check() diag.Findings {
	findings := checkCompression(e.whole, e.launch, e.locate(1, 0))
	switch {
	case len(e.parts) == 0 && len(bytes.TrimSpace(e.whole.Text)) == 0:
		return findings
	case !archiveHeader().Match(textfile.Clean(e.whole.Text)):
		return append(findings, e.checkBare()...)
	case e.launch.Rewriter() == "" && !bytes.Contains(bytes.ToLower(e.whole.Text), []byte(mime.TypeNodeConfig)) && !slices.ContainsFunc(e.parts, isNodeConfig):
		return findings
	}
	reader, broken, text := "nodeadm", rule.StrictMIME, e.whole.Text
	switch e.launch.Rewriter() {
	case "Karpenter":
		if reader = "Karpenter"; !bytes.HasPrefix(text, []byte("MIME-Version:")) && !bytes.HasPrefix(text, []byte("Content-Type:")) {
			return append(findings, rule.RefusedByTarget.At(e.locate(1, 0), rebuild, "Karpenter takes it for an archive only if it starts with exactly MIME-Version: or Content-Type:"))
		}
	case "EKS":
		// EKS reads it first, with a parser that is not public.
		broken.Severity = diag.Warning
	}
	strict, line, err := readStrictly(text)
	if err != nil {
		return append(findings, broken.At(e.locate(line, 0), "quote the boundary, follow each block of headers with a blank line, and end with the closing boundary",
			"%s cannot read this archive: %v", reader, err))
	}
	return slices.Concat(findings, e.findHidden(strict), e.checkRewrite(strict))
}

func (e envelope) checkBare() diag.Findings {
	at := e.locate(1, 0)
	if e.launch.Rewriter() == "EKS" {
		return diag.Findings{rule.RefusedByTarget.At(at, rebuild, "a managed group takes only a MIME archive, unless its launch template names an image")}
	}
	if len(e.parts) == 1 && isNodeConfig(e.parts[0]) && e.parts[0].DeclaredType == "" {
		return nil
	}
	if e.launch.Target == nodeconfig.Karpenter && e.onAL2 {
		if len(e.parts) == 1 && e.parts[0].Type == mime.TypeCloudConfig {
			return diag.Findings{rule.RefusedByTarget.At(at, rebuild, "Karpenter labels whatever is not an archive a shell script, so cloud-init never reads this cloud-config")}
		}
		return nil
	}
	if root, _ := yamlx.Parse(e.whole.Text, e.locate); e.launch.Target == nodeconfig.Karpenter && root != nil && root.Kind == yamlx.Mapping {
		return diag.Findings{rule.RefusedByTarget.At(at, rebuild, "this reads as a YAML mapping, so Karpenter labels it a NodeConfig and nodeadm fails")}
	}
	return e.findHidden(nil)
}

func (e envelope) findHidden(strict []strictPart) diag.Findings {
	content := func(body []byte) string { return string(bytes.TrimSpace(textfile.Clean(userdata.Unwrap(body).Text))) }
	seen := map[string]bool{}
	for _, part := range strict {
		// A part of the wrong type has its own finding.
		if part.mediaType == mime.TypeNodeConfig || !strings.HasPrefix(part.mediaType, "multipart/") && !userdata.Unwrap(part.body).Gzipped {
			seen[content(part.body)] = true
		}
	}
	var findings diag.Findings
	for _, part := range e.parts {
		if isNodeConfig(part) && !seen[content(part.Body)] {
			findings = append(findings, rule.HiddenNodeConfig.At(e.locate(part.Line, 0), "make it a part of the outermost archive, of type "+mime.TypeNodeConfig, "nodeadm never sees this NodeConfig"))
		}
	}
	return findings
}

var strayNodePart = lazyregexp.New(`(?im)^--\S+[ \t\r]*\n(?:[\w-]+:.*\n){0,8}content-type:[ \t]*application/node\.eks\.aws`)

// findSwallowed finds a NodeConfig that a wrong boundary has left at the end of the part before it.
func findSwallowed(body []byte, locate yamlx.Locator) diag.Findings {
	if !bytes.Contains(body, []byte("node.eks.aws")) {
		return nil
	}
	at := strayNodePart().FindIndex(body)
	if at == nil {
		return nil
	}
	broken := rule.HiddenNodeConfig
	if bytes.Contains(body[:at[0]], []byte("<<")) {
		broken.Severity = diag.Warning // It may be a here-document.
	}
	return diag.Findings{broken.At(locate(textfile.LineAt(body, at[0]), 0), "use the boundary that the archive declares",
		"this line is not the archive's boundary, so nodeadm never sees the NodeConfig below it")}
}

func (e envelope) checkRewrite(strict []strictPart) diag.Findings {
	platform, broken, loses := e.launch.Rewriter(), rule.LostInRewrite, "drops"
	if platform == "" || platform == "Karpenter" && e.onAL2 {
		return nil
	}
	if platform == "EKS" {
		broken.Severity, loses = diag.Warning, "may drop"
	}
	var findings diag.Findings
	report := func(r rule.Rule, line int, format string, args ...any) {
		findings = append(findings, r.At(e.locate(line, 0), rebuild, format, args...))
	}
	// Go's parser undoes quoted-printable, and leaves base64. A part that decodes itself is in neither list.
	var asRead, inBase64 [][]byte
	for _, s := range strict {
		if inner := userdata.Unwrap(s.body).Text; bytes.Equal(inner, s.body) {
			asRead = append(asRead, textfile.Clean(inner))
		} else {
			inBase64 = append(inBase64, textfile.Clean(inner))
		}
	}
	isIn := func(bodies [][]byte, part mime.Part) bool {
		return slices.ContainsFunc(bodies, func(body []byte) bool { return bytes.HasSuffix(bytes.TrimSpace(body), bytes.TrimSpace(part.Body)) })
	}
	latest, doubtful := "", broken.AsWarning()
	for _, part := range e.parts {
		switch {
		case !part.Encoded || isNodeConfig(part):
		case isIn(inBase64, part):
			report(broken, part.Line, "%s %s the header that says how this part is encoded, and then it is never decoded", platform, loses)
		case isIn(asRead, part) && bytes.ContainsFunc(part.Body, func(r rune) bool { return r > unicode.MaxASCII }):
			report(doubtful, part.Line, "%s %s this part's encoding, and then cloud-init garbles its non-ASCII text", platform, loses)
		}
		if part.MergeType != "" {
			report(doubtful, part.Line, "%s %s this part's Merge-Type header", platform, loses)
		}
		if part.RenderedType() == mime.TypeScript {
			if part.Name < latest {
				report(doubtful, part.Line, "%s %s file names, and then %q no longer runs before %q", platform, loses, part.Name, latest)
			}
			latest = part.Name
		}
		for i, line := range strings.Split(string(part.Body), "\n") {
			if line = strings.TrimRight(line, " \t"); !part.Encoded && (line == "--//" || line == "--//--") {
				report(broken, part.Line+i, "%s makes this line a boundary, which cuts the part short", platform)
			}
		}
	}
	return findings
}
