package specschema

// key is what an editor shows and checks beyond a key's type.
type key struct {
	text     string
	required bool
	choices  []string
	pattern  string
}

const duration = `^([0-9.]+(ns|us|ms|s|m|h))+$`

// keys is by path. A list, or a name that the author chooses, adds nothing to a path.
var keys = map[string]key{
	"version": {text: "The version of the spec's format: 1."},
	"extends": {text: "A spec that this one is merged over, as cloud-config parts are merged."},
	"assets":  {text: "s3://bucket/prefix, where files, scripts and steps travel as objects named by digest."},
	"target":  {text: "What takes the user data.", choices: []string{"ec2", "eks-managed", "eks-self-managed", "karpenter"}},
	"strict":  {text: "Whether each runcmd and bootcmd entry is checked. The default is true if the spec signals."},
	"allow":   {text: "Rule ids of findings that are intended, at build time and on the instance."},
	"env":     {text: "Variables for steps. Scripts can source them from /etc/liftoff/env."},

	"ssh_authorized_keys":      {text: "Public keys for the image's default user."},
	"ssh_authorized_keys.file": {text: "A file with one public key on each line."},

	"parts":         {text: "Ordinary user data: scripts, boothooks and cloud-config. Within a boot stage they run in this order."},
	"parts.file":    {text: "A file inside the spec's folder."},
	"parts.content": {text: "The part itself, as a | block."},
	"parts.type": {text: "For a part with no marker on its first line: script, script-per-boot, script-per-instance, script-per-once, boothook, cloud-config, nodeconfig, or a media type.",
		pattern: `^(script(-per-(boot|instance|once))?|boothook|cloud-config|nodeconfig|.+/.+)$`},

	"files":         {text: "Files to write on the instance."},
	"files.source":  {text: "A file or folder inside the spec's folder."},
	"files.content": {text: "The file's text."},
	"files.secret":  {text: "The name of a secret, whose value is the file."},
	"files.url":     {text: "A file to download, from https:// or s3://."},
	"files.sha256":  {text: "The digest of the download."},
	"files.extract": {text: "Unpack the download, a tar, tar.gz, tar.bz2 or zip archive, into the folder path."},
	"files.render":  {text: "Replace ${NAME} on the instance, for the names in env and in this entry's secrets."},
	"files.secrets": {text: "The names of the secrets that render may use."},
	"files.path":    {text: "Where it goes, starting with /.", required: true},
	"files.mode":    {text: "Always octal. The default is 0644, or 0600 for a file that holds a secret."},
	"files.owner":   {text: "user or user:group. The file is then written once users and packages exist."},

	"secrets":                {text: "Values that are fetched on the instance, by variable name."},
	"secrets.secretsmanager": {text: "The name or ARN of a secret."},
	"secrets.ssm":            {text: "The name or ARN of a parameter."},
	"secrets.key":            {text: "One member of a value that is a JSON object."},
	"secrets.version":        {text: "A secret's version id or stage, or a parameter's number or label."},

	"steps":         {text: "Work that the agent runs after the parts."},
	"steps.name":    {text: "Names the step and its log.", required: true},
	"steps.run":     {text: "Inline shell, run by bash with errexit and pipefail."},
	"steps.file":    {text: "A script that travels in the user data."},
	"steps.url":     {text: "A script to download, from https:// or s3://."},
	"steps.sha256":  {text: "The digest of the download."},
	"steps.needs":   {text: "The steps to wait for. Without it a step waits for every step before it."},
	"steps.timeout": {text: "The limit of each attempt, such as 90s or 5m.", pattern: duration},
	"steps.retries": {text: "Further attempts, up to 100."},
	"steps.user":    {text: "Who runs it. The default is root."},
	"steps.env":     {text: "Variables on top of the spec's."},
	"steps.secrets": {text: "The names of the secrets that it gets as variables."},
	"steps.reboot":  {text: "Reboot once the step has succeeded, and then resume."},

	"checks":                 {text: "What must hold, after the steps, before SUCCESS."},
	"checks.unit":            {text: "A systemd unit that is up and stays up."},
	"checks.http":            {text: "A URL that answers with a status of 200 to 399."},
	"checks.tcp":             {text: "A HOST:PORT that accepts a connection."},
	"checks.command":         {text: "Shell that exits 0."},
	"checks.target_group":    {text: "The ARN of a target group in which this instance is healthy."},
	"checks.node_ready":      {text: "This instance's Node is Ready."},
	"checks.node_registered": {text: "This instance's Node exists. For stacks that install the CNI later."},
	"checks.timeout":         {text: "Gives up on the check before the signal's timeout does.", pattern: duration},

	"signal":                {text: "What waits for the verdict, and for how long."},
	"signal.stack":          {text: "The stack's name or id."},
	"signal.resource":       {text: "The logical id of the resource whose CreationPolicy or UpdatePolicy waits."},
	"signal.discover":       {text: "Take whichever of stack and resource is missing from the instance's tags."},
	"signal.handle":         {text: "The URL of a wait condition handle."},
	"signal.lifecycle_hook": {text: "An Auto Scaling launch hook, completed with CONTINUE or ABANDON."},
	"signal.mark_unhealthy": {text: "Have Auto Scaling replace an instance that has failed."},
	"signal.timeout":        {text: "FAILURE after this much running time. The default is 30m.", pattern: duration},

	"report":           {text: "Where the account of the boot goes before the signal."},
	"report.s3":        {text: "s3://bucket/prefix"},
	"report.log_group": {text: "A CloudWatch Logs group."},
	"report.log_tail":  {text: "Let output reach the console and a handle's reason too."},

	"proxy":          {text: "The proxy for the agent, the boothook and steps."},
	"proxy.https":    {text: "The URL of the proxy for https."},
	"proxy.http":     {text: "The URL of the proxy for http."},
	"proxy.no_proxy": {text: "Hosts and domains to reach directly."},

	"eks":               {text: "The settings of an EKS node."},
	"eks.family":        {text: "The node's image. The default is al2023.", choices: []string{"al2023", "bottlerocket"}},
	"eks.custom_image":  {text: "The managed group's launch template names an image, so EKS adds nothing and the cluster must be given."},
	"eks.labels":        {text: "The node's labels."},
	"eks.max_pods":      {text: "The most pods that the node runs."},
	"eks.feature_gates": {text: "nodeadm's feature gates, such as InstanceIdNodeName."},

	"eks.cluster":                       {text: "The cluster to join, or a file with the output of aws eks describe-cluster."},
	"eks.cluster.file":                  {text: "The output of aws eks describe-cluster, which fills the other keys."},
	"eks.cluster.name":                  {text: "The cluster's name."},
	"eks.cluster.endpoint":              {text: "The URL of its API server."},
	"eks.cluster.certificate_authority": {text: "Its certificate, as base64 or PEM."},
	"eks.cluster.service_cidr":          {text: "The range of its services, not of the VPC."},
	"eks.cluster.outpost_id":            {text: "The id of a local cluster on an Outpost."},

	"eks.after_join":         {text: "Scripts that run once, in this order, after the kubelet has started."},
	"eks.after_join.file":    {text: "A script inside the spec's folder."},
	"eks.after_join.content": {text: "The script itself, as a | block."},
	"eks.registries":         {text: "Mirrors, by the host of the registry that they stand in for, or * for all."},
	"eks.registries.mirrors": {text: "URLs that are tried in order, before the registry itself."},

	"eks.taints":        {text: "The taints with which the node registers."},
	"eks.taints.key":    {text: "The taint's key.", required: true},
	"eks.taints.value":  {text: "The taint's value."},
	"eks.taints.effect": {text: "The taint's effect.", required: true, choices: []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}},

	"eks.kubelet":                      {text: "Further settings of the kubelet."},
	"eks.kubelet.config":               {text: "Fields of KubeletConfiguration, under their own names."},
	"eks.kubelet.flags":                {text: "Command-line flags."},
	"eks.kubelet.max_pods_expression":  {text: "A CEL expression for the most pods."},
	"eks.containerd":                   {text: "Merged over containerd's defaults."},
	"eks.containerd.config":            {text: "TOML, as a | block."},
	"eks.containerd.base_runtime_spec": {text: "Part of an OCI runtime spec."},

	"eks.local_storage":                 {text: "What becomes of the instance store's disks."},
	"eks.local_storage.strategy":        {text: "How the disks are combined.", choices: []string{"RAID0", "RAID10", "Mount"}},
	"eks.local_storage.mount_path":      {text: "Where they are mounted."},
	"eks.local_storage.disabled_mounts": {text: "What stays on the root volume: Containerd, PodLogs or SOCI."},

	"eks.proxy":          {text: "The proxy for nodeadm, containerd and the kubelet. The default is the spec's proxy."},
	"eks.proxy.https":    {text: "The URL of the proxy for https."},
	"eks.proxy.http":     {text: "The URL of the proxy for http."},
	"eks.proxy.no_proxy": {text: "Hosts, domains and ranges to reach directly."},

	"agent":              {text: "Where an image without the agent gets it."},
	"agent.url":          {text: "An https or s3 URL, for any architecture that has no entry."},
	"agent.sha256":       {text: "The digest of the download."},
	"agent.amd64":        {text: "The download for x86-64."},
	"agent.amd64.url":    {text: "An https or s3 URL."},
	"agent.amd64.sha256": {text: "The digest of the download."},
	"agent.arm64":        {text: "The download for Graviton."},
	"agent.arm64.url":    {text: "An https or s3 URL."},
	"agent.arm64.sha256": {text: "The digest of the download."},
}
