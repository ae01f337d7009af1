package rehearse

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// Lack is something that an instance may have and the rehearsal's guest has not.
type Lack struct {
	// What completes "the stand-in image has no".
	What string `json:"what"`
	// Flag gets past it.
	Flag string `json:"flag"`
}

func (l Lack) String() string {
	return lackWords + l.What + ", and " + l.Flag + " gets past that"
}

const (
	lackWords  = "the stand-in image has no "
	installers = "yum dnf rpm zypper amazon-linux-extras apt apt-get dpkg snap pip pip3 easy_install gem"
	// stockPrograms come with the usual images of EC2. Any other that is missing may well be a typo.
	stockPrograms = installers + " aws ec2-metadata ec2metadata wget unzip jq git python chkconfig yum-config-manager setenforce setsebool semanage restorecon"
)

var (
	// missingProgram is as bash, dash, sudo, env, Go and cfn-init word it.
	missingProgram = lazyregexp.New(`([\w./+-]+)['"’]?(?:: (?:command not found|not found|[Nn]o such file or directory|executable file not found)| is not installed)`)
	missingUnit    = lazyregexp.New(`(?i)unit (?:file )?([\w:.@-]+)\.service (?:not found|does not exist|could not be found)|could not (?:enable|start|restart) the service ([\w:.@-]*\w)`)
	// missingEC2User is as chown, usermod, su, sudo, cd and cfn-init word it.
	missingEC2User = lazyregexp.New(`(?i)(?:invalid|unknown|no) (?:user|group):? ['"‘]?ec2-user|ec2-user['’]?:? (?:does not exist|no such user)|/home/ec2-user\S*:? (?:no such file|is not a folder)|can't cd to /home/ec2-user`)
	missingObject  = lazyregexp.New(`NoSuch(?:Bucket|Key)`)
	noNetwork      = lazyregexp.New(`(?i)could(?: not|n't) resolve|unable to resolve|failure (?:resolving|in name resolution)|network is unreachable|no such host|name or service not known|dial tcp: lookup|unable to locate package`)
)

// guestFacts is what decides whether a complaint is the stand-in's fault.
type guestFacts struct {
	online bool
	// builtIn is false for a user's own image, which lacks only what the instance would.
	builtIn    bool
	hasEC2User bool
	stubs      []string
	// has takes a path, or a program's name.
	has func(name string) bool
	// missedObject is the last that cfn-init asked of S3 in vain.
	missedObject string
}

func (g guestFacts) hasService(name string) bool {
	return slices.ContainsFunc([]string{"/etc/systemd/system/" + name + unitSuffix, "/lib/systemd/system/" + name + unitSuffix, "/etc/init.d/" + name}, g.has)
}

func (r *Rehearsal) guestFacts() guestFacts {
	disk := host.Host{Root: r.Guest.Root()}
	users, _ := r.Guest.ReadFile("/etc/passwd") // Without it there is no such user.
	facts := guestFacts{
		// A boothook's failure has notes of its own.
		online: r.config.Online || !r.boothookFailedAt.IsZero(), builtIn: r.builtInImage, stubs: r.config.Stubs,
		hasEC2User: strings.Contains(string(users), "\nec2-user:"),
		has: func(program string) bool {
			return path.IsAbs(program) && disk.Exists(program) || !path.IsAbs(program) && len(installedAs(disk, program)) > 0
		},
	}
	for _, call := range r.cloud.CallsTo(fakeaws.S3) {
		if r.callsCFNInit && missingObject().MatchString(call.Code) {
			facts.missedObject = "s3:/" + call.Path
		}
	}
	return facts
}

// lackIn reads one line of a failure.
func (g guestFacts) lackIn(line string) (lack Lack, found bool) {
	installer := slices.IndexFunc(g.stubs, func(stub string) bool { return isAmong(installers, path.Base(stub)) })
	notInstalled := func(name string) Lack {
		return Lack{name + " (the stub of " + g.stubs[installer] + " installs nothing)", "--stub " + asTyped(name)}
	}
	if match := missingUnit().FindStringSubmatch(line); match != nil && installer >= 0 {
		if name := strings.TrimSuffix(match[1]+match[2], unitSuffix); !g.hasService(name) {
			return notInstalled(name + unitSuffix), true
		}
	}
	if g.missedObject != "" && missingObject().MatchString(line) {
		return Lack{"such object in its S3", "--s3 " + asTyped(g.missedObject+"=FILE")}, true
	}
	if g.builtIn && missingEC2User().MatchString(line) && !g.hasEC2User {
		return Lack{"ec2-user", "--image " + container.AL2023Like}, true
	}
	for _, match := range missingProgram().FindAllStringSubmatch(line, -1) {
		program := match[1]
		// Any file may be missing, and only a path through a bin folder looks like a program's.
		isProgram := strings.Contains(program, "bin/") && path.IsAbs(program) || !strings.Contains(program, "/") && !strings.Contains(match[0], "such file")
		switch {
		// The helpers are there unless they are misspelt.
		case g.has(program), strings.HasPrefix(path.Base(program), "cfn-"):
		case g.builtIn && (isAmong(stockPrograms, path.Base(program)) && (isProgram || program == path.Base(program)) || isProgram && isAWSProgram(program)):
			return Lack{program, "--stub " + asTyped(program)}, true
		case isProgram && installer >= 0:
			return notInstalled(program), true
		}
	}
	return Lack{"network", "--online"}, !g.online && noNetwork().MatchString(line)
}

func isAWSProgram(program string) bool {
	return strings.HasPrefix(program, "/opt/aws/") || strings.HasPrefix(program, "/etc/eks/")
}

func isAmong(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// blame adds to the cause a lack that it, or the very last output, shows. One that
// shows only earlier may have done no harm, and gets a note.
func (g guestFacts) blame(result *Result) {
	lastLines := 3
	if strings.Contains(result.Summary+logtail.Last(result.LogTail), "Error occurred during build") {
		// What a script printed before is not why cfn-init failed.
		lastLines = 1
	}
	lines := slices.DeleteFunc(slices.Clone(result.LogTail), func(line string) bool { return strings.HasPrefix(line, "+") })
	slices.Reverse(lines)
	for i, line := range append([]string{result.Cause}, lines...) {
		switch lack, found := g.lackIn(line); {
		case !found || result.Lack != nil && lack == *result.Lack:
		case result.Lack == nil && i <= lastLines:
			result.blame(lack)
		default:
			result.Note(lack.String())
		}
	}
}

// blameWait is for a command of Init's that the deadline cut short, and whose output is
// this. A stub prints nothing, so it would not end a loop that waits for an answer.
func (g guestFacts) blameWait(result *Result, command, output string) {
	const lastLines = 3
	flag, lines := "--skip-step "+asTyped(command), logtail.Lines(output)
	for _, line := range lines[max(len(lines)-lastLines, 0):] {
		if lack, found := g.lackIn(line); found {
			result.blame(Lack{lack.What, flag})
			return
		}
	}
	result.Note("if that command waits for something that a rehearsal lacks, " + flag + " gets past it")
}

func (r *Result) blame(lack Lack) {
	r.Lack = &lack
	r.Cause = r.Summary + "; " + lack.String() + strings.TrimPrefix(r.Cause, r.Summary)
	r.Summary += "; " + lack.String()
}

// explainLack says where the stand-in, and not the user data, is to blame for what the agent found.
func (r *Rehearsal) explainLack(result *Result, boot report.Report) {
	facts, command := r.guestFacts(), ""
	for _, entry := range boot.Timeline {
		if entry.Kind == report.Command && boot.Rule == rule.DeadlinePassed.ID && entry.State == report.Failed && strings.HasSuffix(boot.Summary, " "+path.Base(entry.Name)) {
			command = entry.Name
		}
	}
	switch lack, found := facts.lackIn(boot.Cause); {
	case result.Verdict == report.Failure && command != "":
		facts.blameWait(result, command, r.Guest.LogEnd(cfnlog.Commands))
	case result.Verdict == report.Failure:
		facts.blame(result)
	case found:
		result.Note(lack.String())
	}
}
