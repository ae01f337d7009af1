// Package initmachine tests cfn-init's packages, groups, users and services in
// guests, against the real package managers, account tools and systemd.
package initmachine
