AWSTemplateFormatVersion: "2010-09-09"
Description: One instance that tells the stack how its boot went.

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An image with the liftoff agent installed.
  Subnet:
    Type: AWS::EC2::Subnet::Id
    Description: A subnet from which CloudFormation can be reached.
  Greeting:
    Type: String
    Default: Hello

Resources:
  Assets:
    Type: AWS::S3::Bucket

  # Signalling its own stack takes no role.
  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      SubnetId: !Ref Subnet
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
              has settled || has boothook-failure && exit
              [ "$old" ] && ! has journal.json && { keep settled </dev/null; exit 0; }
              stack=$(echo ${StackIdBase64} | base64 -d)
              resource='Server'
              call() {
              u=$(printf %s "$1" | tr -d '\n' | sed 's/["\]/\\&/g') c=$2
              shift 2
              printf 'url="%s"\n%s\n' "$u" "$c" | curl -q -gfsSK- -m10 "$@"
              }
              retry() {
              for p in 1 2 4 8 15; do
              "$@" 2>/dev/null && return
              sleep $p
              done
              "$@"
              }
              imds() {
              e=${!AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254}
              e=${!e%/}/latest
              t=$(call "$e/api/token" '' --noproxy \* -XPUT -HX-aws-ec2-metadata-token-ttl-seconds:60) &&
              call "$e/$1" "header=X-aws-ec2-metadata-token:$t" --noproxy \*
              }
              locate() {
              region=${Dollar}{2:-$(imds meta-data/placement/region)} &&
              api=${Dollar}{AWS_ENDPOINT_URL:-https://$1.$region.$(imds meta-data/services/domain)} &&
              api=${!api%/}
              }
              tell_stack() {
              d=$(imds dynamic/instance-identity/document) && s=$(imds dynamic/instance-identity/signature) && locate cloudformation &&
              call "$api/" "header=\"Authorization: CFN_V1 $(printf %s "$d" | base64 -w0):$(printf %s "$s" | tr -d ' \r\n')\"" \
              -A 'CfnTools/2.0 (liftoff)' -H 'Accept: application/json' -Gd 'Action=SignalResource&ContentType=JSON' \
              --data-urlencode "LogicalResourceId=$resource" --data-urlencode "StackName=$stack" \
              -d "Status=FAILURE&UniqueId=$INSTANCE_ID&Version=2010-05-15"
              }
              fail() {
              why=$(printf %s "$1${Dollar}{out:+: $out}" | tr -c ' !#-[]-~' ' ' | sed 's,[^ ]*://[^ ]*,URL,g' | cut -c-400)
              echo "$why" | keep boothook-failure
              keep settled </dev/null
              echo "liftoff: FAILURE: $why" | tee /dev/console >&2
              retry tell_stack
              exit 1
              }
              installed() { command -v liftoff >/dev/null; }
              agent=liftoff out=
              installed || fail 'this image has no liftoff agent: bake it in, or give agent.url in the spec'
              out=$($agent boothook "$0" 2>&1 && installed) || fail 'the liftoff agent cannot start'
              #liftoff-plan {"version":1,"signal":{"stack":{"base64":"${StackIdBase64}"},"resource":"Server","timeout":"10m"},"env":{"BUCKET":{"base64":"${AssetsBase64}"},"GREETING":{"base64":"${GreetingBase64}"}},"checks":[{"command":"test -s /etc/app/greeting","timeout":"10s"}],"sources":{"38a6de83":"configure.sh"}}

              --BOUNDARY
              Content-Type: text/x-shellscript
              Content-Disposition: attachment; filename="01-configure.sh"

              #!/bin/bash
              set -euo pipefail
              # shellcheck source=/dev/null
              . /etc/liftoff/env

              folder=/etc/app
              mkdir -p "${!folder}"
              printf '%s' "${!GREETING}" >"${!folder}/greeting"
              printf '%s' "${!BUCKET:?}" >"${!folder}/bucket"

              --BOUNDARY--
            - StackIdBase64:
                Fn::Base64:
                  Ref: AWS::StackId
              Dollar: "$"
              AssetsBase64:
                Fn::Base64:
                  Ref: Assets
              GreetingBase64:
                Fn::Base64:
                  Ref: Greeting
    CreationPolicy:
      ResourceSignal:
        Count: 1
        Timeout: PT15M

Outputs:
  Address:
    Value: !GetAtt Server.PrivateIp
