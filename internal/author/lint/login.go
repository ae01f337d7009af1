package lint

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// AddAuthorizedKeys takes the place of a spec's ssh_authorized_keys.
func (c *Checker) AddAuthorizedKeys(at diag.Position) { c.authorizedKeys = &at }

func (c *Checker) findKeysWithoutUser() diag.Findings {
	gives := func(key string) bool {
		return slices.ContainsFunc(c.configs, func(config *yamlx.Node) bool { return config.Get(key) != nil })
	}
	if c.authorizedKeys == nil || !gives("users") || gives("user") || c.createdAccounts()["default"] {
		return nil
	}
	return diag.Findings{rule.NoDefaultUser.At(*c.authorizedKeys, "add default to users, or give the keys to one of the users", "these keys let nobody log in: users leaves out the default user")}
}
