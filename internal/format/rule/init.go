package rule

// The rules about AWS::CloudFormation::Init. cfn-init reports the first four too.
var (
	InitInvalid   = initMetadata.error("init-invalid", "An entry has the wrong shape or lacks what it needs, such as a file with no content or a relative path, so cfn-init fails. A warning where the entry is not sure to be reached.")
	InitIgnored   = initMetadata.warning("init-ignored", "cfn-init passes over something and still succeeds: an unknown key, package manager or service manager, a config that no set has, a word such as `\"on\"` that counts as false, or credentials that match no download.")
	InitConfigSet = initMetadata.error("init-config-set", "A config set names a config or a set that does not exist, or leads back to itself. cfn-init then fails, whichever set it is asked for.")
	InitNotFound  = initMetadata.error("init-not-found", "A call of cfn-init names a resource or a config set that does not exist, or a resource with no metadata. A warning where the call may be meant for another stack or may not be reached, and where the metadata only lacks `AWS::CloudFormation::Init`.")
)
