package compose

import (
	"context"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/letter"
)

// Following returns the subject and thread that [Composer.Reply] gives an answer.
func (c Composer) Following(ctx context.Context, id tism.ID) (letter.Header, error) {
	original, err := c.header(ctx, id, false)
	if err != nil {
		return original, err
	}
	posted, err := device.Peek(c.Device, func(s device.Tx) bool { return alsoIn(s, id) != "" })
	if posted {
		original.MessageID = present.IDOf(id, tism.Summary{Type: tism.Mail, MessageID: original.MessageID})
	}
	return letter.Reply(original), err
}

// InThread is the job of sending a draft in the thread that a header names.
func (c Composer) InThread(draft Draft, thread letter.Header) Job {
	return c.letter(draft, letter.Header{Subject: draft.Subject, InReplyTo: thread.InReplyTo, References: thread.References})
}
