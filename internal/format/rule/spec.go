package rule

// The rules about secrets in user data.
var (
	PrivateKey    = secrets.warning("private-key", "User data holds a private key. Any process on the instance can read it, as can anyone who may describe the instance or its template.")
	AccessKey     = secrets.warning("access-key", "User data holds an AWS access key.")
	PlainPassword = secrets.warning("plain-password", "User data holds a password or token as plain text: in `password`, `plain_text_passwd` or `chpasswd`, in a variable or a written file's setting named like one, piped to `passwd` or `chpasswd`, or in a URL.")
)

// The rule for an image without cloud-init.
var (
	StandaloneUnsupported = standalone.error("standalone-unsupported", "With `--standalone`: the agent [cannot do this](standalone.md#what-is-supported) without cloud-init.")
)

// The rules about a spec and its build.
var (
	SpecVersion       = spec.error("spec-version", "The spec gives no version, or one that this liftoff does not read.")
	InvalidValue      = spec.error("invalid-value", "A key of the spec has a value that it cannot take.")
	UnknownTarget     = spec.error("unknown-target", "There is no such target.")
	NoTarget          = spec.warning("no-target", "A spec has `eks` and names no target, so it is built for a self-managed node. A note if it gives the cluster.")
	UnreadableFile    = spec.error("unreadable-file", "A file is missing, unreadable or outside the spec's folder.")
	UnfilledRef       = spec.error("unfilled-ref", "Nothing gives a `{ref: NAME}` its value.")
	UnusedSet         = spec.error("unused-set", "Nothing refers to a name given with `--set`.")
	UnknownRule       = spec.warning("unknown-rule", "`allow` names an id that is no rule, or a rule that cannot be allowed, so it accepts nothing.")
	InvalidLock       = spec.error("invalid-lock", "The agent is locked, and `liftoff.lock` is missing, damaged or too new.")
	InvalidPlan       = spec.error("invalid-plan", "A step, check, secret or signal's destination cannot work as it is written.")
	SelfSignal        = spec.error("self-signal", "A script signals beside a plan, with `cfn-signal`, `liftoff signal`, `liftoff exec`, `aws cloudformation signal-resource` or `curl` to a wait handle, so SUCCESS could leave before the agent's verdict.")
	ExistingPlan      = spec.error("existing-plan", "An input already has a plan. It is carried over unless it conflicts with this build's.")
	WindowsScript     = spec.warning("windows-script", "A script under `files` is copied with CRLF or a byte order mark, and Linux cannot run it so.")
	UnrenderedSecret  = spec.warning("unrendered-secret", "A file has `${NAME}` for a secret, but is not [rendered](../guides/files.md#rendering) or its entry does not name that secret, so that text stays as it is.")
	UnusedSecret      = spec.warning("unused-secret", "No step or file names a secret, so it is never fetched. A step gets only those that its own `secrets` lists, and a part gets none.")
	UnsupportedOnNode = spec.error("unsupported-on-node", "The spec has something that its [family of node](../guides/eks.md#bottlerocket) cannot take.")
	JoinUnchecked     = spec.warning("join-unchecked", "A node signals without the check `node_ready` or `node_registered`, so SUCCESS does not mean that it has joined.")
	UnwritablePart    = spec.error("unwritable-part", "A part cannot be written so that cloud-init reads it back unchanged.")
)
