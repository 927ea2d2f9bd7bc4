package compose

import (
	"net/mail"
	"slices"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
	"example.org/ums/ua/letter"
)

// boardAddress returns a recipient, in lower case, if it is at the reserved domain.
func boardAddress(text string) (_ string, ok bool) {
	if parsed, err := mail.ParseAddress(text); err == nil {
		text = parsed.Address
	}
	text = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(text), "."))
	return text, looksLikeAddress(text) && address.IsReserved(text)
}

// parseBoard finds the target at such an address, among the user's own. It asks nobody.
func parseBoard(s device.Tx, mailbox string) (outbox.Recipient, error) {
	t, err := findBoard(s, mailbox)
	if err == nil {
		err = mayPost(s, t)
	}
	if err != nil {
		return outbox.Recipient{}, err
	}
	invite, err := t.Invite(t.Home, target.Rights{Post: true})
	return outbox.Recipient{Label: t.Title.Name, Invite: invite}, err
}

func findBoard(s device.Tx, mailbox string) (replica.Held, error) {
	name, byName := strings.CutSuffix(mailbox, "@"+address.Reserved)
	if !byName {
		for _, link := range s.Links() {
			if head, held := s.Head(link.ID); held && present.TagOf(link.ID).Address() == mailbox {
				return head, nil
			}
		}
		return replica.Held{}, wire.NotFound.Errorf("%.80q leads to a room or group that you are not in; join it, or write to the author", mailbox)
	}
	for _, spell := range []func(string) string{replica.Fold[string], address.LocalPart} {
		found := slices.DeleteFunc(s.Named(), func(t replica.Held) bool { return spell(t.Title.Name) != replica.Fold(name) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return replica.Held{}, wire.Invalid.Errorf("%.80q could be %q or %q; use the Reply-To address of a post there", mailbox, found[0].Title.Name, found[1].Title.Name)
		}
	}
	return replica.Held{}, wire.NotFound.Errorf("you have no room or other target %.80q; write to the name of its folder at %s", name, address.Reserved)
}

// mayPost says why the user cannot post to the latest link of a chain, if they cannot.
func mayPost(s device.Tx, t replica.Held) error {
	charter, known := s.Charter(t.ID)
	switch {
	case !t.Posts():
		return wire.Denied.Errorf("you may read %q, and not post to it; write to the author", t.Title.Name)
	case s.Dismissed(t.ID):
		return wire.Denied.Errorf("you have been removed from %q; write to the author, or ask for a new invite", t.Title.Name)
	case known && charter.Policy.Phase != target.Open && !s.PresentTitle(t).Rotating:
		return wire.Denied.Errorf("%q is closed, and takes no more posts; write to the author", t.Title.Name)
	}
	return nil
}

// checkAnswer refuses to post an answer in a target that its parent is not in. Only
// the parent's sender can have put the address there unnoticed. Anyone can guess a
// target's name, so by that an answer goes only if its parent is known to be there.
func checkAnswer(s device.Tx, header letter.Header, to []string) error {
	if !header.IsAnswer() {
		return nil
	}
	for _, text := range to {
		mailbox, ok := boardAddress(text)
		if !ok {
			continue
		}
		t, err := findBoard(s, mailbox)
		if err != nil {
			return err
		}
		if there, known := findParent(s, header.Parent(), t); !there && (known || !strings.HasSuffix(mailbox, "@"+address.ReplyDomain)) {
			return wire.Denied.Errorf("this would post to %q an answer to a message that is not in it; take %s out of the recipients, or write a new message without Re:", t.Title.Name, mailbox)
		}
	}
	return nil
}

// findParent reports whether a message is in a target or on its way there, as the
// first of a series of patches may be, and whether the user has it at all.
func findParent(s device.Tx, messageID string, t replica.Held) (there, known bool) {
	const lately = 24 * time.Hour
	if messageID == "" {
		return false, false
	}
	inChain := func(l replica.Listing) bool {
		head, held := s.Head(l.Target)
		return held && head.ID == t.ID
	}
	folder := shelf.IDOf(t.Title.Name)
	m, known := s.Identified(messageID, transcript.Name(folder))
	return known && slices.ContainsFunc(s.Listings(m.ID), inChain) || s.Posting(messageID, folder, lately), known
}

// hideBoards takes the addresses of targets out of a header. A name means another
// target to another reader, and none of them means anything on the internet.
func hideBoards(header *letter.Block) {
	isBoard := func(m letter.Mailbox) bool { return m.Address == "" || address.IsReserved(m.Address) }
	for _, name := range []string{"To", "Cc", "Reply-To", "Mail-Followup-To", "Mail-Reply-To", "Resent-To", "Resent-Cc"} {
		if !slices.ContainsFunc(header.Values(name), address.MentionsReserved) {
			continue
		}
		rest := slices.DeleteFunc(header.Mailboxes(name), isBoard)
		header.Delete(name)
		if list := letter.EncodeMailboxes(rest); list != "" {
			header.Append(name, list)
		} else if name == "To" {
			header.Append(name, "undisclosed-recipients:;")
		}
	}
}
