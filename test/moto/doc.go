// Package moto tests the hand-signed S3, SSM, Secrets Manager and Logs calls
// against moto, an implementation of those APIs that this project did not write.
package moto
