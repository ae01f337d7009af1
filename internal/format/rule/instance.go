package rule

// What the agent finds of the user data's work, which may be intended.
var (
	ScriptFailed         = instance.allowable("script-failed")
	BoothookFailed       = instance.allowable("boothook-failed")
	CfnInitFailed        = instance.allowable("cfn-init-failed")
	ModuleFailed         = instance.allowable("module-failed")
	ModuleWarning        = instance.allowable("module-warning")
	PartDropped          = instance.allowable("part-dropped")
	PartGarbled          = instance.allowable("part-garbled")
	UserDataUnread       = instance.allowable("user-data-unread")
	IncludeFailed        = instance.allowable("include-failed")
	CloudInitInterrupted = instance.allowable("cloud-init-interrupted")
	CloudInitStopped     = instance.allowable("cloud-init-stopped")
	FailureSignalled     = instance.allowable("failure-signalled")
	SignalNotSent        = instance.allowable("signal-not-sent")
	NodeadmFailed        = instance.allowable("nodeadm-failed")
	KubeletFailed        = instance.allowable("kubelet-failed")
)

// What ends the agent's own work, so that there is nothing to go on with.
var (
	StepFailed        = instance.fixed("step-failed")
	FileFailed        = instance.fixed("file-failed")
	CheckFailed       = instance.fixed("check-failed")
	SecretUnavailable = instance.fixed("secret-unavailable")
	AssetUnavailable  = instance.fixed("asset-unavailable")
	DeadlinePassed    = instance.fixed("deadline-passed")
	PoweredOff        = instance.fixed("powered-off")
	PlanUnreadable    = instance.fixed("plan-unreadable")
	DefaultsInvalid   = instance.fixed("defaults-invalid")
	AgentNotStarted   = instance.fixed("agent-not-started")
	AgentCrashed      = instance.fixed("agent-crashed")
	JournalUnwritable = instance.fixed("journal-unwritable")
	CloudInitAbsent   = instance.fixed("cloud-init-absent")
	StageInterrupted  = instance.fixed("stage-interrupted")
)

// NoSignal is a verdict that only a rehearsal gives.
var NoSignal = rehearsal.fixed("no-signal")
