package ua

import (
	"context"
	"fmt"
	"io"
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/talk"
	"example.org/ums/ua/letter"
)

// Invite returns an invite to a target. With no rights named, it gives those
// that are usual for the target's kind. Whoever has it has the rights.
func (a *Agent) Invite(ctx context.Context, name string, rights target.Rights) (target.Invite, error) {
	return named.Invite(ctx, a.device, name, rights)
}

// SendInvite mails an invite to a target, as Invite makes it. That holds keys, so it is
// sent to nobody if anyone could get it as ordinary mail.
func (a *Agent) SendInvite(ctx context.Context, name string, rights target.Rights, to ...string) (Outgoing, error) {
	invite, err := a.Invite(ctx, name, rights)
	if err != nil {
		return Outgoing{}, err
	}
	routes, err := a.FixRoutes(ctx, address.Split(to))
	if err != nil {
		return Outgoing{}, err
	}
	for _, r := range routes {
		switch r.Way {
		case Ordinary, Relayed:
			return Outgoing{}, wire.Denied.Errorf("%s would get the invite as ordinary mail, and it holds keys; give them a link by a way that you trust", r.To)
		case Undecided:
			return Outgoing{}, fmt.Errorf("an invite goes only sealed, and %s cannot be looked up now: %w", r.To, r.Reason)
		}
	}
	text := fmt.Sprintf("%s invites you to %q, to %s.\nAccept with `ums accept` and this message's id, or this link:\n\n%s\n",
		a.Address(), name, invite.Secrets().Rights(), invite.Link())
	return a.Send(ctx, Draft{To: to, Subject: talk.InvitationTo + name, Text: strings.NewReader(text)})
}

// InviteIn returns the first invite in the text of a message.
func (a *Agent) InviteIn(ctx context.Context, id tism.ID) (target.Invite, error) {
	const searched = 1 << 20
	var text strings.Builder
	err := a.Read(ctx, id, letter.Visitor{Text: func(piece io.Reader) error {
		_, err := io.Copy(&text, io.LimitReader(piece, int64(searched-text.Len())))
		return err
	}})
	if err != nil {
		return target.Invite{}, err
	}
	link, ok := linktext.Find(linktext.Invite, text.String())
	if !ok {
		return target.Invite{}, fmt.Errorf("message %.10s holds no invite (an offer of a target is taken up with `ums transfer NAME --accept`)", id)
	}
	// A mail program may have wrapped it.
	_, rest, _ := strings.Cut(text.String(), link)
	link, _ = linktext.Extract(linktext.Invite, link+rest)
	return target.ParseInvite(link)
}

// Preview returns the target that an invite leads to, with the invite's rights, and keeps
// nothing. Its name is its owner's for it, unless the user has joined it already.
func (a *Agent) Preview(ctx context.Context, invite target.Invite) (_ Target, joined bool, _ error) {
	return named.Preview(ctx, a.device, invite)
}

// Accept takes up an invite. The target is known by the name given, or else by
// its owner's name for it. Rights add to any that the user has in it already.
func (a *Agent) Accept(ctx context.Context, invite target.Invite, name string) (Target, error) {
	return named.Accept(ctx, a.device, invite, name)
}
