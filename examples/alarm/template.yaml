Description: Tells a topic when an instance reports a failed boot.

Parameters:
  LogGroup:
    Type: String
    Description: The spec's report.log_group, which must exist.
  Topic:
    Type: String
    Description: The ARN of the SNS topic to tell.

Resources:
  FailedBoots:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref LogGroup
      FilterPattern: '{ $.verdict = "FAILURE" }'
      MetricTransformations:
        - MetricNamespace: liftoff
          MetricName: !Sub ${AWS::StackName}-failed-boots
          MetricValue: "1"

  Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub A boot has failed. For its cause, run liftoff status --from logs:${LogGroup}
      Namespace: liftoff
      MetricName: !Sub ${AWS::StackName}-failed-boots
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]
