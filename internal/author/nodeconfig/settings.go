package nodeconfig

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The fields of kubelet's config whose values are checked, beyond their types.
const (
	evictionHard   = "evictionHard"
	evictionSoft   = "evictionSoft"
	gracePeriods   = "evictionSoftGracePeriod"
	minimumReclaim = "evictionMinimumReclaim"
	kubeReserved   = "kubeReserved"
	systemReserved = "systemReserved"
	logSize        = "containerLogMaxSize"
	highThreshold  = "imageGCHighThresholdPercent"
	lowThreshold   = "imageGCLowThresholdPercent"
)

// kubelet's own thresholds for collecting images, in percent of the disk.
const defaultHigh, defaultLow = 85, 80

var (
	evictionSignals = []string{
		"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
		"containerfs.available", "containerfs.inodesFree", "pid.available", "allocatableMemory.available",
	}
	reservable = []string{"cpu", "memory", "ephemeral-storage", "pid"}

	quantity = lazyregexp.New(`^([-+]?\d*\.?\d*)([numkMGTPE]|[KMGTPE]i|[eE][-+]?\d+)?$`)
	byteSize = lazyregexp.New(`(?i)^([\d.]+) ?([kmgt])i?b?$`)
)

// CheckSetting checks the value of one field of kubelet's config, wherever it is given.
// It leaves a value of the wrong shape to the caller.
func CheckSetting(field string, value *yamlx.Node) diag.Findings {
	var findings diag.Findings
	switch field {
	case logSize:
		return checkAmount(field, value, false)
	case highThreshold, lowThreshold:
		if percent, isNumber := wholeNumber(value); isNumber && (percent < 0 || percent > 100) {
			return diag.Findings{rule.InvalidNodeConfig.At(value.At, "give a percentage from 0 to 100", "kubelet exits on an image collection threshold of %d", percent)}
		}
	case kubeReserved, systemReserved:
		for _, pair := range value.Pairs {
			// Whether huge pages can be reserved depends on the version.
			if name := pair.Key.Text; !slices.Contains(reservable, name) && !isOpen(name) && !strings.HasPrefix(name, "hugepages-") {
				findings = append(findings, rule.InvalidNodeConfig.At(pair.Key.At, wording.Hint(name, reservable), "kubelet cannot reserve %.60q, and exits", name))
			}
			findings = append(findings, checkAmount(pair.Key.Text, pair.Value, false)...)
		}
	case evictionHard, evictionSoft, gracePeriods, minimumReclaim:
		for _, pair := range value.Pairs {
			findings = append(findings, checkEviction(field, pair.Key, pair.Value)...)
		}
	}
	return findings
}

func checkEviction(field string, signal, value *yamlx.Node) diag.Findings {
	text := textOf(value)
	switch {
	case isOpen(signal.Text):
		return nil
	case !slices.Contains(evictionSignals, signal.Text):
		return diag.Findings{rule.InvalidNodeConfig.At(signal.At, wording.Hint(signal.Text, evictionSignals), "kubelet has no eviction signal %.60q, and exits on it", signal.Text)}
	case value.Type() != yamlx.Str || isOpen(text):
		return nil
	case field == gracePeriods:
		if period, err := time.ParseDuration(text); err != nil || period < 0 {
			return diag.Findings{rule.InvalidNodeConfig.At(value.At, "write "+string(duration), "kubelet exits on the grace period %.60q", text)}
		}
		return nil
	case strings.HasSuffix(text, "%"):
		if percent, err := strconv.ParseFloat(strings.TrimRight(text, "%"), 32); err != nil || percent < 0 || percent > 100 {
			return diag.Findings{rule.InvalidNodeConfig.At(value.At, "write a percentage from 0% to 100%, with no sign or space", "kubelet exits on the threshold %.60q", text)}
		}
		return nil
	}
	return checkAmount(signal.Text, value, field != minimumReclaim)
}

// checkAmount checks a Kubernetes quantity of what is named.
func checkAmount(name string, value *yamlx.Node, mustBePositive bool) diag.Findings {
	text := textOf(value)
	if value.Type() != yamlx.Str || text == "" || isOpen(text) {
		return nil
	}
	hint := "write a number with a unit such as Mi or Gi, or m for a thousandth of a CPU"
	if size := byteSize().FindStringSubmatch(text); size != nil && name != "cpu" {
		hint = "write " + size[1] + strings.ToUpper(size[2]) + "i"
	}
	match := quantity().FindStringSubmatch(text)
	if match == nil {
		return diag.Findings{rule.InvalidNodeConfig.At(value.At, hint, "%.60q is no quantity, so kubelet exits on this %.60s", text, name)}
	}
	switch number, _ := strconv.ParseFloat(match[1], 64); {
	case name == logSize && number <= 0:
	case number < 0:
		return diag.Findings{rule.InvalidNodeConfig.At(value.At, "remove the sign", "kubelet exits on a negative %.60s", name)}
	case number == 0 && mustBePositive:
		return diag.Findings{rule.InvalidNodeConfig.At(value.At, "write 0% to turn it off", "kubelet exits on a threshold of zero for %s", name)}
	case match[2] == "m" && name != "cpu" && number > 0:
		return diag.Findings{rule.InvalidNodeConfig.AsWarning().At(value.At, hint, "m means thousandths, so %.60s is next to nothing for %.60s", text, name)}
	}
	return nil
}

func wholeNumber(value *yamlx.Node) (number int, isNumber bool) {
	number, err := strconv.Atoi(textOf(value))
	return number, err == nil
}

// CheckTogether holds the fields of kubelet's config against each other. What is absent
// only warrants a warning, since a drop-in or the platform may still give it.
func CheckTogether(settings map[string]*yamlx.Node) diag.Findings {
	findings := checkThresholds(settings[lowThreshold], settings[highThreshold])
	soft, periods := settings[evictionSoft], settings[gracePeriods]
	if soft == nil || periods != nil && (periods.Kind != yamlx.Mapping || slices.ContainsFunc(periods.Pairs, func(p yamlx.Pair) bool { return isOpen(p.Key.Text) })) {
		return findings
	}
	for _, signal := range evictionSignals {
		if threshold := soft.Get(signal); threshold != nil && threshold.Text != "0%" && threshold.Text != "100%" && periods.Get(signal) == nil {
			findings = append(findings, rule.InvalidNodeConfig.AsWarning().At(threshold.At, "give "+signal+" a soft eviction grace period too",
				"kubelet exits on a soft threshold for %s that has no grace period", signal))
		}
	}
	return findings
}

func checkThresholds(lowValue, highValue *yamlx.Node) diag.Findings {
	const hint = "keep the low threshold below the high one"
	low, hasLow := wholeNumber(lowValue)
	high, hasHigh := wholeNumber(highValue)
	switch {
	case hasLow && hasHigh && low >= high:
		return diag.Findings{rule.InvalidNodeConfig.At(lowValue.At, hint, "kubelet exits, since the low threshold for collecting images, %d, is not below the high one, %d", low, high)}
	case hasLow && highValue == nil && low >= defaultHigh:
		return diag.Findings{rule.InvalidNodeConfig.AsWarning().At(lowValue.At, hint, "kubelet exits unless the high threshold for collecting images is raised from %d to above %d", defaultHigh, low)}
	case hasHigh && lowValue == nil && high <= defaultLow:
		return diag.Findings{rule.InvalidNodeConfig.AsWarning().At(highValue.At, hint, "kubelet exits unless the low threshold for collecting images is lowered from %d to below %d", defaultLow, high)}
	}
	return nil
}

// CheckConfig checks the values in a kubelet config that no flag adds to.
func CheckConfig(config *yamlx.Node) diag.Findings {
	settings, _ := settingsOf(config, nil)
	return append(checkSettings(config), CheckTogether(settings)...)
}

func checkSettings(config *yamlx.Node) diag.Findings {
	if config == nil {
		return nil
	}
	var findings diag.Findings
	for _, pair := range config.Pairs {
		findings = append(findings, CheckSetting(pair.Key.Text, pair.Value)...)
	}
	return findings
}
