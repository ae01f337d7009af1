package boot

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var (
	strikeCount = flag.Int("strikes", 30, "how many kills and power cuts to deal")
	strikeSeed  = flag.Uint64("strike-seed", 4, "the seed of the boots and of their moments")
)

// A strike is a power cut, or else a SIGKILL for the agent.
type strike struct {
	powerCut bool
	delay    time.Duration
}

// A trial is one instance's way to its verdict.
type trial struct {
	image                                       string
	noCloudInit, stock, assets, cfnInit, broken bool
	// landmark is the file whose appearance starts the first delay, so that the
	// moments cover the whole boot on a machine of any speed.
	landmark string
	// cloned makes the first strike end a builder, and the others hit its clone.
	cloned  bool
	strikes []strike
}

func drawTrial(random *rand.Rand, mostStrikes int) trial {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	c := trial{noCloudInit: oneIn(2), assets: oneIn(2), cfnInit: oneIn(2), broken: oneIn(4), cloned: oneIn(4)}
	images := container.ImageNames()
	landmarks := []string{"/run/liftoff/journal.json", "/etc/liftoff/env", "/srv/script", "/srv/a", "/srv/b"}
	if c.cfnInit {
		landmarks = append(landmarks, "/srv/init")
	}
	if !c.noCloudInit {
		images, landmarks, c.stock = append(images, container.AL2023Like), append(landmarks, "/run/cloud-init/status.json"), oneIn(3)
	}
	c.image, c.landmark = images[random.IntN(len(images))], landmarks[random.IntN(len(landmarks))]
	// An agent that has died five times gives up.
	for range min(1+random.IntN(4), mostStrikes) {
		c.strikes = append(c.strikes, strike{oneIn(2), time.Duration(random.IntN(250)) * time.Millisecond})
	}
	c.strikes[0].powerCut = c.strikes[0].powerCut || c.cloned
	return c
}

func TestStruckAtRandomMomentsOfARealBoot(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	tally := map[string]int{}
	count := func(what string) {
		mu.Lock()
		defer mu.Unlock()
		tally[what]++
	}
	t.Cleanup(func() { t.Log(tally) })

	random := rand.New(rand.NewPCG(*strikeSeed, 0))
	for run, left := 0, *strikeCount; left > 0; run++ {
		c := drawTrial(random, left)
		left -= len(c.strikes)
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			t.Parallel()
			t.Logf("%+v", c)
			c.run(t, count)
		})
	}
}

// traced is a command that shows how often it started, and whether it ended.
func traced(name string) string {
	return fmt.Sprintf("echo start >>/srv/%[1]s; sleep 0.2; echo end >>/srv/%[1]s", name)
}

const (
	ranOnce     = "start\nend\n"
	trialStatus = "status 9"
)

var trialPage = strings.Repeat("a line of a large page\n", 100_000)

func (c trial) launch(t *testing.T) launch {
	t.Helper()
	spec := fmt.Sprintf("parts: [{content: %q}]\nsteps:\n- {name: a, retries: 4, run: %q}\n", "#!/bin/sh\n"+traced("script")+"\n", traced("a"))
	if c.cfnInit {
		metadata := fmt.Sprintf(`{"AWS::CloudFormation::Init": {"config": {"files": {"/srv/init.conf": {"content": "whole"}}, "commands": {"trace": {"command": %q}}}}}`, traced("init"))
		spec += fmt.Sprintf("- {name: init, retries: 4, run: %q}\n", "echo '"+metadata+"' >/srv/metadata.json; liftoff cfn-init /srv/metadata.json")
	}
	last := traced("b")
	if c.broken {
		last += "; exit 9"
	}
	spec += fmt.Sprintf("- {name: b, run: %q}\n", last)
	if c.stock {
		spec += "agent: " + agentFrom("s3://artifacts/agent", agentBytes(t)) + "\n"
	}

	l, bucket := withBucket(newAccount())
	if c.assets {
		l, bucket = withAssets(t, spec+"files: [{source: site, path: /srv/site}]\n", map[string]string{"site/page": trialPage})
	} else {
		l.userData = buildSpec(t, signalsWeb+spec)
	}
	if c.stock {
		bucket.Put("agent", agentBytes(t))
	}
	l.noAgent, l.guest.NoCloudInit = c.stock, c.noCloudInit
	return l
}

func (c trial) run(t *testing.T, count func(what string)) {
	t.Helper()
	image, strikes := guesttest.Image(t, c.image), c.strikes
	m := c.launch(t).boot(t, image)
	m.awaitFile(c.landmark)
	if c.cloned {
		time.Sleep(strikes[0].delay)
		m.must(m.PowerCut(guesttest.Context(t)))
		count("power cuts of a builder")
		builder, heard := m.stack, len(m.stack.Signals())
		defer func() {
			if signals := builder.Signals(); len(signals) > max(heard, 1) {
				t.Errorf("the builder's stack got %+v", signals)
			}
		}()
		m, strikes = c.bootClone(m), strikes[1:]
		m.awaitFile(c.landmark)
	}

	var powerWasCut bool
	doneTraces := map[string]string{}
	for _, s := range strikes {
		time.Sleep(s.delay)
		kind, moment := "kills", " before the signal"
		cut := s.powerCut || !m.killAgent()
		if cut {
			m.must(m.PowerCut(guesttest.Context(t)))
			kind, powerWasCut = "power cuts", true
		}
		if len(m.stack.Signals()) > 0 {
			moment = " after the signal"
		}
		count(kind + moment)
		m.noteDoneSteps(doneTraces)
		if cut {
			m.must(m.Start(guesttest.Context(t)))
			m.awaitAgent()
		}
	}

	_, err := m.stack.WaitSignals(guesttest.Context(t), 1)
	m.must(err)
	r := m.status()
	count(strings.TrimSpace(fmt.Sprint("verdicts ", r.Verdict, " ", r.Rule)))
	m.checkOneVerdict(r)
	for name, trace := range doneTraces {
		m.wantFile(name, trace)
	}
	c.checkVerdictIsRight(m, r, len(strikes) > 0, powerWasCut)
}

// bootClone takes the builder's traces away, so that only the clone's own work counts.
func (c trial) bootClone(builder machine) machine {
	builder.t.Helper()
	l := c.launch(builder.t)
	l.guest.Prepare = func(root string) error {
		srv := filepath.Join(root, "srv")
		if err := os.RemoveAll(srv); err != nil {
			return err
		}
		return os.Mkdir(srv, 0o755)
	}
	return builder.startClone(l)
}

// killAgent waits for an agent to kill. It is false if the agent has ended for good.
func (m machine) killAgent() bool {
	m.t.Helper()
	const script = `until pid=$(systemctl show -p MainPID --value liftoff) && [ "$pid" != 0 ] && kill -KILL "$pid"; do
	[ "$(systemctl show -p SubState --value liftoff)" != exited ] || exit 3
	sleep 0.05
done`
	result, err := m.Exec(guesttest.Context(m.t), "sh", "-c", script)
	m.must(err)
	return result.ExitCode == 0
}

// awaitAgent waits until this boot's agent has started.
func (m machine) awaitAgent() {
	m.t.Helper()
	m.sh("until systemctl show -p ExecMainPID liftoff | grep -q '=[1-9]'; do sleep 0.05; done")
}

// noteDoneSteps adds the trace of each step that the journal calls done, which must never change again.
func (m machine) noteDoneSteps(traces map[string]string) {
	m.t.Helper()
	stored, err := m.ReadFile(journal.StoredAt(m.Instance().ID()))
	if err != nil {
		return // The agent has not got that far.
	}
	var j journal.Journal
	m.must(json.Unmarshal(stored, &j))
	for _, step := range []string{"a", "init", "b"} {
		if name := "/srv/" + step; traces[name] == "" && j.Report.Entry(report.Step, step).State == report.Done {
			trace, err := m.ReadFile(name)
			m.must(err)
			traces[name] = string(trace)
		}
	}
}

// checkOneVerdict allows a signal that is sent again because its fate was unknown.
func (m machine) checkOneVerdict(r report.Report) {
	m.t.Helper()
	for i, signal := range m.stack.Signals() {
		if signal.Status != string(r.Verdict) || signal.UniqueID != m.Instance().ID() || (signal.Refusal == "") != (i == 0) {
			m.t.Errorf("the stack got %+v for %s", m.stack.Signals(), r.Verdict)
		}
	}
}

// checkVerdictIsRight wants all the work behind a SUCCESS. A FAILURE must be the
// trial's own, or that of work which a strike cut short and is not safe to repeat.
func (c trial) checkVerdictIsRight(m machine, r report.Report, struck, powerWasCut bool) {
	m.t.Helper()
	for _, name := range []string{"/srv/script", "/srv/b"} {
		if trace, _ := m.ReadFile(name); strings.Count(string(trace), "start") > 1 {
			m.t.Errorf("%s ran twice:\n%s", name, r.Text())
		}
	}
	switch {
	case r.Verdict == report.Success && c.broken:
		m.t.Errorf("a broken boot passed:\n%s", r.Text())
	case r.Verdict == report.Success, c.broken && strings.Contains(r.Cause, trialStatus):
		m.wantFile("/srv/script", ranOnce)
		m.wantFile("/srv/b", ranOnce)
		m.sh("tail -n 1 /srv/a | grep end")
		if c.cfnInit {
			m.wantFile("/srv/init.conf", "whole")
			m.sh("tail -n 1 /srv/init | grep end")
		}
		if page, err := m.ReadFile("/srv/site/page"); c.assets && string(page) != trialPage {
			m.t.Errorf("the page has %d bytes: %v", len(page), err)
		}
	case powerWasCut && !c.noCloudInit && r.Rule == "cloud-init-interrupted":
	case struck && c.noCloudInit && r.Rule == "stage-interrupted":
	case struck && strings.HasPrefix(r.Cause, "step b was interrupted"):
	default:
		m.t.Errorf("a needless FAILURE:\n%s", r.Text())
	}
}
