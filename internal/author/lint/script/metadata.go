package script

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// metadataURL needs EC2's paths, as other clouds serve their own at the same address.
var metadataURL = lazyregexp.New(`(?:^|[\s=])(?:http://)?(?:169\.254\.169\.254|\[fd00:ec2::254\]|instance-data(?:\.[a-z0-9.-]+\.internal)?)(?::80)?/+(?:latest|1\.0|\d{4}-\d\d-\d\d)/`)

func (c *checker) checkMetadataCall(call invocation, run *commandRun) {
	if !call.is("curl", "wget") || c.Machine.Tokens == machine.TokensOptional {
		return
	}
	request := command{name: call.name}
	for _, word := range call.node.Args[len(call.wrappers())+1:] {
		request.args = append(request.args, run.expand(word))
	}
	switch {
	case !slices.ContainsFunc(request.args, readsMetadata), maySendToken(request):
	case request.is("curl") && slices.ContainsFunc(request.args, func(arg string) bool { return strings.Contains(arg, "_code}") }): // It asks whether a token is needed.
	case onlyConnects(request, call):
	case run.lastFallbackToken.After(call.at): // It turns to a token when this fails.
	case (call.guarded || call.tolerated) && c.mentions("api/token"): // It is one of two ways.
	case c.mentionedAnywhere("curlrc", "wgetrc", "alias "+call.name+"=", "--http-tokens optional"):
	default:
		c.reportMissingToken(call)
	}
}

// onlyConnects reports a curl that discards the answer, and so succeeds on a 401 too.
func onlyConnects(request command, call invocation) bool {
	discards := request.has("/dev/null") || call.silenced
	return request.is("curl") && discards && !request.hasLetter("f") && !request.hasPrefix("--fail")
}

// asksForToken reports a request for an IMDSv2 token.
func asksForToken(cmd command) bool {
	return slices.ContainsFunc(cmd.args, func(arg string) bool { return strings.HasSuffix(arg, "api/token") })
}

func readsMetadata(arg string) bool {
	return strings.Contains(arg, "/") && !strings.Contains(arg, "/api/") && metadataURL().MatchString(arg)
}

// maySendToken reports the token's header, or anything that could hold it.
func maySendToken(request command) bool {
	const valued = " -o -O -m -T -t --output --max-time --connect-timeout --retry --retry-delay --timeout --tries --noproxy "
	args := shell.SplitClusters(request.args, "HoOm")
	for i, arg := range args {
		header := strings.TrimPrefix(strings.TrimPrefix(arg, "--header="), "-H")
		isValue := i > 0 && strings.Contains(valued, " "+args[i-1]+" ")
		if strings.Contains(strings.ToLower(arg), "x-aws-ec2-metadata-token:") || !isValue && (ref.Starts(header) || strings.HasPrefix(header, "@")) {
			return true
		}
	}
	return request.hasPrefix("--config") || request.is("curl") && request.hasLetter("K")
}

func (c *checker) reportMissingToken(call invocation) {
	const hint = "get a token with a PUT to /latest/api/token, and send it in the header X-aws-ec2-metadata-token"
	distribution, doubtful := c.image()
	r, why := rule.MetadataWithoutToken, "an instance that requires one answers 401"
	sure := !call.guarded && !call.tolerated
	switch {
	case c.Machine.Tokens == machine.TokensRequired:
		why = "the launch settings require one, so the answer is 401"
	case distribution == machine.AmazonLinux2023:
		why, sure = "Amazon Linux 2023 answers 401 unless HttpTokens is optional", sure && !doubtful && c.Machine.Tokens == machine.TokensUnset
	default:
		sure = false
	}
	if !sure {
		r = r.AsWarning()
	}
	c.report(r, call.at, hint, "%s reads instance metadata without a token, and %s", call.name, why)
}
