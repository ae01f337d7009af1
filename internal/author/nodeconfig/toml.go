package nodeconfig

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

// Table is a TOML table, whose keys are the user's.
type Table = map[string]any

// maxTOML is there because the library's time grows with the square of a table's keys.
const maxTOML = 128 << 10

// ReadTOML reads a document with the library that nodeadm uses.
func ReadTOML(text []byte) (Table, error) {
	table := Table{}
	if len(text) > maxTOML {
		return table, fmt.Errorf("it is larger than the %d KiB that liftoff reads", maxTOML>>10)
	}
	return table, toml.Unmarshal(text, &table)
}

// TableAt is the table under a path of keys, or nil.
func TableAt(table Table, keys ...string) Table {
	for _, key := range keys {
		table, _ = table[key].(Table)
	}
	return table
}
