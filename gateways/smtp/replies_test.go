package smtp

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/login"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestOnlyWhatCannotPassIsRefusedForGood(t *testing.T) {
	for _, c := range []struct {
		reply func(error) error
		cause error
		code  int
	}{
		{loginReply, login.ErrThrottled, 454},
		{loginReply, wire.Denied, 454},
		{senderReply, ua.ErrOffline, 451},
		{recipientReply, &ua.KeyChangedError{Address: "bob@b.example"}, 550},
		{recipientReply, wire.Unavailable, 451},
		{reply, tism.ErrTooLarge, 552},
		{reply, wire.DiskFull, 452},
		{reply, syscall.ENOSPC, 452},
		{reply, errors.New("unforeseen"), 451},
	} {
		if got := smtpd.Reply(c.reply(fmt.Errorf("sending: %w", c.cause))); got.Code != c.code {
			t.Errorf("%v gets %v, want %d", c.cause, got, c.code)
		}
	}
}
