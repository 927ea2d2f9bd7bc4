package discover

import "syscall"

// WatchGuard shows see each address that is put to the guard.
func (f *Finder) WatchGuard(see func(address string)) {
	control := f.guarded.Control
	f.guarded.Control = func(network, address string, conn syscall.RawConn) error {
		see(address)
		return control(network, address, conn)
	}
}
