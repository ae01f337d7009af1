AWSTemplateFormatVersion: "2010-09-09"
Description: One instance that reports through a wait condition handle.

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An image with the liftoff agent installed.
  Subnet:
    Type: AWS::EC2::Subnet::Id
    Description: A subnet from which S3 can be reached.
  Notice:
    Type: String
    Default: Welcome

Resources:
  BootHandle:
    Type: AWS::CloudFormation::WaitConditionHandle

  Worker:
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
              handle=$(echo ${BootHandleBase64} | base64 -d)
              call() {
              u=$(printf %s "$1" | tr -d '\n' | sed 's/["\]/\\&/g') c=$2
              shift 2
              printf 'url="%s"\n%s\n' "$u" "$c" | curl -q -gfsSK- -m10 "$@"
              }
              began=0
              spent() { echo $(($(cut -d. -f1 /proc/uptime) - began)); }
              tell_handle() {
              call "$handle" '' -XPUT -HContent-Type: \
              -d '{"Status":"FAILURE","Reason":"'"$why"'","Data":"","UniqueId":"'"$INSTANCE_ID"'"}' "$@"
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
              try tell_handle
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
              #liftoff-plan {"version":1,"signal":{"handle":{"base64":"${BootHandleBase64}"},"timeout":"10m"},"env":{"NOTICE":{"base64":"${NoticeBase64}"}},"steps":[{"name":"announce","script":"#!/bin/bash\nset -euo pipefail\n\nprintf '%s' \"${!NOTICE:?}\" >/etc/motd\n"}]}

              --BOUNDARY--
            - BootHandleBase64:
                Fn::Base64:
                  Ref: BootHandle
              Dollar: "$"
              NoticeBase64:
                Fn::Base64:
                  Ref: Notice

  Booted:
    Type: AWS::CloudFormation::WaitCondition
    DependsOn: Worker # Its clock starts when the instance exists.
    Properties:
      Handle: !Ref BootHandle
      Timeout: "900"
