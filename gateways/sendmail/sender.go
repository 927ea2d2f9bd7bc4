package sendmail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// claim makes the user the author, and returns the envelope's sender. A field
// that is plainly theirs is left as it is.
func (h header) claim(ctx context.Context, v Invocation) (string, error) {
	written, given := first(h.Mailboxes("From")), first(parseLists(v.From))
	self := string(h.user.Address())
	sender, err := h.ownOr(ctx, given.Address, "")
	if err != nil {
		return "", err
	}
	author, err := h.ownOr(ctx, written.Address, cmp.Or(sender, self))
	if err != nil {
		return "", err
	}
	if _, plain := h.Sender(); !plain || written.Address != author {
		h.replace("From", cmp.Or(written.Name, v.FullName, given.Name), author)
	}
	if _, plain := h.Sender(); !plain { // The name passes for another address.
		h.replace("From", "", author)
	}
	for _, field := range []string{"Sender", "Resent-From"} {
		for _, agent := range h.Mailboxes(field) {
			own, err := h.ownOr(ctx, agent.Address, author)
			if err != nil {
				return "", err
			}
			if own != agent.Address {
				h.replace(field, agent.Name, own)
				break
			}
		}
	}
	if v.From == "<>" {
		return "", nil
	}
	return cmp.Or(sender, author), nil
}

func (h header) replace(field, name, address string) {
	h.Delete(field)
	h.Prepend(field, format(strings.Join(strings.Fields(name), " "), address))
}

// ownOr returns an address in full if it is the user's, and otherwise instead.
//
// Only the server knows of shared addresses. Without it, one that is written out
// at the user's domain is an error: whoever writes as support@ may not want their
// own address shown. Mail from cron must not be lost to that doubt.
func (h header) ownOr(ctx context.Context, written, instead string) (string, error) {
	if written == "" {
		return instead, nil
	}
	address := h.qualify(written)
	err := h.user.MaySendAs(ctx, address)
	offline := errors.Is(err, ua.ErrOffline)
	switch {
	case offline && strings.HasSuffix(strings.ToLower(written), "@"+string(h.user.Address().Domain())):
		return "", fmt.Errorf("finding out whether you may send as %.80q: %w", written, err)
	case offline || errors.Is(err, wire.Denied):
		return instead, nil
	}
	return address, err
}

func first(list []letter.Mailbox) letter.Mailbox {
	if len(list) == 0 {
		return letter.Mailbox{}
	}
	return list[0]
}
