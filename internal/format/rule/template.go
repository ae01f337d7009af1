package rule

// The rules about a CloudFormation template.
var (
	InvalidTemplate        = template.error("invalid-template", "The template has no `Resources`, or a resource has no `Type`.")
	InvalidJSON            = template.error("invalid-json", "A JSON template cannot be parsed.")
	NotEvaluated           = template.note("not-evaluated", "Something is skipped since only a deployment can tell what it gives: a macro, `Fn::Transform`, `Fn::ForEach`, a module, a `!Rain::` tag, or user data that is a parameter.")
	UnknownReference       = template.error("unknown-reference", "A `${NAME}` in `Fn::Sub`, a `Ref` or an `Fn::GetAtt` in user data or Init metadata names nothing, so CloudFormation refuses the template. The shell's own is written `${!NAME}`.")
	UnsubstitutedReference = template.warning("unsubstituted-reference", "A `${NAME}` names a parameter or resource but is not under `Fn::Sub`, so the instance gets it as written, and a shell makes it empty. That holds for every script, file and name of a spec.")
	UserDataNotBase64      = template.error("user-data-not-base64", "`UserData` is plain text, and EC2 takes only base64.")
	SecretInUserData       = template.warning("secret-in-user-data", "A `NoEcho` parameter, or a `{{resolve:secretsmanager:…}}` or `{{resolve:ssm-secure:…}}` reference, goes into user data, where nothing hides it.")
	NeverSignalled         = template.warning("never-signalled", "A `CreationPolicy`, rolling update or wait condition waits, and nothing in the template signals it. It is no error, since an agent in the image or a downloaded script may.")
	SignalNotAwaited       = template.error("signal-not-awaited", "A signal goes to a resource or handle that nothing waits on, so a failed boot goes unnoticed. An error where the resource is of a type that cannot wait, such as a launch template.")
	SignalUnknownResource  = template.error("signal-unknown-resource", "A signal names no logical id of the template. A warning where it may be meant for another stack.")
	SignalLiteralStack     = template.warning("signal-literal-stack", "A signal spells out its stack's name, so a stack of any other name never gets it. The CDK deploys under the name that it writes, so its templates pass.")
	SignalHandleAsResource = template.error("signal-handle-as-resource", "A wait handle is given as `--resource`, or something else as the handle's URL. A warning where `--resource` names a wait condition that has a handle.")
	DeadlineOutlastsWait   = template.warning("deadline-outlasts-wait", "CloudFormation stops waiting before the plan's deadline, so a boot that hangs is rolled back with no cause and no report. Likewise a launch hook, which heartbeats hold for at most 100 times its `HeartbeatTimeout`.")
	WaitTooShort           = template.warning("wait-too-short", "CloudFormation waits less than a minute for an instance to boot and signal.")
	NoCreationPolicy       = template.note("no-creation-policy", "An instance or group has user data and no `CreationPolicy`, so the stack completes whether or not the boot works.")
	LauncherNotAwaited     = template.note("launcher-not-awaited", "A fleet, group or instance shares its user data with another, and the stack does not wait for it. Its failed boots go unnoticed, and any signal that it sends may be meant for the other.")
)

// The rules about the options of AWS's helpers, which hold outside a template too.
var (
	SignalBadOption = Signals.error("signal-bad-option", "`cfn-signal` refuses or misreads its options, such as `-resource` with one dash, or `-s` and `-r`, which mean stack and resource only to `cfn-init`. A warning where the call may not be reached, or may still send.")
	MissingRegion   = Signals.warning("missing-region", "`cfn-signal` or `cfn-init` names a stack and no `--region`, so AWS's own looks in us-east-1. liftoff's finds the region, so user data that has a plan or names liftoff passes.")
)

// The rules about what surrounds an instance in a template. Wiring applies them too.
var (
	AgentMissing        = template.error("agent-missing", "The user data has a plan and no `agent` to download, and the image is one that AWS publishes, which has none. A warning where that image is only a parameter's default, where no template is given, and where `agent` lacks the image's architecture.")
	NoInstanceProfile   = template.error("no-instance-profile", "The plan calls AWS, and the instance has no role. A warning where the boot can succeed all the same: for a report, or for an agent that the image may have.")
	MissingPermission   = template.warning("missing-permission", "The role is written out in the template, and no statement allows a call that the plan makes. It is no error, since a policy elsewhere may.")
	UnknownAttribute    = template.error("unknown-attribute", "User data refers to an attribute that the resource's type lacks, so CloudFormation refuses the template. Only common types are known, and it is a warning for those whose list is known in part.")
	WrongReference      = template.error("wrong-reference", "A reference gives another kind of text than its key takes, such as a bucket's bare name for `report.s3`, so the agent refuses the plan. A warning where that is only a parameter's default, and for a target group that the group is not attached to.")
	UnknownHook         = template.warning("unknown-hook", "`signal.lifecycle_hook` names no launch hook that the template gives the group.")
	CreatedAfterBoot    = template.warning("created-after-boot", "A volume attachment, an address or a lifecycle hook is created only after the instance has signalled, so the boot cannot count on it. A note for user data that has no plan.")
	WaitConditionUpdate = template.warning("wait-condition-update", "A wait condition's `Count` or `Timeout` can change, or wiring changes it. CloudFormation cannot update a wait condition, so the stack rolls back.")
	WarmPoolNotUpdated  = template.warning("warm-pool-not-updated", "A group has a warm pool and a rolling update, which replaces only the instances in service. The pool keeps the old user data.")
	SignalFromOutside   = template.warning("signal-from-outside", "A node of an EKS managed group signals a resource. EKS launches it, so it may not count as the stack's own, and its role is not seen to have `cloudformation:SignalResource`.")
	SignalWrongID       = template.warning("signal-wrong-id", "A signal to an instance or a group has an id that is not the instance's. AWS asks for that id, and the stack may time out on any other.")
	TagNotInMetadata    = template.warning("tag-not-in-metadata", "`InstanceMetadataTags` is enabled, and the key of a tag has a slash or a space, as `kubernetes.io/cluster/NAME` does. EC2 refuses to launch such an instance.")
	TemplateTooLarge    = template.warning("template-too-large", "The template has more than 1,000,000 bytes, which CloudFormation refuses unless a tool shrinks it on the way.")
)

// The rules of wiring user data into a template.
var (
	WireCount   = wiring.fixed("wire-count")
	WireCycle   = wiring.fixed("wire-cycle")
	WireInit    = wiring.fixed("wire-init")
	WireRef     = wiring.fixed("wire-ref")
	WireReplace = wiring.fixed("wire-replace")
	WireRole    = wiring.fixed("wire-role")
	WireShape   = wiring.fixed("wire-shape")
	WireShared  = wiring.fixed("wire-shared")
	WireSize    = wiring.fixed("wire-size")
	WireTarget  = wiring.fixed("wire-target")
	WireTimeout = wiring.fixed("wire-timeout")
	WireWait    = wiring.fixed("wire-wait")
)

// The rules of importing user data.
var (
	ImportSecret       = importing.fixed("import-secret").AsWarning()
	ImportUntranslated = importing.fixed("import-untranslated").AsWarning()
)
