package rule

// The rules about shell scripts.
var (
	ShellSyntax       = Shell.error("shell-syntax", "The shell cannot parse the script, and stops when it reaches the mistake. Text after a top-level `exit` is not read. A script that is written and then run, a `sh -c` argument and a here-document fed to a shell get this rule and the others too. A warning where bash may accept it, as with a here-document that runs to the end.")
	BadShebang        = Shell.error("bad-shebang", "The `#!` line cannot work: Linux searches no PATH for its program, and passes all that follows as one argument.")
	Bashism           = Shell.warning("bashism", "A script for `/bin/sh`, which includes `runcmd` and `bootcmd`, uses something that only bash has. It works on Amazon Linux, and breaks on Debian and Ubuntu.")
	WaitsForCloudInit = Shell.error("waits-for-cloud-init", "cloud-init waits for its scripts, so one that waits for cloud-init, or starts a unit ordered after it, hangs for ever. A warning where a start of `ecs` may not be reached, or has a limit.")
	EarlyUnitStart    = Shell.warning("early-unit-start", "A boothook or `bootcmd` waits for a unit to start. On Debian and Ubuntu ordinary units start only after that stage, so it hangs.")
	RebootInScript    = Shell.warning("reboot-in-script", "A script reboots or powers off. cloud-init never runs the rest, and the next boot reports success. The agent makes it a FAILURE.")
	UncheckedCommand  = Shell.warning("unchecked-command", "A command can fail and the script still succeed: there is no `set -e`, or it stands left of `&&`, or `export` or `local` hides its status.")
	UncheckedPipeline = Shell.warning("unchecked-pipeline", "Without `pipefail` a pipeline has the status of its last command, so `curl … | sh` succeeds when the download fails.")
	UnsetVariable     = Shell.warning("unset-variable", "A script reads a variable that has no value there: `HOME` or `USER`, which cloud-init does not set; another program's variable in a here-document whose word is not quoted; one that the outer script does not export; or one of the spec's `env` without sourcing `/etc/liftoff/env`.")
	DeadStatusCheck   = Shell.warning("dead-status-check", "A script tests `$?` after a command whose failure has already ended it, under `set -e`. The retry or the error message never runs.")
	TracedSecret      = Shell.warning("traced-secret", "A script fetches a secret while `set -x` is on, so the value is printed. cloud-init's output goes to its log and to the console, which `ec2:GetConsoleOutput` reads.")
	CurlWithoutFail   = Shell.warning("curl-without-fail", "`curl` succeeds on an HTTP error, and saves or pipes the error page.")
	PackagePrompt     = Shell.warning("package-prompt", "A package manager will ask a question that nobody can answer, and give up.")
	PackageLock       = Shell.warning("package-lock", "`apt-get` fails at once if the image's own first-boot updates hold the lock, so the boot fails now and then.")
)

// The rules about a signal's way through a script.
var (
	SignalUnreachableOnFailure = Signals.error("signal-unreachable-on-failure", "`set -e`, an `exit` or `&&` keeps a failing script from its signal, so the stack waits for its timeout. A warning where the command that fails is one that the signal itself needs.")
	SignalWrongStatus          = Signals.error("signal-wrong-status", "The signal takes `$?` from no command, or from one that hides the failure before it, such as `echo`, an assignment, `local`, `| tee` or `&`.")
	SignalFixedSuccess         = Signals.warning("signal-fixed-success", "The script signals SUCCESS whatever has failed, and never FAILURE.")
	SignalIgnoresFailure       = Signals.warning("signal-ignores-failure", "An earlier command can fail unnoticed, and the script still signals SUCCESS. In a script that signals, this stands for `unchecked-command` and `unchecked-pipeline`.")
)
