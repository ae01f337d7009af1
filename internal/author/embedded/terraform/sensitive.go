package terraform

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/format/userdata"
)

const (
	// shortestSecret keeps a value such as "true" or "prod" from hiding every user data.
	shortestSecret = 6
	// mostSecrets bounds the search. With more, every user data counts as sensitive.
	mostSecrets = 1000
)

// secrets has the text in each input variable that is declared sensitive.
func (f *file) secrets() (found [][]byte) {
	for name, variable := range f.variables {
		if !f.declared[name].Sensitive {
			continue
		}
		var value any
		_ = json.Unmarshal(variable.Value, &value) // The whole file is sound.
		found = appendTexts(found, value)
	}
	return found
}

func appendTexts(texts [][]byte, value any) [][]byte {
	switch value := value.(type) {
	case string:
		if len(value) >= shortestSecret {
			texts = append(texts, []byte(value))
		}
	case []any:
		for _, item := range value {
			texts = appendTexts(texts, item)
		}
	case map[string]any:
		for _, item := range value {
			texts = appendTexts(texts, item)
		}
	}
	return texts
}

// spreadSensitivity marks each copy of a sensitive value, in any encoding, and whatever holds a secret.
// Terraform loses the mark on the way through a cloudinit_config, so what launches with the result
// would otherwise be shown.
func spreadSensitivity(all []embedded.UserData, secrets [][]byte) {
	copies := map[string]bool{}
	for _, u := range all {
		if u.Sensitive && len(u.Data) > 0 {
			copies[string(plain(u.Data))] = true
		}
	}
	if len(copies)+len(secrets) == 0 {
		return
	}
	reveals := func(v embedded.Value) bool {
		text := plain(v.Data)
		return copies[string(text)] || len(secrets) > mostSecrets || slices.ContainsFunc(secrets, func(secret []byte) bool { return bytes.Contains(text, secret) })
	}
	for i := range all {
		u := &all[i]
		u.Sensitive = u.Sensitive || reveals(u.Value)
		// The old value most likely has the same secret as the new.
		if u.Before != nil {
			u.Before.Sensitive = u.Before.Sensitive || u.Sensitive || reveals(*u.Before)
		}
	}
}

// plain is the text inside any base64 and gzip.
func plain(data []byte) []byte {
	if text := userdata.Unwrap(data).Text; len(text) > 0 {
		return text
	}
	return data
}
