package office

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/letter"
)

// maxClaims bounds the addresses as which one message is sent, each of which
// costs a look-up.
const maxClaims = 32

// authorise checks that every address as which a message is sent is the user's,
// and returns the domain of its author. The user's own agent has done likewise,
// but it runs on a machine that the organisation does not control.
func (o *Office) authorise(ctx context.Context, c wire.Consignment, from string, header *letter.Block) (keys.Domain, error) {
	author, ok := header.Sender()
	if !ok {
		return "", denied("the message must have one From header, with one plain address")
	}
	claims := []string{author.Address}
	if from != "" {
		claims = append(claims, from)
	}
	// RFC 5322 sections 3.6.2 and 3.6.6
	for _, field := range []string{"Sender", "Resent-From", "Resent-Sender"} {
		mailboxes := header.Mailboxes(field)
		if len(mailboxes) < header.Count(field) {
			return "", denied("the message has a %s header without an address", field)
		}
		for _, mailbox := range mailboxes {
			claims = append(claims, mailbox.Address)
		}
	}
	if claims = slices.Compact(claims); len(claims) > maxClaims {
		return "", denied("the message names more than %d senders", maxClaims)
	}
	for _, claim := range claims {
		if err := o.owns(ctx, c, claim); err != nil {
			return "", err
		}
	}
	parsed, _ := parseAddress(author.Address)
	return parsed.domain, nil
}

// owns returns an error unless the mail for an address comes to the user who has queued
// some, or did until their account was removed.
func (o *Office) owns(ctx context.Context, c wire.Consignment, address string) error {
	user := c.From
	if a, sound := parseAddress(address); sound {
		if name, named := a.name(); named && slices.Contains(c.Former, name.At(a.domain)) {
			return nil
		}
	}
	found, err := o.resolve(ctx, address)
	switch {
	case err != nil && !wire.Final(err):
		return err
	case slices.ContainsFunc(found.Users, func(r wire.Resident) bool { return r.Name == user }):
		return nil
	}
	return denied("%s may not send as %.80q", user.At(o.porter.Home), address)
}
