package ua

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/reading"
)

// Dishonest gives a test what it needs to speak the protocol as this device,
// without the agent's scruples.
func (a *Agent) Dishonest() (keys.Speaker, wire.Caller) { return a.self.Speaker, a.device.Home }

// KeysOf gives it the secrets that the user has of a named target, and their sealing key.
func (a *Agent) KeysOf(name string) (*target.Access, keys.Recipient, error) {
	t, err := view(a, func(s session) (*target.Access, error) { t, err := s.findTarget(name); return t.Access, err })
	return t, a.self.Account.Opener().Recipient(), err
}

// Slip stores an item as if the agent had put it in the feed.
func (a *Agent) Slip(item target.Item) error {
	return a.apply(func(s session) {
		asked := wire.SyncRequest{Cursor: s.Progress().Cursor}
		s.TakeFeed(asked, wire.Feed{Cursor: asked.Cursor, Events: []wire.Event{{Item: &item}}})
	})
}

// Indexed counts the messages of which the search index has words.
func (a *Agent) Indexed() (int, error) { return a.device.Index().Size() }

// Stirred counts the messages that the next sync looks at for a digest.
func (a *Agent) Stirred(digest string) (int, error) {
	return view(a, func(s session) (int, error) { t, err := s.findTarget(digest); return len(s.Stirred(t.ID)), err })
}

// Sealed gives it a message as it travels.
func (a *Agent) Sealed(id tism.ID) (*tism.TISM, tism.Key, error) {
	m, err := reading.Sealed(a.device, id)
	return m.TISM, m.Key, err
}

// SlipCharter does so with a charter.
func (a *Agent) SlipCharter(charter target.Charter) error {
	return a.apply(func(s session) { s.KeepCharter(charter) })
}
