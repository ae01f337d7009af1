package boot

import (
	"fmt"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/faulttest"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// A builder keeps two backups of what cloud-init has in /var: /srv/during, which its
// first script makes, and /srv/after. These lines of a clone's user data put them back.
const (
	backUp = "backUp() { mkdir $1; (cd /var; cp -a --parents lib/cloud log/cloud-init*.log $1); }; backUp "

	restoreStatus     = "cp /srv/after/lib/cloud/data/*.json /var/lib/cloud/data/\n"
	restoreOpenStatus = "cp /srv/during/lib/cloud/data/status.json /var/lib/cloud/data/\n"
	restoreResult     = restoreStatus + "ln -sf /var/lib/cloud/data/result.json /run/cloud-init/\n"
	restoreState      = "rm /var/lib/cloud/instance; cp -a /srv/after/lib/cloud /var/lib/\n"
	// restoreFiles is a tool that knows no links, such as aws s3 sync.
	restoreFiles = "cp -rL /srv/after/lib/cloud/data /srv/after/lib/cloud/instances /var/lib/cloud/; cp -r /var/lib/cloud/instances/i-01*/* /var/lib/cloud/instance/\n"
	restoreLogs  = "cp /srv/after/log/* /var/log/\n"
	usedVolume   = "mount --bind /srv/after/lib/cloud /var/lib/cloud"
	scrubConfig  = "rm /var/lib/cloud/instance/cloud-config.txt"
	restartAgent = "pkill -KILL -x liftoff\n"
	// twinScript is every builder's second script.
	twinScript = "touch /srv/twin"
	// slowly stands for the time that a real restore takes, in which the agent sees it start.
	slowly = "sleep 0.6\n"
	// linger gives the agent time to look, even if it must start first.
	linger = "sleep 2\n"
)

func scriptPart(lines string) []string { return []string{"text/x-shellscript", "#!/bin/sh\n" + lines} }
func boothookPart(lines string) []string {
	return []string{"text/cloud-boothook", "#!/bin/sh\n" + lines}
}
func configPart(text string) []string { return []string{"text/cloud-config", text} }

func perBootScript(lines string) string {
	return fmt.Sprintf("write_files: [{path: /var/lib/cloud/scripts/per-boot/a, permissions: '0755', content: %q}]", "#!/bin/sh\n"+lines)
}

func judgedParts(parts ...[]string) launch {
	var all []string
	for _, part := range parts {
		all = append(all, part...)
	}
	return judged(judgedArchive(all...))
}

// builderWithBackups has no logs left, so a clone has never seen those in the backups.
func builderWithBackups(t *testing.T, image container.Image, config string) machine {
	t.Helper()
	builder := judgedParts(scriptPart(backUp+"/srv/during"), scriptPart(twinScript), configPart(config)).boot(t, image)
	builder.must(builder.WaitCloudInit(guesttest.Context(t)))
	builder.sh(backUp + "/srv/after; rm /var/log/cloud-init*.log")
	// The backup is to be longer than the log that it replaces.
	builder.sh("cd /srv/after/log; cat cloud-init.log cloud-init.log >twice; mv twice cloud-init.log")
	builder.stop()
	return builder
}

var (
	jobPart = scriptPart("touch /srv/a /srv/b")
	// quietLog turns off the debug log, from the config stage on.
	quietLog = boothookPart("sed -i s/level=DEBUG/level=WARNING/ /etc/cloud/cloud.cfg.d/05_logging.cfg")
)

func TestRestoredSuccessHidesNoFailure(t *testing.T) {
	const (
		replaced = "another instance"
		removed  = "removed cloud-init's state"
	)
	const emptyVolume = "mount -t tmpfs none /var/lib/cloud; mkdir /var/lib/cloud/data"
	jobConfig := configPart("runcmd: [touch /srv/a /srv/b]")
	cases := map[string]struct {
		launch      launch
		rule, cause string
	}{
		"a result":                   {judgedParts(scriptPart(restoreResult+linger+"exit 5"), jobPart), "script-failed", "status 5"},
		"a result and the logs":      {judgedParts(scriptPart(restoreResult+restoreLogs+linger+"exit 5"), jobPart), "script-failed", "status 5"},
		"a result for a new agent":   {judgedParts(scriptPart(restoreResult+restartAgent+linger+"exit 5"), jobPart), "script-failed", "status 5"},
		"a result with no debug log": {judgedParts(quietLog, scriptPart(restoreResult+linger+"exit 5"), jobPart), "module-failed", "scripts_user"},
		"a result, then a kill":      {judgedParts(scriptPart(restoreResult+"kill -KILL $PPID"), jobPart), "cloud-init-stopped", "without recording a result"},
		"a result in a boothook":     {judgedParts(boothookPart(restoreResult+linger), scriptPart("exit 5")), "script-failed", "status 5"},

		"the state before a script":          {judgedParts(boothookPart(restoreState), jobPart), "script-not-run", replaced},
		"the state before a key":             {judgedParts(boothookPart(restoreState), jobConfig), "module-not-run", replaced},
		"the state between two scripts":      {judgedParts(scriptPart(restoreState), jobPart), "script-not-run", replaced},
		"the state in a per-boot script":     {judgedParts(jobPart, configPart(perBootScript(restoreState))), "script-not-run", replaced},
		"the files before a script":          {judgedParts(configPart(fmt.Sprintf("bootcmd: [%q]", restoreFiles)), jobPart), "script-not-run", replaced},
		"the files between two scripts":      {judgedParts(scriptPart(slowly+restoreFiles), jobPart), "script-not-run", replaced},
		"a used volume in a per-boot script": {judgedParts(jobPart, configPart(perBootScript(slowly+usedVolume))), "script-not-run", replaced},
		"a used volume": {judgedParts(configPart("bootcmd: ["+usedVolume+"]"), jobPart),
			"script-not-run", replaced},
		"an empty volume": {judgedParts(configPart("bootcmd: [" + emptyVolume + "]\nruncmd: [touch /srv/a]")),
			"module-not-run", removed},
		"an empty volume with no debug log": {judgedParts(quietLog, configPart("bootcmd: ["+emptyVolume+"]"), jobPart),
			"script-not-run", removed},
		"no stored config": {judgedParts(configPart("bootcmd: ["+scrubConfig+"]\nruncmd: [touch /srv/c]"), jobPart), "module-not-run", removed},
		"no instances": {judgedParts(configPart("bootcmd: [rm -rf /var/lib/cloud/instances/*]\nruncmd: [touch /srv/a]\n" + perBootScript("true"))),
			"module-not-run", removed},
	}
	onAny(t, func(t *testing.T, image container.Image) {
		builder := builderWithBackups(t, image, "runcmd: [echo the builder]")
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				wantNothingOfTheBuilder(t, c.launch.bootCopy(t, image, builder).wantBrokenRule(c.rule, c.cause))
			})
		}
	})
}

func TestRestoredFailureFailsNoHealthyBoot(t *testing.T) {
	const finishJob = linger + "touch /srv/a /srv/b"
	cases := map[string]launch{
		"a status in a boothook":         judgedParts(boothookPart(restoreStatus+linger), jobPart),
		"an open status in a boothook":   judgedParts(boothookPart(restoreOpenStatus+linger), jobPart),
		"an open status in a script":     judgedParts(scriptPart(slowly+restoreOpenStatus+linger), jobPart),
		"a result":                       judgedParts(scriptPart(restoreResult+linger), jobPart),
		"a result for a new agent":       judgedParts(scriptPart(restoreResult+restartAgent+linger), jobPart),
		"a result with no debug log":     judgedParts(quietLog, scriptPart(restoreResult+linger), jobPart),
		"the logs":                       judgedParts(scriptPart(slowly+restoreLogs+linger), jobPart),
		"the logs in a boothook":         judgedParts(boothookPart(slowly+restoreLogs+linger), jobPart),
		"the logs for a new agent":       judgedParts(scriptPart(restoreLogs+restartAgent+linger), jobPart),
		"the logs appended":              judgedParts(scriptPart("cat /srv/during/log/cloud-init.log >>/var/log/cloud-init.log\n"+linger), jobPart),
		"the logs appended early":        judgedParts(boothookPart(slowly+"cat /srv/after/log/cloud-init.log >>/var/log/cloud-init.log\n"+linger), jobPart),
		"everything in the one script":   judgedParts(scriptPart(slowly + restoreState + restoreLogs + finishJob)),
		"the state in the last script":   judgedParts(scriptPart("true"), scriptPart(slowly+restoreState+finishJob)),
		"the state and the logs removed": judgedParts(scriptPart(slowly + "touch /srv/a /srv/b; rm -rf /var/lib/cloud/instances/*; : >/var/log/cloud-init.log")),
		"the state but for its link":     judgedParts(configPart("bootcmd: [cp -a /srv/after/lib/cloud/data /srv/after/lib/cloud/instances /var/lib/cloud/]\nruncmd: [touch /srv/c]"), jobPart),
		"the stored config removed late": judgedParts(scriptPart(scrubConfig), configPart("runcmd: [touch /srv/a /srv/b]")),
		"the state of a twin":            judgedParts(scriptPart(slowly+restoreState+finishJob), scriptPart(twinScript)),
		"the state with nothing left":    judgedParts(configPart("bootcmd: [touch /srv/a /srv/b, " + usedVolume + "]")),
	}
	onAny(t, func(t *testing.T, image container.Image) {
		builder := builderWithBackups(t, image, faulttest.FailedBuilder)
		for name, l := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				m := l.bootCopy(t, image, builder)
				wantNothingOfTheBuilder(t, m.wantVerdict(report.Success))
				m.sh("test -e /srv/a; test -e /srv/b")
			})
		}
	})
}

func TestStepThatRestoresTheLogsQuotesItsOwn(t *testing.T) {
	step := func(run string) launch {
		return launch{userData: buildSpec(t, signalsWeb+fmt.Sprintf("steps: [{name: app, run: %q}]", run))}
	}
	builder := step("echo the builder; exit 9").boot(t, onOne(t))
	builder.wantVerdict(report.Failure)
	builder.sh("tar -C /var -cf /srv/logs.tar log/liftoff")
	clone := builder.clone(step("echo restoring; tar -C /var -xf /srv/logs.tar; echo no database; exit 3"))
	wantNothingOfTheBuilder(t, clone.wantBrokenRule("step-failed", "status 3; last output: no database"))
}

// The agent then learns of cloud-init's end from systemd, when the reboot has begun.
func TestPowerStateThatTheLogLacks(t *testing.T) {
	t.Parallel()
	for name, part := range map[string][]string{
		"no debug log": quietLog,
		"half a copy":  scriptPart("cp -a /var/log /srv/log; echo /srv/log /var/log none bind >>/etc/fstab; mount /var/log\n" + restartAgent + linger),
	} {
		t.Run(name, func(t *testing.T) {
			onAny(t, func(t *testing.T, image container.Image) {
				judgedParts(part, jobPart, configPart("power_state: {mode: reboot, condition: true}")).boot(t, image).wantVerdict(report.Success)
			})
		})
	}
}
