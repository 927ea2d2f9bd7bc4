package lists

import (
	"context"
	"errors"
	"io"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/letter"
)

// Mail is a message for one of a list's addresses.
type Mail struct {
	To Address
	// ReturnPath is empty for a report.
	ReturnPath string
	// Sound says that it is no junk, and comes from the domain in its From field.
	Sound bool
	Text  io.Reader
}

// Receive does what mail asks for, and returns once that is on disk. The ID is zero
// unless the mail was posted or held. A refusal is for the sending server to
// report, so that nothing is ever sent to an address that may be forged.
func (m *Manager) Receive(ctx context.Context, mail Mail) (tism.ID, error) {
	var header *letter.Block
	whole, err := present.RewriteHeader(mail.Text, func(h *letter.Block) error { header = h; return nil })
	if err != nil {
		return tism.ID{}, err
	}
	// Mail programs mark their unsubscriptions as automatic.
	if personal := mail.To.Token != "" && mail.To.Command != Confirm; !personal && (mail.ReturnPath == "" || automatic(header)) {
		return tism.ID{}, refusal("5.7.1", "%s takes no automatic mail, and none from a mailing list", mail.To.List)
	}
	if mail.To.Command == post {
		return m.post(ctx, mail, header, whole)
	}
	const enough = 256 << 10
	start, err := io.ReadAll(io.LimitReader(whole, enough))
	if err == nil {
		_, err = io.Copy(io.Discard, whole) // Mail that is cut off was not sent.
	}
	if err == nil {
		err = m.obey(ctx, mail, header, start)
	}
	return tism.ID{}, err
}

func (m *Manager) obey(ctx context.Context, mail Mail, header *letter.Block, start []byte) (err error) {
	to := mail.To
	from, named := header.Sender()
	switch {
	case to.Command == bounces:
		if status, failed := failureIn(header, start); failed {
			_, err = m.redeem(ctx, to, status)
		}
	case to.Token != "":
		_, err = m.Redeem(ctx, to)
	case !named || !mail.Sound:
		err = refusal("5.7.1", "neither SPF nor DKIM vouches for the From address; to leave, use the List-Unsubscribe field of any post, and to join, write to %s", Address{List: to.List, Command: owner})
	case to.Command == subscribe:
		err = m.Ask(ctx, to.List, from.Address)
	default:
		_, err = wire.Subscribe.Call(ctx, m.Porter.Caller, wire.Subscription{List: to.List, Address: from.Address, Step: wire.Leave})
	}
	return err
}

// judge returns why mail is to be held, if it is.
func judge(view wire.ListView, sound bool) (wire.Doubt, error) {
	list, state := view.List, view.Subscriber.State
	stranger := state != wire.Subscribed && state != wire.Suspended
	switch {
	case stranger && !list.Rules.HoldStrangers:
		return "", refusal("5.7.1", "only subscribers may write to %s; to become one, write to %s", list.Address, Address{List: list.Address, Command: subscribe})
	case !sound:
		return wire.Suspect, nil
	case stranger:
		return wire.Stranger, nil
	case list.Rules.Moderated:
		return wire.Moderated, nil
	}
	return "", nil
}

var errRotating = wire.Unavailable.Errorf("the list is changing its keys; try again later")

func (m *Manager) post(ctx context.Context, mail Mail, header *letter.Block, whole io.Reader) (tism.ID, error) {
	from, named := header.Sender()
	if !named {
		return tism.ID{}, refusal("5.6.0", "the message must have one From field, with one address")
	}
	if plain, err := wire.ParseSubscriber(from.Address); err == nil {
		from.Address = plain
	}
	view, err := m.consult(ctx, mail.To.List, wire.HandleOf(from.Address))
	if err != nil {
		return tism.ID{}, err
	}
	doubt, err := judge(view, mail.Sound)
	if err != nil {
		return tism.ID{}, err
	}
	if view.Head == nil {
		return tism.ID{}, errRotating
	}
	group, err := m.unlock(view.Head)
	if err != nil {
		return tism.ID{}, err
	}
	// The body tells a message that is sent again from one that is
	// written again under its old Message-ID.
	body := keys.NewHasher("list body")
	parcel, err := m.Porter.Seal(ctx, hashingBody(header, whole, body), tism.Internet)
	if err != nil {
		return tism.ID{}, err
	}
	defer parcel.Close()
	said, sum := header.Header(), body.Sum()
	if said.MessageID == "" {
		said.MessageID = parcel.TISM.ID().String()
	}
	p := intake.Post{Parcel: parcel, To: group, Mark: m.mark(mail.To.List, from.Address, said.MessageID, said.Subject, sum.String())}
	if doubt == "" {
		_, err = m.Porter.Admit(ctx, []intake.Post{p}, true)
	} else {
		err = m.hold(ctx, mail.To.List, p, doubt)
	}
	if errors.Is(err, wire.Closed) {
		err = errRotating
	}
	return parcel.TISM.ID(), err
}

// hashingBody passes a message on, and shows a hasher what follows its header.
func hashingBody(header *letter.Block, whole io.Reader, hasher keys.Hasher) io.Reader {
	return io.MultiReader(io.LimitReader(whole, int64(len(header.Bytes()))), io.TeeReader(whole, hashWriter{hasher}))
}

type hashWriter struct{ keys.Hasher }

func (w hashWriter) Write(p []byte) (int, error) {
	w.Add(p)
	return len(p), nil
}

func (m *Manager) hold(ctx context.Context, list keys.Address, p intake.Post, why wire.Doubt) error {
	item, err := m.Porter.Prepare(ctx, p)
	if err == nil {
		_, err = wire.Hold.Call(ctx, m.Porter.Caller, wire.Held{List: list, MarkedItem: item, Why: why})
	}
	return err
}
