//go:build !linux

package host

type systemBus struct{ noSystemd }
