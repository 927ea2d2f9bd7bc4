//go:build !linux

package owner

func (i identity) assumeKeeping(Privilege) error { return i.assume() }
