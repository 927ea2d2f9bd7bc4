package ua

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// Following returns the subject and thread of an answer to a message, for a draft to keep.
func (a *Agent) Following(ctx context.Context, id tism.ID) (letter.Header, error) {
	return a.composer().Following(ctx, id)
}

// SendInThread is Send in the thread that a header's InReplyTo and References name. Unlike
// [Agent.Reply] it adds no recipient, flags nothing, and does not need the original.
func (a *Agent) SendInThread(ctx context.Context, draft Draft, thread letter.Header) (Outgoing, error) {
	return a.sendOne(ctx, a.composer().InThread(draft, thread))
}

// Identified returns the message that has a Message-ID, or the zero ID if none has.
func (a *Agent) Identified(messageID string) (tism.ID, error) {
	return viewFull(a, func(s session) (tism.ID, error) {
		m, _ := s.Identified(messageID, "")
		return m.ID, nil
	})
}

// Secret returns one that only this device has, with which a program can seal files of its own.
func (a *Agent) Secret(purpose keys.Label) keys.Secret {
	return a.self.Device.Derive("program", []byte(purpose))
}
