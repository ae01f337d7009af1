package journal

// UnsentSignal is a file by which cfn-signal, signal and exec tell the agent why
// they ended without trying to send anything. A later call that is heard removes it.
const UnsentSignal = RunDir + "/unsent-signal"
