package reportstore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/report"
)

// Field is a part of a report's origin, to filter or fold by.
type Field struct {
	// Name is the one in a report's JSON.
	Name  string
	short string
	of    func(report.Origin) string
}

const digestField = "user_data_sha256"

var fields = []Field{
	{"stack", "stack", func(o report.Origin) string { return o.Stack }},
	{"group", "group", func(o report.Origin) string { return o.Group }},
	{"image_id", "image", func(o report.Origin) string { return o.Image }},
	{"zone", "zone", func(o report.Origin) string { return o.Zone }},
	{"instance_type", "type", func(o report.Origin) string { return o.InstanceType }},
	{"launch_template_id", "template", func(o report.Origin) string { return o.LaunchTemplate }},
	{"launch_template_version", "version", func(o report.Origin) string { return o.LaunchTemplateVersion }},
	{digestField, "user-data", func(o report.Origin) string { return o.UserDataSHA256 }},
}

// FieldNames lists the short name of each field.
func FieldNames() string {
	var names []string
	for _, field := range fields {
		names = append(names, field.short)
	}
	return strings.Join(names, ", ")
}

// ParseField takes a field's short name or its name in JSON.
func ParseField(name string) (Field, error) {
	plain := func(text string) string {
		return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "-", "_")
	}
	for _, field := range fields {
		if plain(name) == field.Name || plain(name) == plain(field.short) {
			return field, nil
		}
	}
	return Field{}, fmt.Errorf("%q is not a part of a report's origin, which has %s", name, FieldNames())
}

// saysNothing is true of the origin in an older agent's report.
func saysNothing(origin report.Origin) bool {
	return !slices.ContainsFunc(fields, func(f Field) bool { return f.of(origin) != "" })
}

// Filter has the values that each field may have, by the field's name.
type Filter map[string][]string

var digestStart = lazyregexp.New(`^[0-9a-f]{8,64}$`)

// ParseFilter reads conditions of the form FIELD=VALUE.
func ParseFilter(conditions []string) (Filter, error) {
	filter := Filter{}
	for _, condition := range conditions {
		name, value, _ := strings.Cut(condition, "=")
		if value = strings.TrimSpace(value); value == "" {
			return nil, fmt.Errorf("%q is not FIELD=VALUE, such as zone=eu-west-1a", condition)
		}
		field, err := ParseField(name)
		if err != nil {
			return nil, err
		}
		if field.Name == digestField {
			if value = strings.ToLower(value); !digestStart().MatchString(value) {
				return nil, fmt.Errorf("%s takes a SHA-256 in hexadecimal, or its first 8 digits or more; for a file, use --user-data", name)
			}
		}
		filter[field.Name] = append(filter[field.Name], value)
	}
	return filter, nil
}

// matches reports whether each field in the filter has one of its values. A digest matches by its start.
func (f Filter) matches(origin report.Origin) bool {
	for _, field := range fields {
		got := field.of(origin)
		matches := func(wanted string) bool {
			return got == wanted || field.Name == digestField && strings.HasPrefix(got, wanted)
		}
		if values := f[field.Name]; len(values) > 0 && !slices.ContainsFunc(values, matches) {
			return false
		}
	}
	return true
}

// statedBy is the filter without the fields that the origin does not have.
func (f Filter) statedBy(origin report.Origin) Filter {
	stated := Filter{}
	for _, field := range fields {
		if field.of(origin) != "" {
			stated[field.Name] = f[field.Name]
		}
	}
	return stated
}

// lacking names a field of the filter that the origin does not have, if there is one.
func (f Filter) lacking(origin report.Origin) string {
	for _, field := range fields {
		if len(f[field.Name]) > 0 && field.of(origin) == "" {
			return field.Name
		}
	}
	return ""
}

// Shared is the value that a group's instances have in each field that they were folded by.
// It is empty where their reports do not say.
type Shared map[string]string

func sharedBy(by []Field, origin report.Origin) Shared {
	if len(by) == 0 {
		return nil
	}
	shared := Shared{}
	for _, field := range by {
		shared[field.Name] = field.of(origin)
	}
	return shared
}

// key is equal for equal values.
func (s Shared) key() string { return fmt.Sprintf("%q", map[string]string(s)) }

func (s Shared) String() string {
	const digestShown = 12
	var words []string
	for _, field := range fields {
		if value, folded := s[field.Name]; folded {
			if field.Name == digestField {
				value = value[:min(len(value), digestShown)]
			}
			words = append(words, field.short+" "+cmp.Or(value, "unknown"))
		}
	}
	return strings.Join(words, ", ")
}

// label follows a count of instances.
func (s Shared) label() string {
	if len(s) == 0 {
		return ""
	}
	return " with " + s.String()
}
