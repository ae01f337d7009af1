package stack

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/mime"
)

// maxExamined bounds the user data of one template, over all cases, that is checked.
const maxExamined = 3 << 20

// variant is one user data in one case, and what it shows by itself.
type variant struct {
	*cfntemplate.Value

	findings diag.Findings
	calls    []signalflow.Call
	parts    []mime.Part
}

// examine evaluates every user data, and then shares the reading of them among the processors.
func (c *checker) examine(judge Judge) (boots []*boot) {
	jobs := make(chan func())
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for job := range jobs {
				job()
			}
		})
	}
	size := 0
	for _, userData := range c.template.UserData() {
		b := &boot{UserData: userData, machine: c.machineOf(userData)}
		for _, value := range c.evaluator.UserData(userData) {
			v := &variant{Value: value}
			if size += len(v.Data); size > maxExamined && len(v.Data) > 0 {
				v.Value = &cfntemplate.Value{Gap: &cfntemplate.Gap{At: v.At, What: fmt.Sprintf("user data past the first %d MiB", maxExamined>>20)}}
			}
			if b.variants = append(b.variants, v); !v.Absent && v.Gap == nil && !v.startsUnknown() {
				jobs <- func() { v.read(b, judge, c.template.Assets) }
			}
		}
		boots = append(boots, b)
	}
	close(jobs)
	workers.Wait()
	return boots
}

func (v *variant) startsUnknown() bool { return ref.Starts(string(v.Data)) }

func (v *variant) read(b *boot, judge Judge, objects assets.Source) {
	document, _ := mime.Read(v.Data)                   // The judge reports what is past a limit.
	document.Parts, _ = objects.Expand(document.Parts) // And an object that is missing.
	v.findings, v.calls, v.parts = judge(b.UserData, v.Value, b.machine), signalflow.Calls(v.Data, v.Locate), document.Parts
	v.calls = append(v.calls, bottlerocketCalls(v.Value)...)
}
