// Package signalflow follows a stack's signal through a shell script.
//
// Package script applies its rules to every script, so lint.UserDataFor reports
// them already and nobody else needs to. Calls is cheap and separate: it says
// only what user data signals, for the rules that know the template.
package signalflow
