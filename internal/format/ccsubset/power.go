package ccsubset

import (
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Power is what happens to the machine after its first boot's work.
type Power struct {
	// Mode is reboot, poweroff or halt, or empty if nothing is to happen.
	Mode    string
	Minutes int
	Message string
	// Condition, if set, is a line of shell that must exit 0.
	Condition string
}

func readPower(v value) Power {
	if !v.isSet() {
		return Power{}
	}
	power := Power{Mode: v.get("mode").text(), Message: v.get("message").text()}
	if power.Mode != "reboot" && power.Mode != "poweroff" && power.Mode != "halt" {
		v.invalid("set mode to reboot, poweroff or halt", "has no valid mode")
	}
	if delay := v.get("delay"); delay.isSet() && delay.text() != "now" {
		minutes, err := strconv.ParseUint(strings.TrimPrefix(delay.text(), "+"), 10, 16)
		if err != nil {
			delay.mustBe("now or a number of minutes")
		}
		power.Minutes = int(minutes)
	}
	// This bounds a wait for cloud-init to exit, and there is no such wait.
	v.get("timeout").number(0)
	switch condition := v.get("condition"); {
	case condition.is(yamlx.Bool) && !condition.flag(true):
		return Power{}
	case condition.isSet() && !condition.is(yamlx.Bool):
		power.Condition = readCommand(condition)
	}
	return power
}
