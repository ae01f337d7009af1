package stack

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// attachments are the resources that give a running instance something, each with a way to have it sooner.
var attachments = []struct{ resourceType, gives, instead string }{
	{"AWS::EC2::VolumeAttachment", "volume", "list the volume under the instance's Volumes or BlockDeviceMappings"},
	{"AWS::EC2::NetworkInterfaceAttachment", "network interface", "list the interface under the instance's NetworkInterfaces"},
	{"AWS::EC2::EIP", "address", "associate the address with a network interface that the instance launches with"},
	{"AWS::EC2::EIPAssociation", "address", "associate the address with a network interface that the instance launches with"},
}

// checkHeldBack finds what an instance gets only once its signal has come.
func (c *checker) checkHeldBack(d deployment, waiter *cfntemplate.Resource) {
	held := rule.CreatedAfterBoot
	// User data that signals by itself was written for this order. A plan is often added to a stack that had no wait.
	if !d.hasPlan() {
		held = held.As(diag.Note)
	}
	for _, launcher := range d.Launchers {
		for _, kind := range attachments {
			for _, r := range c.attachedTo(launcher, "InstanceId", kind.resourceType) {
				if c.template.Chain(r, waiter) != nil {
					c.report(held, r.At, "if the boot needs it, "+kind.instead+", or signal a wait condition that "+r.ID+" does not depend on",
						"%s is created only after %s has had its signal, so %s boots without that %s", r.ID, waiter.ID, launcher.ID, kind.gives)
				}
			}
		}
	}
}

// checkConditionValues finds the properties of a wait condition that a later deployment can change.
func (c *checker) checkConditionValues(waiter *cfntemplate.Resource) {
	if !waiter.Is(cfntemplate.WaitCondition) {
		return
	}
	for _, key := range []string{"Count", "Timeout"} {
		node := waiter.Get("Properties", key)
		if !cfntemplate.IsFunction(node) || cfntemplate.IsAbsent(node) {
			continue
		}
		if values := c.evaluator.Text(waiter, node); len(values) > 1 || values[0].IsOpen() {
			c.report(rule.WaitConditionUpdate, node.At, "write a number for "+key+"; to change it later, "+cfntemplate.RenameCondition,
				"the %s of %s is not constant, and CloudFormation fails any update that changes a wait condition", key, waiter.ID)
		}
	}
}
