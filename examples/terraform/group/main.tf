locals {
  web = provider::liftoff::build(file("${path.module}/liftoff.yaml"), {
    folder = path.module
    values = { Reports = var.reports }
  })
}

resource "aws_launch_template" "web" {
  name_prefix   = "web-"
  image_id      = var.image
  instance_type = "t3.micro"
  user_data     = local.web.base64

  iam_instance_profile {
    arn = aws_iam_instance_profile.web.arn
  }
  metadata_options {
    http_tokens            = "required"
    instance_metadata_tags = "enabled" # so that a report names its group
  }
}

resource "aws_autoscaling_group" "web" {
  name_prefix               = "web-${aws_launch_template.web.latest_version}-" # new version, new group
  min_size                  = var.size
  max_size                  = var.size * 2
  vpc_zone_identifier       = var.subnets
  wait_for_capacity_timeout = "0" # liftoff_boot waits instead

  launch_template {
    id      = aws_launch_template.web.id
    version = aws_launch_template.web.latest_version
  }
  initial_lifecycle_hook { # keeps a broken instance out of service
    name                 = "launching"
    lifecycle_transition = "autoscaling:EC2_INSTANCE_LAUNCHING"
    default_result       = "ABANDON"
    heartbeat_timeout    = 300
  }
  lifecycle {
    create_before_destroy = true # the old group stays until liftoff_boot has succeeded
  }
  depends_on = [aws_iam_role_policy.web]
}

resource "liftoff_boot" "web" {
  user_data_base64 = local.web.base64
  group            = aws_autoscaling_group.web.name
  instances        = var.size
}
