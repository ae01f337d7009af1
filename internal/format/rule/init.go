package rule

// The rules about AWS::CloudFormation::Init. cfn-init reports the first four too.
var (
	InitInvalid   = initMetadata.error("init-invalid", "An entry has the wrong shape or lacks what it needs, such as a file with no content or a relative path, so cfn-init fails. A warning where the entry is not sure to be reached.")
	InitIgnored   = initMetadata.warning("init-ignored", "cfn-init passes over something and still succeeds: an unknown key, package manager or service manager, a config that no set has, a word such as `\"on\"` that counts as false, or credentials that match no download.")
	InitConfigSet = initMetadata.error("init-config-set", "A config set names a config or a set that does not exist, or leads back to itself. cfn-init then fails, whichever set it is asked for.")
	InitNotFound  = initMetadata.error("init-not-found", "A call of cfn-init names a resource or a config set that does not exist, or a resource with no metadata. A warning where the call may be meant for another stack or may not be reached, and where the metadata only lacks `AWS::CloudFormation::Init`.")
	InitNotRun    = initMetadata.warning("init-not-run", "A resource has Init metadata, and nothing in the template runs cfn-init for it. It is no error, since the image or a downloaded script may.")
	InitTrigger   = initMetadata.warning("init-trigger", "A service is to restart for a file, source, package, command, user or group that its own config lacks, so that never restarts it. Names must match exactly.")
	InitOrder     = initMetadata.warning("init-order", "Commands run in the order of their names, in which `10` comes before `2` and `B` before `a`, and that is not the order in which they are written.")
	InitHook      = initMetadata.warning("init-hook", "A cfn-hup hook watches a resource or a key that does not exist, or cfn-hup cannot read its configuration, so changed metadata is never applied.")
)
