variable "image" {
  description = "The id of an AMI. It must have the liftoff agent, unless the spec has agent: locked."
  type        = string
}

variable "subnets" {
  description = "The ids of the subnets to launch in."
  type        = list(string)
}

variable "reports" {
  description = "Where boots are reported, as s3://bucket/prefix. The bucket must exist."
  type        = string
}

variable "size" {
  description = "How many instances the group has at least."
  type        = number
  default     = 2
}
