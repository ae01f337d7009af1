package rule

// The rules about what lint is given.
var (
	UnreadKind = envelope.error("unread-kind", "The file is of a kind that liftoff knows and does not read, such as `main.tf`. The hint says what to give instead. In a folder, it is a note.")
	NoUserData = envelope.warning("no-user-data", "Nothing in a folder was found to hold user data, so nothing was checked.")
)
