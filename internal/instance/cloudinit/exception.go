//go:build linux

package cloudinit

import (
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
)

var failedProgram = lazyregexp.New(`Command: [\[(]'([^']+)'(.*)[\])]\nExit code: (-?\d+)`)

// failureOf keeps a failed command's arguments and output out of the summary,
// as they may hold a password. Package names are safe, and are the cause.
func failureOf(what, exception string) report.Finding {
	exception = redact.URLs(exception)
	finding := report.Finding{Rule: rule.ModuleFailed.ID, LogTail: logtail.Lines(exception)}
	reason := describeException(exception)
	if m := failedProgram().FindStringSubmatch(exception); m != nil {
		reason = m[1] + " " + describeExit(m[3])
		if _, packages, installs := strings.Cut(m[2], "'install', "); installs {
			reason = "installing " + strings.ReplaceAll(packages, "'", "") + " " + describeExit(m[3])
		}
	} else if _, packages, installs := strings.Cut(firstLine(exception), "install the following packages: {"); installs {
		packages, _, _ = strings.Cut(packages, "}")
		reason = "it could not install " + strings.ReplaceAll(packages, "'", "")
	} else if line := firstLine(exception); line != reason {
		finding.LastOutput = line
	}
	finding.Summary = what + " failed: " + reason
	return finding
}

// exceptionStart is a class's name, as a traceback or a repr has it.
var exceptionStart = lazyregexp.New(`^(?:\w+\.)*(\w+(?:Error|Exception))(?:: |\(['"]?)(?:\[Errno \d+\] )?`)

func describeException(exception string) string {
	if m := exceptionStart().FindStringSubmatch(exception); m != nil {
		return strings.TrimSuffix(m[1]+": "+gist(exception[len(m[0]):]), ": ")
	}
	return gist(exception)
}

// gist is a message of cloud-init's up to where it starts to quote something.
func gist(message string) string {
	if end := strings.IndexAny(message, ":'\"([{"); end >= 0 {
		message = message[:end]
	}
	return strings.TrimRight(firstLine(message), " .")
}

// exceptionIn returns what follows the last frame of a traceback.
func exceptionIn(traceback string) string {
	lines := strings.Split(traceback, "\n")
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line, `  File "`) {
			start = i
		}
	}
	for start < len(lines)-1 && strings.HasPrefix(lines[start], " ") {
		start++
	}
	return strings.Join(lines[start:], "\n")
}

func firstLine(text string) string {
	const longest = 240
	line, _, _ := strings.Cut(text, "\n")
	return logtail.Shorten(redact.URLs(line), longest)
}
