package ua

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Dishonest gives a test what it needs to speak the protocol as this device,
// without the agent's scruples.
func (a *Agent) Dishonest() (keys.Speaker, wire.Caller) { return a.self.Speaker, a.device.Home }
