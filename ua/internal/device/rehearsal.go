package device

import (
	"time"

	"example.org/ums/keys"
)

// Rehearsal returns a view of the device for look-ups alone. They find what the device's
// own would, and leave nothing behind: no key is pinned, and no move is followed.
func (d *Device) Rehearsal() *Device {
	return &Device{
		Self: d.Self, Home: d.Home, Cache: d.Cache.Rehearsal(), Bodies: d.Bodies, Aliases: d.Aliases, Moves: d.Moves,
		// It has no copies to write to, and nobody to warn.
		config:  Config{Dir: d.config.Dir, Ring: d.config.Ring, Host: d.config.Host, Clock: d.config.Clock},
		checked: map[keys.Certificate]bool{}, warned: map[string]time.Time{},
	}
}
