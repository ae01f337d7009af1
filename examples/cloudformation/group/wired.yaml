AWSTemplateFormatVersion: "2010-09-09"
Description: A group whose creation and rolling updates wait for each instance's boot.

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An image with the liftoff agent installed.
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets from which CloudFormation can be reached.
  Size:
    Type: Number
    Default: 2
    MinValue: 2
    MaxValue: 5
  Release:
    Type: String
    Description: Changing it rolls the group.

Resources:
  WebTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro
        UserData:
          Fn::Base64:
            Fn::Sub:
              - |
                MIME-Version: 1.0
                Content-Type: multipart/mixed; boundary="BOUNDARY"

                --BOUNDARY
                Content-Type: text/cloud-boothook
                Content-Disposition: attachment; filename="00-liftoff"

                #!/bin/sh
                state=/var/lib/liftoff/instances/$INSTANCE_ID
                spare=/etc/liftoff/instances/$INSTANCE_ID
                has() { [ -e "$state/$1" ] || [ -e "$spare/$1" ]; }
                keep() {
                mkdir -p "$state" "$spare"
                tee "$state/$1" "$spare/$1"
                sync "$state/$1" "$spare/$1"
                } >/dev/null 2>&1
                old=$(find "/var/lib/cloud/instances/$INSTANCE_ID/sem" -name 'config_*' "$@" 2>/dev/null)
                stack=$(echo ${StackIdBase64} | base64 -d)
                resource='WebGroup'
                call() {
                u=$(printf %s "$1" | tr -d '\n' | sed 's/["\]/\\&/g') c=$2
                shift 2
                printf 'url="%s"\n%s\n' "$u" "$c" | curl -q -gfsSK- -m10 "$@"
                }
                began=0
                spent() { echo $(($(cut -d. -f1 /proc/uptime) - began)); }
                is() { echo "$2" | grep -qix "$1"; }
                imds() {
                e=169.254.169.254
                is ipv6 "$AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE" && e='[fd00:ec2::254]'
                e=${Dollar}{AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://$e}
                e=${!e%/}/latest
                t=$(call "$e/api/token" '' --noproxy \* -XPUT -HX-aws-ec2-metadata-token-ttl-seconds:60) &&
                call "$e/$1" "header=X-aws-ec2-metadata-token:$t" --noproxy \*
                }
                locate() {
                h=$1
                region=${Dollar}{3:-$(imds meta-data/placement/region)} && z=$(imds meta-data/services/domain) || return
                is true "$AWS_USE_FIPS_ENDPOINT" && h=$1-fips
                case $1.$region.$(is true "$AWS_USE_DUALSTACK_ENDPOINT" && echo 6) in
                *6) z=$(echo "$z" | sed -E 's/^amazonaws.com$|^c2s|^csp/api.aws/;s/^amazonaws/api.amazonwebservices/;s/^sc2s.*/api.aws.scloud/;s/^cloud/api.&-aws/') ;;
                *.us-gov-*) h=$1 ;;
                esac
                api=${Dollar}{2:-${Dollar}{AWS_ENDPOINT_URL:-https://$h.$region.$z}}
                api=${!api%/}
                }
                tell_stack() {
                d=$(imds dynamic/instance-identity/document) && s=$(imds dynamic/instance-identity/signature) &&
                locate cloudformation "$AWS_ENDPOINT_URL_CLOUDFORMATION" &&
                call "$api/" "header=\"Authorization: CFN_V1 $(printf %s "$d" | base64 -w0):$(printf %s "$s" | tr -d ' \r\n')\"" \
                -A 'CfnTools/2.0 (liftoff)' -H 'Accept: application/json' -Gd 'Action=SignalResource&ContentType=JSON' \
                --data-urlencode "LogicalResourceId=$resource" --data-urlencode "StackName=$stack" \
                -d "Status=FAILURE&UniqueId=$INSTANCE_ID&Version=2010-05-15" "$@"
                }
                try() {
                case $told in *$1*) return ;; esac
                case $("$1" --no-fail -w '=%{http_code}' 2>&1) in
                *=2?? | *'not be signaled'* | *'has expired'*) ;;
                *Throttling*) false ;;
                '' | *=40? | *'error: 40'[34]*) [ "$round" -gt 12 ] ;;
                *) false ;;
                esac && told=$told$1 || again=1
                }
                tell() {
                echo "$why" | keep boothook-owed
                round=0 told='' end=$(($(spent) + 600))
                while round=$((round + 1)) again=''; do
                try tell_stack
                [ "$again" ] && [ $round -lt 60 ] && [ "$(spent)" -lt $end ] || break
                p=$((round < 10 ? round : 10))
                sleep $((p + $(od -An -N1 -tu1 /dev/urandom) % p))
                done
                rm -f "$state/boothook-owed" "$spare/boothook-owed"
                }
                why=$(find "$state" "$spare" -name boothook-owed -mmin -720 -exec cat {} \; -quit 2>/dev/null)
                [ "$why" ] && tell
                has settled || has boothook-failure && exit
                [ "$old" ] && ! has journal.json && { keep settled </dev/null; exit 0; }
                fail() {
                why=$(printf %s "$1${Dollar}{out:+: $out}" | tr -c ' !#-[]-~' ' ' | sed 's,[^ ]*://[^ ]*,URL,g' | cut -c-400)
                echo "$why" | keep boothook-failure
                keep settled </dev/null
                echo "liftoff: FAILURE: $why" | tee /dev/console >&2
                tell
                exit 1
                }
                installed() { command -v liftoff >/dev/null; }
                agent=liftoff out=
                installed || fail 'this image has no liftoff agent: bake it in, or give agent.url in the spec'
                out=$($agent boothook "$0" 2>&1 && installed) || fail 'the liftoff agent cannot start'
                #liftoff-plan {"version":1,"signal":{"stack":{"base64":"${StackIdBase64}"},"resource":"WebGroup","timeout":"15m"},"env":{"RELEASE":{"base64":"${ReleaseBase64}"}},"steps":[{"name":"deploy","script":"#!/bin/bash\nset -euo pipefail\n\nmkdir -p /etc/app\nprintf '%s' \"${!RELEASE:?}\" >/etc/app/release\n"}]}

                --BOUNDARY--
              - StackIdBase64:
                  Fn::Base64:
                    Ref: AWS::StackId
                Dollar: "$"
                ReleaseBase64:
                  Fn::Base64:
                    Ref: Release

  WebGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy:
      AutoScalingRollingUpdate:
        MaxBatchSize: 1
        MinInstancesInService: 1 # One always serves.
        WaitOnResourceSignals: true
        PauseTime: PT20M
    Properties:
      LaunchTemplate:
        LaunchTemplateId: !Ref WebTemplate
        Version: !GetAtt WebTemplate.LatestVersionNumber
      VPCZoneIdentifier: !Ref Subnets
      MinSize: "2"
      MaxSize: "6"
      DesiredCapacity: !Ref Size
    CreationPolicy:
      ResourceSignal:
        Count: !Ref Size
        Timeout: PT20M
