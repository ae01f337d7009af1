package ccsubset

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// User is an account. What is empty is left to useradd.
type User struct {
	Name string
	// Default marks the image's default user.
	Default bool

	// These count only for a user that does not exist yet.
	UID, Comment, Home, Shell, PrimaryGroup string
	ExpiryDate, InactiveDays, SELinuxUser   string
	Groups                                  []string
	CreateGroups                            bool
	System, NoHome, NoUserGroup, NoLogInit  bool
	FirstHash                               string

	// Hash takes the place of PlainPassword, and either that of FirstHash.
	Hash, PlainPassword string
	Locked              bool
	// Sudo holds lines of sudoers, less the name.
	Sudo []string
	Keys []AuthorizedKey
	// Redirect tells whoever comes with the launch key to log in as the default user.
	Redirect bool
}

// FullSudo is the rule that allows everything without a password.
const FullSudo = "ALL=(ALL) NOPASSWD:ALL"

const defaultEntry = "default"

var (
	singleLine   = lazyregexp.New(`^[^\x00\r\n]*$`)
	recordField  = lazyregexp.New(`^[^\x00\r\n:]*$`)
	recordPath   = lazyregexp.New(`^/[^\x00\r\n:]*$`)
	accountID    = lazyregexp.New(`^\d{1,10}$`)
	numberOfDays = lazyregexp.New(`^(-1|\d+)$`)
	expiryDate   = lazyregexp.New(`^(-1|\d+|\d{4}-\d\d?-\d\d?)$`)
)

// profile is the mappings that describe one user. The first to have a key decides.
type profile []value

// get also takes the spelling with hyphens.
func (p profile) get(key string) value {
	var found value
	for _, layer := range p {
		if v := layer.get(key, strings.ReplaceAll(key, "_", "-")); found.node == nil {
			found = v
		}
	}
	return found
}

// roster gathers the entries of users, of which several may have one name.
type roster struct {
	names   []string
	entries map[string]profile
}

func (r *roster) add(name string, entries ...value) {
	if _, listed := r.entries[name]; !listed {
		r.names = append(r.names, name)
	}
	r.entries[name] = append(r.entries[name], entries...)
}

func (r *roster) addAll(users value) {
	switch {
	case users.node == nil:
		r.add(defaultEntry)
	case users.is(yamlx.Map):
		for _, entry := range users.byKey() {
			switch name := entry.key.text(); {
			case !entry.key.isAccountName(name):
			case entry.is(yamlx.Map):
				r.add(name, entry.value)
			case entry.flag(true):
				r.add(name)
			}
		}
	case users.is(yamlx.Seq):
		for _, item := range users.items() {
			r.addItem(item)
		}
	default:
		for _, name := range slices.Sorted(slices.Values(users.accountNames())) {
			r.add(name)
		}
	}
}

func (r *roster) addItem(item value) {
	if !item.is(yamlx.Map) {
		for _, name := range item.accountNames() {
			r.add(name)
		}
		return
	}
	name := item.get("name")
	if text := cmp.Or(name.text(), defaultEntry); name.isAccountName(text) {
		r.add(text, item)
	} else {
		// Its other keys are not the mistake.
		readUser("", profile{item})
	}
}

func readUsers(top value, stockName string) (users []User) {
	listed := roster{entries: map[string]profile{}}
	listed.addAll(top.get("users"))
	if user := top.get("user"); user.is(yamlx.Bool) {
		user.mustBe("a name or a mapping")
	} else if user.is(yamlx.Map) || user.text() != "" {
		listed.add(defaultEntry)
	}
	standard := readDefaultUser(top, listed.entries, stockName)
	_, hasDefault := listed.entries[defaultEntry]
	for _, name := range listed.names {
		if name == defaultEntry || hasDefault && name == standard.Name {
			continue
		}
		entries := listed.entries[name]
		users = append(users, readUser(name, entries))
		if users[len(users)-1].Redirect && !hasDefault {
			entries.get("ssh_redirect_user").invalid("add default to users", "has no default user to point to")
		}
	}
	if hasDefault {
		// cloud-init makes it last, which decides the ids.
		users = append(users, standard)
	}
	return users
}

// readDefaultUser lays the key user, and then the entries of users, over the image's.
func readDefaultUser(top value, entries map[string]profile, stockName string) User {
	var own profile
	name := top.get("user")
	if name.is(yamlx.Map) {
		own, name = profile{name}, name.get("name")
	}
	image := profile{top.get("system_info").get("default_user")}
	if imageName := image.get("name"); name.text() == "" || name.is(yamlx.Bool) {
		name = imageName
	}
	text := cmp.Or(name.text(), stockName)
	if !name.isAccountName(text) {
		text = stockName
	}
	if !image[0].isPartlyTheImages() {
		image = append(image, stockUser(top.reader))
	}
	user := readUser(text, slices.Concat(own, entries[text], entries[defaultEntry], image))
	// Of the groups, only those of the key user take the place of the image's.
	user.Groups = slices.Concat(user.Groups, slices.Concat(own, image).get("groups").accountNames())
	user.Default, user.Groups = true, slices.Compact(slices.Sorted(slices.Values(user.Groups)))
	return user
}

// isPartlyTheImages reports whether a mapping has a value that the user did not write.
func (v value) isPartlyTheImages() bool {
	return v.is(yamlx.Map) && slices.ContainsFunc(v.node.Pairs, func(pair yamlx.Pair) bool { return !v.reader.fromUser[pair.Value] })
}

func stockUser(r *reader) value {
	text := func(s string) *yamlx.Node { return yamlx.String(s, diag.Position{}) }
	return value{r, &yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{
		{Key: text("shell"), Value: text("/bin/bash")},
		{Key: text("sudo"), Value: text(FullSudo)},
	}}, "system_info.default_user"}
}

func readUser(name string, p profile) User {
	const field, path = "one line without a colon", "an absolute path without a colon"
	user := User{
		Name:          name,
		UID:           p.get("uid").shaped(accountID, "a whole number"),
		Comment:       p.get("gecos").shaped(recordField, field),
		Home:          p.get("homedir").shaped(recordPath, path),
		Shell:         p.get("shell").shaped(recordPath, path),
		PrimaryGroup:  p.get("primary_group").shaped(accountName, "the name of a group"),
		ExpiryDate:    p.get("expiredate").shaped(expiryDate, "a date such as 2040-01-31"),
		InactiveDays:  p.get("inactive").shaped(numberOfDays, "a number of days"),
		SELinuxUser:   p.get("selinux_user").shaped(accountName, "the name of an SELinux user"),
		Groups:        p.get("groups").accountNames(),
		CreateGroups:  p.get("create_groups").flag(true),
		System:        p.get("system").flag(false),
		NoUserGroup:   p.get("no_user_group").flag(false),
		NoLogInit:     p.get("no_log_init").flag(false),
		FirstHash:     p.get("passwd").shaped(recordField, field),
		Hash:          p.get("hashed_passwd").shaped(recordField, field),
		PlainPassword: p.get("plain_text_passwd").shaped(singleLine, "one line"),
		Locked:        p.get("lock_passwd").flag(true),
		Sudo:          readSudo(p.get("sudo")),
	}
	user.NoHome = p.get("no_create_home").flag(false) || user.System
	keys, redirect := p.get("ssh_authorized_keys"), p.get("ssh_redirect_user")
	user.Keys = readAuthorizedKeys(keys)
	user.Redirect = redirect.isSet() && redirect.node.Text == defaultEntry || redirect.flag(false)
	const homeless = "needs a home folder, and system or no_create_home leaves it out"
	switch {
	case user.Redirect && len(user.Keys) > 0:
		redirect.invalid("remove one of the two", "cannot stand beside ssh_authorized_keys")
	case user.NoHome && user.Redirect:
		redirect.invalid("remove one of the two", homeless)
	case user.NoHome && len(user.Keys) > 0:
		keys.invalid("remove one of the two", homeless)
	}
	return user
}

func readSudo(v value) (rules []string) {
	switch {
	case v.is(yamlx.Seq):
		for _, item := range v.items() {
			rules = append(rules, readSudo(item)...)
		}
	case v.is(yamlx.Bool):
		if v.flag(false) {
			v.mustBe("a rule such as " + FullSudo)
		}
	default:
		if rule := v.shaped(singleLine, "one line, or a list of rules"); rule != "" {
			rules = []string{rule}
		}
	}
	return rules
}
