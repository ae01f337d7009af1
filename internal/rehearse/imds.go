package rehearse

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

const (
	imdsPort = 8172
	imdsHost = "127.0.0.1"
	// imdsStandIn takes the place of the metadata address in the rehearsed text.
	imdsStandIn = imdsHost + ":8172"
	// idleAddress does so in a route or a firewall rule, which must not cut the other stand-ins off.
	idleAddress = "127.0.0.254"
)

var (
	// imdsAddress has groups for the slashes of a URL, for a prefix length, and for the start of a path.
	imdsAddress = lazyregexp.New(`(?i)(//)?(?:(?:\b169\.254\.169\.254\b|\\?\[fd00:ec2::254\\?\])(?::80\b)?|\bfd00:ec2::254\b)(?:(/(?:32|128)\b)|(/(?:latest|\d{4}-)))?`)
	proxyList   = lazyregexp.New(`(?i)no_?proxy`)
	networkTool = lazyregexp.New(`\b(ip6?tables|nft|route|ping6?)\b`)
)

// imdsRedirect leads those who spell out the metadata address to a stand-in.
type imdsRedirect struct {
	rewritten bool
	// needsToken is whether the instance would insist on IMDSv2.
	needsToken       bool
	askedWithNoToken atomic.Bool
}

// namesIMDS is false for an archive or a program, which a change of length would break.
func namesIMDS(text []byte) bool { return bytes.IndexByte(text, 0) < 0 && imdsAddress().Match(text) }

// redirect leaves no metadata address in text.
func (i *imdsRedirect) redirect(text string) string {
	if !namesIMDS([]byte(text)) {
		return text
	}
	i.rewritten = true
	var rewritten strings.Builder
	for line := range strings.Lines(text) {
		rewritten.WriteString(imdsAddress().ReplaceAllStringFunc(line, func(address string) string {
			switch groups := imdsAddress().FindStringSubmatch(address); {
			case groups[1] != "", groups[3] != "":
				return groups[1] + imdsStandIn + groups[2] + groups[3]
			case proxyList().MatchString(line):
				return imdsHost
			case groups[2] != "":
				return idleAddress + "/32"
			case networkTool().MatchString(line):
				return idleAddress
			}
			return imdsStandIn
		}))
	}
	return rewritten.String()
}

// redirectText rewrites user data in place, so that any flaw in its form stays to be seen.
func (i *imdsRedirect) redirectText(userData []byte) []byte {
	document, err := mime.Read(userData)
	if err != nil || !namesIMDS(userData) || slices.ContainsFunc(document.Parts, userdata.IsPlan) {
		return userData
	}
	return []byte(i.redirect(string(userData)))
}

// redirectParts reaches what is encoded, or stands beside a plan. The boothook goes by the endpoint variable.
func (i *imdsRedirect) redirectParts(parts []mime.Part, sources map[string]string) (changed bool) {
	for n, part := range parts {
		if userdata.IsPlan(part) || part.Dropped {
			continue
		}
		parts[n].Body = []byte(i.redirect(string(part.Body)))
		changed = changed || !bytes.Equal(parts[n].Body, part.Body)
		if name, known := sources[plan.SourceKey(part.Body)]; known {
			sources[plan.SourceKey(parts[n].Body)] = name
		}
	}
	return changed
}

func (i *imdsRedirect) redirectPlan(p *plan.Plan) {
	redirectEnv := func(env map[string]plan.Value) {
		for name, value := range env {
			// The name tells a list of hosts from an address to call.
			value.Text = strings.TrimPrefix(i.redirect(name+"="+value.Text), name+"=")
			env[name] = value
		}
	}
	redirectEnv(p.Env)
	for n := range p.Steps {
		step := &p.Steps[n]
		step.Run, step.Script = i.redirect(step.Run), i.redirect(step.Script)
		redirectEnv(step.Env)
	}
	for n := range p.Checks {
		check := &p.Checks[n]
		check.Command, check.HTTP.Text, check.TCP.Text = i.redirect(check.Command), i.redirect(check.HTTP.Text), i.redirect(check.TCP.Text)
	}
	for n, file := range p.Files {
		if namesIMDS(file.Content) {
			p.Files[n].Content = []byte(i.redirect(string(file.Content)))
		}
	}
}

// serveIMDS answers at imdsStandIn, where IMDSv1 works unless the instance would refuse it.
func (r *Rehearsal) serveIMDS(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodPut && len(request.Header.Values("X-Aws-Ec2-Metadata-Token")) == 0 {
		if r.imds.askedWithNoToken.Store(true); !r.imds.needsToken {
			r.instance.ServeDatasource(w, request)
			return
		}
	}
	r.instance.ServeHTTP(w, request)
}

func (i *imdsRedirect) remarks() (notes []string) {
	if i.rewritten {
		notes = append(notes, "the metadata address was rewritten to the stand-in's, "+imdsStandIn)
	}
	switch asked := i.askedWithNoToken.Load(); {
	case asked && i.needsToken:
		notes = append(notes, "a script asked the metadata service with no token, and was refused, since this instance requires IMDSv2")
	case asked:
		notes = append(notes, "a script asked the metadata service with no token, which fails where IMDSv2 is required, as on Amazon Linux 2023")
	}
	return notes
}
