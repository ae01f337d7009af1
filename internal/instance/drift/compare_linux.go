package drift

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/accounts"
)

// When systemd begins to clear /tmp of a running system, and /var/tmp, which outlasts a reboot.
const (
	tmpAge    = 10 * 24 * time.Hour
	varTmpAge = 30 * 24 * time.Hour
)

// passingFolders are emptied by the system itself.
var passingFolders = []string{"/tmp", "/run", "/var/run", "/var/lock", "/dev", "/proc", "/sys"}

// comparison holds entries against the machine as it is now.
type comparison struct {
	accounts accounts.DB
	// boot is the journal's count of boots, and age the time since the verdict.
	boot int
	age  time.Duration
}

func (c comparison) item(was entry, now state) report.DriftItem {
	item := report.DriftItem{Kind: was.Kind, Name: was.label(), Status: report.NotChecked}
	rebooted := was.Boot != c.boot
	switch {
	case was.Unread != "":
		item.Detail = "the baseline lacks it: " + was.Unread
	case was.Absent:
		item.Detail = "it was not there, under this name, when the baseline was recorded"
	case now.Unread != "":
		item.Detail = now.Unread
	case now == was.state:
		item.Status = report.InSync
	case was.isPassing() && (rebooted || now.Absent && c.age > tmpAge):
		item.Detail = "the system clears its folder, as at a reboot"
	case now.Absent && plan.IsBelow(was.Name, "/var/tmp") && c.age > varTmpAge:
		item.Detail = "the system clears its folder of old files"
	case now.Absent:
		item.Status = report.Deleted
	case was.Kind == kindService && rebooted && now.Enabled == was.Enabled && now.Running == (now.Enabled == "enabled"):
		item.Detail = fmt.Sprintf("it is %s, as a reboot leaves a service that is %s", runningWord(now), now.Enabled)
	default:
		item.Status, item.Differences = report.Modified, c.differences(was, now)
	}
	return item
}

// label tells a language's package from the system's of the same name.
func (s subject) label() string {
	if s.Manager == initmeta.Python || s.Manager == initmeta.RubyGems {
		return s.Name + " (" + s.Manager + ")"
	}
	return s.Name
}

func (s subject) isPassing() bool {
	return s.Kind == kindFile && slices.ContainsFunc(passingFolders, func(folder string) bool { return plan.IsBelow(s.Name, folder) })
}

type differences []report.Difference

func (d *differences) add(property, expected, actual string) {
	if expected != actual {
		*d = append(*d, report.Difference{Property: property, Expected: expected, Actual: actual})
	}
}

func (c comparison) differences(was entry, now state) (found differences) {
	switch was.Kind {
	case kindFile:
		return c.ofFile(was, now)
	case kindPackage:
		found.add("version", was.Version, now.Version)
	case kindService:
		found.add("state", runningWord(was.state), runningWord(now))
		found.add("at boot", was.Enabled, now.Enabled)
	case kindUser, kindGroup:
		found.add("uid", strconv.Itoa(was.UID), strconv.Itoa(now.UID))
		found.add("gid", strconv.Itoa(was.GID), strconv.Itoa(now.GID))
		found.add("home", was.Home, now.Home)
		found.add("shell", was.Shell, now.Shell)
		found.add("groups", was.Groups, now.Groups)
	}
	return found
}

func (c comparison) ofFile(was entry, now state) (found differences) {
	// Nothing more is told of a stranger, to which any user may have made a link.
	if found.add("type", typeWords(was.state), typeWords(now)); len(found) > 0 {
		return found
	}
	// No digest is shown: nothing tells an instance which of its files hold a NoEcho value.
	if was.Digest != now.Digest {
		found = append(found, report.Difference{Property: "content"})
	}
	found.add("mode", fmt.Sprintf("%04o", was.Mode), fmt.Sprintf("%04o", now.Mode))
	if was.UID != now.UID || was.GID != now.GID {
		found.add("owner", c.owner(was.state), c.owner(now))
	}
	return found
}

func (c comparison) owner(s state) string {
	return c.accounts.NameOf("passwd", s.UID) + ":" + c.accounts.NameOf("group", s.GID)
}

func typeWords(s state) string {
	if s.Link == "" {
		return s.Type
	}
	return strings.TrimSuffix(fmt.Sprintf("link to %s (%s)", s.Link, s.Type), " ("+typeLink+")")
}

func runningWord(s state) string {
	if s.Running {
		return "running"
	}
	return "stopped"
}
