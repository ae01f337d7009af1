//go:build linux

package cloudinit

// course is how far cloud-init has come in this boot. Only the log and systemd can tell
// that a stage is over: user data may put any status file or result back from a backup.
type course struct {
	// begun is either ended or the stage after it.
	begun, ended stage
	// unitFailed has the stages that only a failed unit shows to be over.
	unitFailed perStage[bool]
}

func (c *course) begin(stage stage) {
	if stage > c.begun {
		c.begun, c.ended = stage, stage-1
	}
}

func (c *course) end(stage stage) { c.begun, c.ended = max(c.begun, stage), max(c.ended, stage) }

// statusSieve keeps what this boot has written to the status file, in which a stage
// leaves an earlier boot's entries alone until it gets to them. It goes by the order
// of the stages and never by their times, since user data may set the clock.
type statusSieve struct {
	course
	own status
	// oldErrors counts the errors that the stages yet to end had at the first look.
	oldErrors perStage[int]
	hasLooked bool
}

// sift takes what is new in a file that fits the course. One that does not is ahead of
// the other witnesses, or is not cloud-init's own: a script has restored it, or has run a
// stage again. The course and logged must have been read before the file.
func (s *statusSieve) sift(file status, logged loggedBoot) (fits bool) {
	// Nothing of the user's runs between stages, or before the network stage.
	if file.running <= max(s.ended+1, networkStage) {
		s.begin(file.running)
	}
	if file.running == noStage && s.begun == localStage {
		s.end(localStage)
	}
	// A stage ends by writing the whole file from memory.
	atRest := file.running == noStage && s.begun == s.ended
	if !atRest && file.running != s.begun {
		return false
	}
	s.countOldErrors(file, logged)
	for _, stage := range allStages {
		entry, own := file.stages[stage], &s.own.stages[stage]
		killed := logged.cutOff[stage] || s.unitFailed[stage] && len(entry.Errors) == 0
		switch {
		case stage > s.begun, logged.skipped[stage]:
			*own = stageStatus{}
		case own.Finished != 0 && !atRest:
			// It stands, since the file may be a backup that was made during the same stage.
		case stage == file.running, killed:
			*own = stageStatus{Start: entry.Start}
		default:
			if *own = entry; entry.inUptime() {
				own.Errors = entry.Errors[min(s.oldErrors[stage], len(entry.Errors)):]
			}
			if stage <= networkStage && own.Finished != 0 {
				s.own.datasource = file.datasource
			}
		}
	}
	return true
}

func (s *statusSieve) countOldErrors(file status, logged loggedBoot) {
	inherited := !s.hasLooked && (logged.skipped[localStage] || !file.hasBegun(localStage))
	s.hasLooked = true
	for _, stage := range allStages {
		if inherited && (stage > s.begun || stage == file.running) {
			s.oldErrors[stage] = len(file.stages[stage].Errors)
		}
	}
}
