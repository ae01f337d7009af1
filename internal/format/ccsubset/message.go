package ccsubset

import "strings"

// readFinalMessage leaves the message's variables to be filled in.
func readFinalMessage(top value) string {
	v := top.get("final_message")
	message := strings.TrimSpace(v.text())
	header, rest, _ := strings.Cut(message, "\n")
	switch kind, isTemplate := strings.CutPrefix(strings.ToLower(strings.Join(strings.Fields(header), "")), "##template:"); {
	case !isTemplate:
		return message
	case kind == "basic":
		return rest
	}
	v.unsupported("a Jinja template")
	return ""
}
