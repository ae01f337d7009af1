package rule

// The rules about particular programs.
var (
	WrongDistribution    = Shell.error("wrong-distribution", "The image is known, from its SSM parameter or its family, and lacks the command: `amazon-linux-extras` on Amazon Linux 2023, `apt-get` on Amazon Linux, `yum` on Ubuntu. A warning where the image is only a default, or the script tries several package managers.")
	MetadataWithoutToken = Shell.error("metadata-without-token", "`curl` or `wget` reads instance metadata with no session token, which IMDSv2 answers with 401. An error where the launch settings or the image require tokens, and no finding where they are set to `optional`.")
	NeverEnds            = Shell.error("never-ends", "A server, `tail -f` or an endless loop runs in the foreground, so the boot never finishes. A warning where it may end, or where nothing comes after it.")
	SuWithoutCommand     = Shell.warning("su-without-command", "`su USER` or `sudo -iu USER` with no command starts a shell that ends at once. The lines after it still run as root.")
)
