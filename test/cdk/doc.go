// Package cdk tests the npm package in cdk/ as its users get it, and the rehearsal of CDK apps.
package cdk
