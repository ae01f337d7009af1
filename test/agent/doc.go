// Package agent has the tests that run the real agent in a temporary folder, with
// no root and no systemd. Their steps change nothing outside that folder.
package agent
