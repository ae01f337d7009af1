// Package bench measures whole liftoff processes beside their peers. It has only
// benchmarks: speed is never a test's concern.
package bench
