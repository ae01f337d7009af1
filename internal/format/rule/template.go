package rule

// The rules about a CloudFormation template.
var (
	InvalidTemplate        = template.error("invalid-template", "The template has no `Resources`, or a resource has no `Type`.")
	InvalidJSON            = template.error("invalid-json", "A JSON template cannot be parsed.")
	NotEvaluated           = template.note("not-evaluated", "Something is skipped since only a deployment can tell what it gives: a macro, `Fn::Transform`, `Fn::ForEach`, a module, a `!Rain::` tag, or user data that is a parameter.")
	UnknownReference       = template.error("unknown-reference", "A `${NAME}` in `Fn::Sub`, a `Ref` or an `Fn::GetAtt` in user data names nothing, so CloudFormation refuses the template. The shell's own is written `${!NAME}`.")
	UnsubstitutedReference = template.warning("unsubstituted-reference", "A `${NAME}` names a parameter or resource but is not under `Fn::Sub`, so the instance gets it as written, and a shell makes it empty.")
	UserDataNotBase64      = template.error("user-data-not-base64", "`UserData` is plain text, and EC2 takes only base64.")
	SecretInUserData       = template.warning("secret-in-user-data", "A `NoEcho` parameter, or a `{{resolve:secretsmanager:…}}` or `{{resolve:ssm-secure:…}}` reference, goes into user data, where nothing hides it.")
	NeverSignalled         = template.warning("never-signalled", "A `CreationPolicy`, rolling update or wait condition waits, and nothing in the template signals it. It is no error, since an agent in the image or a downloaded script may.")
	SignalNotAwaited       = template.error("signal-not-awaited", "A signal goes to a resource or handle that nothing waits on, so a failed boot goes unnoticed. An error where the resource is of a type that cannot wait, such as a launch template.")
	SignalUnknownResource  = template.error("signal-unknown-resource", "A signal names no logical id of the template. A warning where it may be meant for another stack.")
	SignalLiteralStack     = template.warning("signal-literal-stack", "A signal spells out its stack's name, so a stack of any other name never gets it. The CDK deploys under the name that it writes, so its templates pass.")
	SignalHandleAsResource = template.error("signal-handle-as-resource", "A wait handle is given as `--resource`, or something else as the handle's URL. A warning where `--resource` names a wait condition that has a handle.")
	DeadlineOutlastsWait   = template.warning("deadline-outlasts-wait", "CloudFormation stops waiting before the plan's deadline, so a boot that hangs is rolled back with no cause and no report.")
	NoCreationPolicy       = template.note("no-creation-policy", "An instance or group has user data and no `CreationPolicy`, so the stack completes whether or not the boot works.")
	LauncherNotAwaited     = template.note("launcher-not-awaited", "A fleet, group or instance shares its user data with another, and the stack does not wait for it. Its failed boots go unnoticed, and any signal that it sends may be meant for the other.")
)

// The rules of wiring user data into a template.
var (
	WireCount   = wiring.fixed("wire-count")
	WireCycle   = wiring.fixed("wire-cycle")
	WireRef     = wiring.fixed("wire-ref")
	WireReplace = wiring.fixed("wire-replace")
	WireShape   = wiring.fixed("wire-shape")
	WireShared  = wiring.fixed("wire-shared")
	WireSize    = wiring.fixed("wire-size")
	WireTarget  = wiring.fixed("wire-target")
	WireTimeout = wiring.fixed("wire-timeout")
	WireWait    = wiring.fixed("wire-wait")
)
