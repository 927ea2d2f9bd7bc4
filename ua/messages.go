package ua

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/shelf"
)

// Trust is how far the user can believe that a signer is who they claim to be.
type Trust = people.Trust

// The degrees of trust.
const (
	// Verified: the root key is the one pinned for the address or, with none
	// pinned, the agent of the address's domain vouches for it.
	Verified Trust = people.Verified
	// Unknown: the key of that agent is not known, so nobody vouches.
	Unknown Trust = people.Unknown
	// KeyChanged: another root key is pinned. See [Agent.Trust].
	KeyChanged Trust = people.KeyChanged
	// Forged: a signature fails, or the certificate is not from the agent of
	// the address's domain.
	Forged Trust = people.Forged
)

// Message is what a listing shows. Its texts are a stranger's: escape them.
type Message struct {
	ID     tism.ID
	Folder Folder
	// From signed the message, whatever a From: header inside it says.
	From  keys.Address
	Trust Trust
	// Via posted it here, if that was someone else, and ViaTrust is in them.
	Via      keys.Address
	ViaTrust Trust
	// To is set on a message that the user sent, and includes blind copies.
	To      []string
	Subject string
	// Preview is the first 200 characters of the text.
	Preview string
	Date    time.Time
	// Size is that of the body, in bytes.
	Size  int64
	Type  tism.Type
	Flags []Flag
}

// Has reports whether the message has a flag.
func (m Message) Has(flag Flag) bool { return slices.Contains(m.Flags, flag) }

// show describes a message as it appears in a folder, or in the last of its own.
func (s session) show(m shelf.Message, in Folder) Message {
	shown := Message{
		ID: m.ID, Folder: in, From: m.Head.Author.Address, Trust: s.TrustIn(m), To: m.Recipients,
		Subject: m.Head.Subject, Preview: m.Head.Preview, Date: cmp.Or(m.Head.Date, m.ID.Time()).Std(),
		Size: m.Size, Type: m.Head.Type, Flags: s.flagsOf(m),
	}
	if in == All {
		shown.Folder = m.Folders[len(m.Folders)-1]
	}
	if m.Sender.Address != shown.From || m.Sender.Identity.Root != m.Head.Author.Identity.Root {
		shown.Via, shown.ViaTrust = m.Sender.Address, s.Trust(m.Sender)
	}
	return shown
}

// Message describes one message.
func (a *Agent) Message(id tism.ID) (Message, error) {
	return viewFull(a, func(s session) (Message, error) {
		m, err := s.Message(id)
		if err != nil {
			return Message{}, err
		}
		return s.show(m, All), nil
	})
}

// Find returns the one message whose ID starts with prefix.
func (a *Agent) Find(prefix string) (tism.ID, error) {
	return viewFull(a, func(s session) (tism.ID, error) { return unique(prefix, s.Find(prefix)) })
}

func unique(prefix string, found []tism.ID) (tism.ID, error) {
	switch {
	case len(found) == 0 || prefix == "":
		return tism.ID{}, shelf.NoSuchMessage(prefix)
	case len(found) > 1:
		return tism.ID{}, fmt.Errorf("more than one message has an id that starts with %q; give more of it", prefix)
	}
	return found[0], nil
}
