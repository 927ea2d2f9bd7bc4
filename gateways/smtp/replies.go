package smtp

import (
	"errors"
	"syscall"

	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/login"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// The codes of a login are those of RFC 4954, sections 4 and 6.
var (
	errMechanism = smtpd.Refuse(504, "5.5.4", "Log in with PLAIN or LOGIN")
	errNoLogin   = smtpd.Refuse(530, "5.7.0", "Log in first, with your address and an app password")
	errNoCheck   = smtpd.Refuse(454, "4.7.0", "The password cannot be checked just now; try again later")
	errRevoked   = smtpd.Refuse(421, "4.7.0", "This login has been revoked; log in again")
	errOffline   = smtpd.Refuse(451, "4.4.1", "Your ums server is out of reach; try again later")
)

func loginReply(err error) error {
	switch {
	case errors.Is(err, ua.ErrLogin):
		return smtpd.Refuse(535, "5.7.8", err.Error())
	case errors.Is(err, login.ErrThrottled):
		return smtpd.Refuse(454, "4.7.0", err.Error())
	}
	return errNoCheck
}

func senderReply(err error) error {
	if errors.Is(err, wire.Denied) {
		return smtpd.Refuse(553, "5.7.1", err.Error())
	}
	return reply(err)
}

func recipientReply(err error) error {
	if errors.Is(err, wire.Invalid) {
		return smtpd.Refuse(553, "5.1.3", err.Error())
	}
	return reply(err)
}

// reply covers the agent's errors that have no [wire.Kind]. [smtpd.Reply] does the rest.
func reply(err error) error {
	_, keyChanged := errors.AsType[*ua.KeyChangedError](err)
	switch {
	case errors.Is(err, ua.ErrOffline):
		return errOffline
	case errors.Is(err, tism.ErrTooLarge):
		return wire.TooLarge.Wrap(err)
	case errors.Is(err, syscall.ENOSPC):
		return wire.DiskFull.Wrap(err)
	case keyChanged:
		return smtpd.Refuse(550, "5.7.0", err.Error())
	}
	return err
}
