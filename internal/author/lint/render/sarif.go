package render

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// SARIFLog is the part of SARIF 2.1.0 that code-scanning services read.
type SARIFLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID            string    `json:"id"`
	Description   sarifText `json:"shortDescription"`
	Configuration struct {
		Level diag.Severity `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId"`
	Level     diag.Severity   `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine   int `json:"startLine"`
			StartColumn int `json:"startColumn,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Logical []sarifLogicalLocation `json:"logicalLocations,omitempty"`
}

type sarifLogicalLocation struct {
	Name string `json:"fullyQualifiedName"`
	Kind string `json:"kind"`
}

// manualLink is relative to the rule reference, so from a log it would lead nowhere.
var manualLink = lazyregexp.New(`\[([^][]+)\]\([\w./-]*\.md(?:#[\w-]+)?\)`)

// SARIF is findings as a log of one run. SARIF's levels are liftoff's severities.
func SARIF(findings diag.Findings, subjects lint.Subjects) SARIFLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver.Name = "liftoff"
	for _, r := range rule.Desk() {
		described := sarifRule{ID: r.ID, Description: sarifText{manualLink().ReplaceAllString(r.Doc, "$1")}}
		described.Configuration.Level = r.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, described)
	}
	for _, f := range findings {
		result := sarifResult{RuleID: f.Rule, Level: f.Severity, Message: sarifText{strings.TrimSuffix(f.Message+"; "+f.Hint, "; ")}}
		if f.File != "" {
			var location sarifLocation
			location.Physical.Artifact.URI = fileURI(f.File)
			location.Physical.Region.StartLine, location.Physical.Region.StartColumn = max(f.Line, 1), f.Column
			if name := subjects[f].Name; name != "" {
				location.Logical = []sarifLogicalLocation{{name, "resource"}}
			}
			result.Locations = []sarifLocation{location}
		}
		run.Results = append(run.Results, result)
	}
	return SARIFLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

func fileURI(name string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(name))}
	if filepath.IsAbs(name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
