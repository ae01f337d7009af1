#!/bin/sh
# shellcheck disable=SC2015 # In A && B || C, C is meant to follow a false B too.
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
reports=''
logs=''
limit=''
pauses=''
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
#if stack handle hook unhealthy store download
began=0
spent() { echo $(($(cut -d. -f1 /proc/uptime) - began)); }
#end

#if stack role
is() { echo "$2" | grep -qix "$1"; }
imds() {
	e=169.254.169.254
	is ipv6 "$AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE" && e='[fd00:ec2::254]'
	e=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://$e}
	e=${e%/}/latest
	t=$(call "$e/api/token" '' --noproxy \* -XPUT -HX-aws-ec2-metadata-token-ttl-seconds:60) &&
		call "$e/$1" "header=X-aws-ec2-metadata-token:$t" --noproxy \*
}
# locate SERVICE ITS_OWN_URL [REGION] sets service, region and api, by the agent's rules.
locate() {
	#if role
	service=$1
	#end
	h=$1
	region=${3:-$(imds meta-data/placement/region)} && z=$(imds meta-data/services/domain) || return
	is true "$AWS_USE_FIPS_ENDPOINT" && h=$1-fips
	case $1.$region.$(is true "$AWS_USE_DUALSTACK_ENDPOINT" && echo 6) in
	#if s3 store_s3
	s3.*.6) h=$h.dualstack ;;
	s3.*) ;;
	#end
	*6) z=$(echo "$z" | sed -E 's/^amazonaws.com$|^c2s|^csp/api.aws/;s/^amazonaws/api.amazonwebservices/;s/^sc2s.*/api.aws.scloud/;s/^cloud/api.&-aws/') ;;
	*.us-gov-*) h=$1 ;;
	esac
	api=${2:-${AWS_ENDPOINT_URL:-https://$h.$region.$z}}
	api=${api%/}
}
#end

#if role
# Signature Version 4 is made here, since curl before 7.86 leaves the token out of it.
# Keys pass only through the shell's own printf, so no command line shows them.
digest() { sha256sum | cut -c-64; }
hex() { printf %s "$1" | od -An -v -tx1 | tr -d ' \n'; }
# bytes HEX MASK
bytes() {
	for b in $(printf %s "$1" | sed 's/../0x& /g'); do
		b=$((b ^ $2))
		printf %b "\\0$((b / 64))$((b / 8 % 8))$((b % 8))"
	done
}
key() { printf %s "$keys" | sed -n 's/.*"'"$1"'" *: *"\([^"]*\).*/\1/p'; }
# signed PATH FORM [OPTION...] calls the api with the instance's role: a GET, if FORM is empty.
signed() {
	u=$api/$1 form=$2 e=meta-data/iam/security-credentials/ v=GET
	shift 2
	[ "$form" ] && v=POST && set -- -d "$form" "$@"
	#if store_s3
	[ "$service$v" = s3POST ] && v=PUT
	#end
	keys=$(r=$(imds $e) && imds "$e$r") || { echo "(asking for the instance's IAM role)" >&2; return 1; }
	h=${u#*://} d=$(date -u +%Y%m%dT%H%M%SZ) x=$(printf %s "$form" | digest) k=$(hex "AWS4$(key SecretAccessKey)")
	scope=${d%T*}/$region/$service/aws4_request names='host;x-amz-content-sha256;x-amz-date;x-amz-security-token'
	q=$(printf 'host:%s\nx-amz-content-sha256:%s\nx-amz-date:%s\nx-amz-security-token:%s' "${h%%/*}" "$x" "$d" "$(key Token)")
	#if store_log
	[ "$service" = logs ] && names="$names;x-amz-target" q=$(printf '%s\nx-amz-target:Logs_20140328.%s' "$q" "$a")
	#end
	# Each turn is an HMAC, whose result is the next key. The last is the signature.
	for x in "${d%T*}" "$region" "$service" aws4_request \
		"$(printf 'AWS4-HMAC-SHA256\n%s\n%s\n' "$d" "$scope" && printf '%s\n/%s\n\n%s\n\n%s\n%s' $v "${h#*/}" "$q" "$names" "$x" | digest)"; do
		k=$(printf %-128s "$k" | tr ' ' 0)
		k=$({ bytes "$k" 92 && bytes "$({ bytes "$k" 54 && printf %s "$x"; } | digest)" 0; } | digest)
	done
	call "$u" "$(printf 'Authorization: AWS4-HMAC-SHA256 Credential=%s, SignedHeaders=%s, Signature=%s\n%s' "$(key AccessKeyId)/$scope" "$names" "$k" "$q" | sed 's/.*/header="&"/')" --path-as-is "$@"
}
#end

#if discover
tag() {
	imds "meta-data/tags/instance/$1" 2>/dev/null || {
		locate ec2 "$AWS_ENDPOINT_URL_EC2" && signed '' "Action=DescribeTags&Version=2016-11-15&Filter.1.Name=resource-id&Filter.1.Value.1=$INSTANCE_ID" |
			tr -d ' \n' | sed -n "s,.*<key>$1</key><value>\([^<]*\).*,\1,p" | grep .
	}
}
#end

# Each function that tells a target takes further options for its last call.
#if handle
tell_handle() {
	call "$handle" '' -XPUT -HContent-Type: \
		-d '{"Status":"FAILURE","Reason":"'"$why"'","Data":"","UniqueId":"'"$INSTANCE_ID"'"}' "$@"
}
#end

#if stack
tell_stack() {
	#if discover
	stack=${stack:-$(tag aws:cloudformation:stack-id)} &&
		resource=${resource:-$(tag aws:cloudformation:logical-id)} || return
	#end
	d=$(imds dynamic/instance-identity/document) && s=$(imds dynamic/instance-identity/signature) &&
		locate cloudformation "$AWS_ENDPOINT_URL_CLOUDFORMATION" &&
		call "$api/" "header=\"Authorization: CFN_V1 $(printf %s "$d" | base64 -w0):$(printf %s "$s" | tr -d ' \r\n')\"" \
			-A 'CfnTools/2.0 (liftoff)' -H 'Accept: application/json' -Gd 'Action=SignalResource&ContentType=JSON' \
			--data-urlencode "LogicalResourceId=$resource" --data-urlencode "StackName=$stack" \
			-d "Status=FAILURE&UniqueId=$INSTANCE_ID&Version=2010-05-15" "$@"
}
#end

#if hook unhealthy
# scaling ACTION_AND_FORM [OPTION...]
scaling() {
	a=$1
	shift
	locate autoscaling "$AWS_ENDPOINT_URL_AUTO_SCALING" && signed '' "Version=2011-01-01&Action=$a" "$@"
}
#end

#if unhealthy
unhealthy() { scaling "SetInstanceHealth&HealthStatus=Unhealthy&ShouldRespectGracePeriod=false&InstanceId=$INSTANCE_ID" "$@"; }
#end

#if hook
encode() { hex "$1" | sed 's/../%&/g'; }
abandon() {
	g=$(imds meta-data/tags/instance/aws:autoscaling:groupName 2>/dev/null ||
		scaling "DescribeAutoScalingInstances&InstanceIds.member.1=$INSTANCE_ID" |
		sed -n 's/.*<AutoScalingGroupName>\([^<]*\).*/\1/;T;s/&amp;/\&/g;p' | grep .) &&
		scaling "CompleteLifecycleAction&LifecycleActionResult=ABANDON&InstanceId=$INSTANCE_ID&AutoScalingGroupName=$(encode "$g")&LifecycleHookName=$(encode "$hook")" "$@"
}
#end

#if store
quote() { sed 's/["\]/\\&/g'; }
tagged() { imds "meta-data/tags/instance/aws:$1" 2>/dev/null | quote; }
# report sets j to a report as the agent would write it, with the origin that IMDS knows.
report() {
	keys=$(imds dynamic/instance-identity/document) || return
	s=$(tagged cloudformation:stack-name)
	#if stack
	s=${s:-$(printf %s "$stack" | cut -d/ -f2 | quote)}
	#end
	j=$(printf '"%s":"%s",' stack "$s" group "$(tagged autoscaling:groupName)" image_id "$(key imageId)" zone "$(key availabilityZone)" \
		instance_type "$(key instanceType)" launched_at "$(key pendingTime)" launch_template_id "$(tagged ec2launchtemplate:id)" \
		launch_template_version "$(tagged ec2launchtemplate:version)" user_data_sha256 "$(imds user-data | digest)" plan_sha256 "$(grep '^#liftoff-p' "$0" | digest)")
	j='{"version":1,'$(printf '"%s":"%s",' verdict FAILURE cause "$why" summary "$why" rule agent-not-started instance_id "$INSTANCE_ID" started_at "$(date -u +%FT%TZ)")'"origin":{'${j%,}'}}'
}
#end
#if store_s3
# bucket [REGION] sets api to the bucket's. FIPS hosts take its name only in front, and
# S3's certificate covers only a plain label there.
# shellcheck disable=SC2317 # Only store_s3 calls it, and try calls that by name.
bucket() {
	locate s3 "$AWS_ENDPOINT_URL_S3" "$1" || return
	case $AWS_ENDPOINT_URL_S3$AWS_ENDPOINT_URL${object%%/*} in
	*[!a-z0-9-]*) api=$api/${object%%/*} ;;
	*) api=https://${object%%/*}.${api#*//} ;;
	esac
}
store_s3() {
	object=$(echo "${reports#s3://}" | sed 's,/*$,,')/$INSTANCE_ID.json
	report && bucket '' && bucket "$(call "$api" '' -Im3 --no-fail | sed -n 's/^x-amz-bucket-region: *\([a-z0-9-]*\).*/\1/Ip')" &&
		signed "${object#*/}" "$j" -XPUT -HContent-Type:application/json -m3 "$@"
}
#end
#if store_log
store_log() {
	set -- -HContent-Type:application/x-amz-json-1.1 -m3 "$@"
	report && locate logs "$AWS_ENDPOINT_URL_CLOUDWATCH_LOGS" || return
	g='{"logGroupName":"'$(printf %s "$logs" | quote)'","logStreamName":"'$INSTANCE_ID\" a=CreateLogStream
	signed '' "$g}" "$@" >/dev/null
	a=PutLogEvents
	signed '' "$g"',"logEvents":[{"timestamp":'"$(date +%s%N | cut -c-13)"',"message":"'"$(printf %s "$j" | quote)"'"}]}' "$@"
}
#end

#if stack handle hook unhealthy store
# try FUNCTION sets again, unless its target has the signal or will never take it. A
# refusal, or nothing found, may only mean that a role, tag, hook or resource is late.
try() {
	case $told in *$1*) return ;; esac
	case $("$1" --no-fail -w '=%{http_code}' 2>&1) in
	*=2?? | *'not be signaled'* | *'has expired'*) ;;
	*Throttling*) false ;;
	'' | *=40? | *'error: 40'[34]*) [ "$round" -gt 12 ] ;;
	*) false ;;
	esac && told=$told$1 || again=1
}
#if store
# persist FUNCTION tries a store for a minute. Its output ends with the first attempt.
persist() {
	for p in 1 2 4 8 15 30 0; do
		again=
		try "$1"
		exec >/dev/null
		[ "$again" ] || break
		sleep $p
	done
}
#end
# tell gives each target one attempt in each round, so that none starves another. The
# record lets the next boot go on, if this one is cut short.
tell() {
	echo "$why" | keep boothook-owed
	round=0 told='' end=$(($(spent) + 600))
	#if store
	# The stores run beside the targets. They get a short start, since a signal may end the instance.
	{
		#if store_s3
		persist store_s3 &
		#end
		#if store_log
		persist store_log &
		#end
		exec >/dev/null
		wait
	} | {
	timeout 4 cat
	#end
	while round=$((round + 1)) again=''; do
		#if handle
		try tell_handle
		#end
		#if stack
		try tell_stack
		#end
		# These end the instance, so the others have the first rounds to themselves.
		#if unhealthy
		[ "$again" ] && [ $round -lt 9 ] || try unhealthy
		#end
		#if hook
		[ "$again" ] && [ $round -lt 9 ] || try abandon
		#end
		[ "$again" ] && [ $round -lt 60 ] && [ "$(spent)" -lt $end ] || break
		p=$((round < 10 ? round : 10))
		sleep $((p + $(od -An -N1 -tu1 /dev/urandom) % p))
	done
	#if store
	}
	#end
	rm -f "$state/boothook-owed" "$spare/boothook-owed"
}
# As with the agent, a signal expires after 12 hours.
why=$(find "$state" "$spare" -name boothook-owed -mmin -720 -exec cat {} \; -quit 2>/dev/null)
[ "$why" ] && tell
#end
has settled || has boothook-failure && exit
# An instance that cloud-init has set up without the agent is not new.
[ "$old" ] && ! has journal.json && { keep settled </dev/null; exit 0; }

# fail CAUSE adds $out, made safe for JSON and rid of URLs. The record comes first,
# so that no later boot can follow this FAILURE with SUCCESS.
fail() {
	why=$(printf %s "$1${out:+: $out}" | tr -c ' !#-[]-~' ' ' | sed 's,[^ ]*://[^ ]*,URL,g' | cut -c-400)
	echo "$why" | keep boothook-failure
	keep settled </dev/null
	echo "liftoff: FAILURE: $why" | tee /dev/console >&2
	#if stack handle hook unhealthy store
	tell
	#end
	exit 1
}

#if s3_without_store
# This is bucket as above. A store needs it earlier, and to move it would change the
# bytes of plans that have none.
bucket() {
	locate s3 "$AWS_ENDPOINT_URL_S3" "$1" || return
	case $AWS_ENDPOINT_URL_S3$AWS_ENDPOINT_URL${object%%/*} in
	*[!a-z0-9-]*) api=$api/${object%%/*} ;;
	*) api=https://${object%%/*}.${api#*//} ;;
	esac
}
#end
#if download
download() {
	m=$((limit - $(spent)))
	set -- -m$((m > 90 ? 90 : m < 1 ? 1 : m)) -y15 -Y9999 --connect-timeout 10 -o "$agent"
	#if s3
	case $url in s3://*)
		object=${url#s3://}
		# Any answer names the bucket's region.
		bucket '' && bucket "$(call "$api" '' -I --no-fail | sed -n 's/^x-amz-bucket-region: *\([a-z0-9-]*\).*/\1/Ip')" &&
			signed "${object#*/}" '' "$@"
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
	began=$(spent)
	# The last pause never fits.
	for p in $pauses $limit; do
		out=$(download 2>&1) && break
		#if denial
		case $url$out in s3://*'error: 403'* | s3://*'IAM role'*) out="the instance's role needs s3:GetObject on ${url#s3://}, which must exist: $out" ;; esac
		#end
		[ $(($(spent) + p)) -lt "$limit" ] || fail 'cannot download the liftoff agent'
		sleep "$p"
	done
	mkdir -p /run/liftoff
	spent >/run/liftoff/download-seconds
	out=$(sha256sum $agent | cut -c-64)
	echo "$out" | grep -qixF -e "$sum" || fail 'the downloaded liftoff agent has the wrong sha256'
	#if packed
	# cloud-init brings Python, and the images whose Python is too old for lzma have xz.
	# shellcheck disable=SC2094 # What is read has been unlinked by then.
	case $url in *.xz)
		out=$({ rm $agent && { xz -dc 2>/dev/null || python3 -Ic 'import lzma,sys;sys.stdout.buffer.write(lzma.decompress(sys.stdin.buffer.read()))'; } >$agent; } <$agent 2>&1) ||
			fail 'cannot unpack the liftoff agent with xz or python3'
		;;
	esac
	#end
	chmod 700 $agent
fi
#end
out=$($agent boothook "$0" 2>&1 && installed) || fail 'the liftoff agent cannot start'
