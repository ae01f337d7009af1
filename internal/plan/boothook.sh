#!/bin/sh
# The boothook that carries a plan. Changing a byte of it replaces users' fleets.
#
# Plan.Boothook drops comments and indentation, and keeps what lies between
# "#if FEATURE..." and "#end" only if the plan has one of the features. It fills
# each NAME='' line, or drops it if the plan has no such value.
state=/var/lib/liftoff/instances/$INSTANCE_ID
# User data may move or hide /var, so each record has a second copy.
spare=/etc/liftoff/instances/$INSTANCE_ID
has() { [ -e "$state/$1" ] || [ -e "$spare/$1" ]; }
# keep NAME stores its input in whichever folders can be written.
keep() {
	mkdir -p "$state" "$spare"
	tee "$state/$1" "$spare/$1"
	sync "$state/$1" "$spare/$1"
} >/dev/null 2>&1
# No module has run before the boothooks of a first boot.
#if download
# Under noexec, bootcmd runs this instead, and some have: only older ones count then.
[ -x "$0" ] || set -- ! -newer /run/cloud-init/.instance-id
#end
old=$(find "/var/lib/cloud/instances/$INSTANCE_ID/sem" -name 'config_*' "$@" 2>/dev/null)
#if node
# The gate outlives the boot, and only the agent opens it. It is closed ahead of the
# exits below, since a baked agent may have failed already. nodeadm-run waits, unless
# cloud-init names another instance. The kubelet is skipped: nodeadm-run starts it.
gate() {
	g=/etc/liftoff/gate-$INSTANCE_ID n=/etc/systemd/system/nodeadm-run.service.d k=/etc/systemd/system/kubelet.service.d f=liftoff-gate.conf
	mkdir -p /etc/liftoff $n $k && touch "$g" &&
		printf '[Unit]\nConditionPathExists=!%s\n' "$g" >$k/$f &&
		printf '[Service]\nTimeoutStartSec=infinity\nExecStartPre=/bin/sh -c "%s"\n' "grep -s ^i- /run/cloud-init/.instance-id | grep -qvx $INSTANCE_ID && rm -f $g; [ -e $g ] && echo liftoff keeps this node out of the cluster until its parts and steps succeed: see liftoff status; while [ -e $g ]; do sleep .5; done" >$n/$f &&
		sync "$g" $k/$f $n/$f && systemctl daemon-reload
}
if [ ! "$old" ] && ! has ungated && systemctl cat nodeadm-run >/dev/null 2>&1; then
	gate || systemctl stop --no-block nodeadm-run
	systemctl stop --no-block kubelet
fi
#end
has settled || has boothook-failure && exit
# An instance that cloud-init has set up without the agent is not new.
[ "$old" ] && ! has journal.json && { keep settled </dev/null; exit 0; }
#if escape
# escape URL does to an S3 key what the composer does where it knows the URL.
escape() {
	case $1 in [Ss]3://*) printf s3:// ;; *) printf %s "$1" && return ;; esac
	for c in $(printf %s "${1#*://}" | od -An -v -tu1); do
		case $c in
		4[5-9] | 5[0-7] | 6[5-9] | [78][0-9] | 9[05789] | 1[01][0-9] | 12[0126]) printf %b "\\0$(printf %o "$c")" ;;
		*) printf %%%02X "$c" ;;
		esac
	done
}
#end
stack=''
resource=''
handle=''
hook=''
limit=''
url=''
sum=''
url_x86_64=''
sum_x86_64=''
url_aarch64=''
sum_aarch64=''
https_proxy=''
http_proxy=''
no_proxy=''
#if proxy
export https_proxy http_proxy no_proxy
#end

#if stack handle role download
# call URL CONFIG [OPTION...]. The first two may hold credentials, so they reach
# curl through a pipe.
call() {
	u=$(printf %s "$1" | tr -d '\n' | sed 's/["\]/\\&/g') c=$2
	shift 2
	printf 'url="%s"\n%s\n' "$u" "$c" | curl -q -gfsSK- -m10 "$@"
}
#end
#if stack handle hook unhealthy
retry() {
	for p in 1 2 4 8 15; do
		"$@" 2>/dev/null && return
		sleep $p
	done
	"$@"
}
#end

#if stack role
imds() {
	e=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254}
	e=${e%/}/latest
	t=$(call "$e/api/token" '' --noproxy \* -XPUT -HX-aws-ec2-metadata-token-ttl-seconds:60) &&
		call "$e/$1" "header=X-aws-ec2-metadata-token:$t" --noproxy \*
}
# locate SERVICE [REGION] sets region and api.
locate() {
	region=${2:-$(imds meta-data/placement/region)} &&
		api=${AWS_ENDPOINT_URL:-https://$1.$region.$(imds meta-data/services/domain)} &&
		api=${api%/}
}
#end

#if role
key() { printf %s "$keys" | sed -n 's/.*"'"$1"'" *: *"\([^"]*\).*/\1/p'; }
# signed SERVICE PATH [OPTION...] calls the api with the instance's role.
signed() {
	s=$1 p=meta-data/iam/security-credentials/ u=$api/$2
	shift 2
	r=$(imds $p) && keys=$(imds "$p$r") &&
		call "$u" "user=$(key AccessKeyId):$(key SecretAccessKey)
		header=X-Amz-Security-Token:$(key Token)" --aws-sigv4 "aws:amz:$region:$s" "$@"
}
#end

#if discover
tag() {
	imds "meta-data/tags/instance/$1" || {
		locate ec2 && signed ec2 '' -d "Action=DescribeTags&Version=2016-11-15&Filter.1.Name=resource-id&Filter.1.Value.1=$INSTANCE_ID" |
			tr -d ' \n' | sed -n "s,.*<key>$1</key><value>\([^<]*\).*,\1,p" | grep .
	}
}
#end

#if stack
tell_stack() {
	#if discover
	stack=${stack:-$(tag aws:cloudformation:stack-id)} &&
		resource=${resource:-$(tag aws:cloudformation:logical-id)} || return
	#end
	d=$(imds dynamic/instance-identity/document) && s=$(imds dynamic/instance-identity/signature) && locate cloudformation &&
		call "$api/" "header=\"Authorization: CFN_V1 $(printf %s "$d" | base64 -w0):$(printf %s "$s" | tr -d ' \r\n')\"" \
			-A 'CfnTools/2.0 (liftoff)' -H 'Accept: application/json' -Gd 'Action=SignalResource&ContentType=JSON' \
			--data-urlencode "LogicalResourceId=$resource" --data-urlencode "StackName=$stack" \
			-d "Status=FAILURE&UniqueId=$INSTANCE_ID&Version=2010-05-15"
}
#end

#if hook unhealthy
scaling() { locate autoscaling && signed autoscaling '' -d Version=2011-01-01 "$@"; }
#end

#if hook
abandon() {
	g=$(imds meta-data/tags/instance/aws:autoscaling:groupName ||
		scaling -d "Action=DescribeAutoScalingInstances&InstanceIds.member.1=$INSTANCE_ID" |
		sed -n 's/.*<AutoScalingGroupName>\([^<]*\).*/\1/;T;s/&amp;/\&/g;p')
	scaling -d "Action=CompleteLifecycleAction&LifecycleActionResult=ABANDON&InstanceId=$INSTANCE_ID" \
		--data-urlencode "AutoScalingGroupName=$g" --data-urlencode "LifecycleHookName=$hook"
}
#end

# fail CAUSE adds $out, made safe for JSON and rid of URLs. The record comes first,
# so that no later boot can follow this FAILURE with SUCCESS.
fail() {
	why=$(printf %s "$1${out:+: $out}" | tr -c ' !#-[]-~' ' ' | sed 's,[^ ]*://[^ ]*,URL,g' | cut -c-400)
	echo "$why" | keep boothook-failure
	keep settled </dev/null
	echo "liftoff: FAILURE: $why" | tee /dev/console >&2
	#if handle
	retry call "$handle" '' -XPUT -HContent-Type: \
		-d '{"Status":"FAILURE","Reason":"'"$why"'","Data":"","UniqueId":"'"$INSTANCE_ID"'"}'
	#end
	#if stack
	retry tell_stack
	#end
	#if unhealthy
	retry scaling -d "Action=SetInstanceHealth&HealthStatus=Unhealthy&ShouldRespectGracePeriod=false&InstanceId=$INSTANCE_ID"
	#end
	#if hook
	retry abandon
	#end
	exit 1
}

#if download
spent() { echo $(($(cut -d. -f1 /proc/uptime) - began)); }
download() {
	m=$((limit - $(spent)))
	set -- -m$((m > 90 ? 90 : m < 1 ? 1 : m)) -y15 -Y9999 --connect-timeout 10 -o "$agent"
	#if s3
	case $url in s3://*)
		u=${url#s3://}
		# Any answer names the bucket's region. Older curl does not hash the body by itself.
		locate s3 && locate s3 "$(call "$api/${u%%/*}" '' -I --no-fail | sed -n 's/^x-amz-bucket-region: *\([a-z0-9-]*\).*/\1/Ip')" &&
			signed s3 "${url#s3://}" -H "x-amz-content-sha256:$(sha256sum </dev/null | cut -c-64)" "$@"
		return
		;;
	esac
	#end
	call "$url" '' -L "$@"
}
#end

installed() { command -v liftoff >/dev/null; }
agent=liftoff out=
#if baked
installed || fail 'this image has no liftoff agent: bake it in, or give agent.url in the spec'
#end
#if download
if ! installed; then
	#if x86_64
	[ "$(uname -m)" = x86_64 ] && url=$url_x86_64 sum=$sum_x86_64
	#end
	#if aarch64
	[ "$(uname -m)" = aarch64 ] && url=$url_aarch64 sum=$sum_aarch64
	#end
	#if x86_64 aarch64
	[ "$url" ] || fail "this image has no liftoff agent, and the spec has none for $(uname -m)"
	#end
	# The one folder that is sure to allow execution. The agent installs itself from there.
	agent=/usr/bin/.liftoff
	trap 'rm -f $agent' EXIT
	began=$(cut -d. -f1 /proc/uptime)
	# The last pause never fits.
	for p in 1 2 4 8 15 $limit; do
		out=$(download 2>&1) && break
		[ $(($(spent) + p)) -lt "$limit" ] || fail 'cannot download the liftoff agent'
		sleep "$p"
	done
	mkdir -p /run/liftoff
	spent >/run/liftoff/download-seconds
	out=$(sha256sum $agent | cut -c-64)
	echo "$out" | grep -qixF -e "$sum" || fail 'the downloaded liftoff agent has the wrong sha256'
	chmod 700 $agent
fi
#end
out=$($agent boothook "$0" 2>&1 && installed) || fail 'the liftoff agent cannot start'
