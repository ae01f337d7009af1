// Package dist tests what make dist ships, and the other ways to get liftoff.
package dist
