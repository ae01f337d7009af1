package ccsubset

import (
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Password is one entry of password or chpasswd. Of two for a user, the later counts.
type Password struct {
	// User is empty for the default user.
	User string
	// Secret is empty for a password that is to be made up.
	Secret string
	Hashed bool
}

var cryptHash = lazyregexp.New(`^\$(1|2[aby]|5|6|y)\$[^:]+\$[^:]+$`)

func readPasswords(top value, hasDefaultUser bool) (passwords []Password) {
	password, chpasswd := top.get("password"), top.get("chpasswd")
	if secret := password.shaped(singleLine, "one line"); secret != "" && hasDefaultUser {
		passwords = append(passwords, guessPassword("", secret))
	} else if secret != "" {
		password.invalid("add default to users, or name the user in chpasswd.users", "is for the default user, and there is none")
	}
	for _, entry := range chpasswd.get("users").items() {
		if password, valid := readPassword(entry); valid {
			passwords = append(passwords, password)
		}
	}
	return append(passwords, readPasswordList(chpasswd.get("list"))...)
}

func readPassword(entry value) (_ Password, valid bool) {
	name, secret, kind := entry.get("name"), entry.get("password"), entry.get("type")
	password := Password{User: name.shaped(accountName, "the name of a user")}
	switch kind.text() {
	case "", "hash":
		password.Secret, password.Hashed = secret.shaped(recordField, "one line without a colon"), true
	case "text":
		password.Secret = secret.shaped(singleLine, "one line")
	case "RANDOM":
		secret.invalid("remove it, or change the type", "cannot stand beside the type RANDOM")
	default:
		kind.mustBe("hash, text or RANDOM")
		return Password{}, false
	}
	if name.text() == "" || secret.text() == "" && kind.text() != "RANDOM" {
		entry.invalid("give it a name, and a password or the type RANDOM", "is incomplete")
	}
	return password, password.User != "" && (password.Secret != "" || kind.text() == "RANDOM")
}

func readPasswordList(list value) (passwords []Password) {
	if list.is(yamlx.Seq) {
		for _, item := range list.items() {
			passwords = append(passwords, readPasswordList(item)...)
		}
		return passwords
	}
	for line := range strings.Lines(list.text()) {
		switch name, secret, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ":"); {
		case strings.TrimSpace(line) == "":
		case secret == "" || !singleLine().MatchString(secret):
			list.mustBe("lines of name:password")
		case list.isAccountName(name):
			passwords = append(passwords, guessPassword(name, secret))
		}
	}
	return passwords
}

// guessPassword is for the forms that do not say what kind of password they hold.
func guessPassword(user, secret string) Password {
	if secret == "R" || secret == "RANDOM" {
		return Password{User: user}
	}
	return Password{User: user, Secret: secret, Hashed: cryptHash().MatchString(secret)}
}
