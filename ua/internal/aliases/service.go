package aliases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/sending"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/state"
)

// passed has the errands that the user has run.
const passed state.Table[bool] = "alias-passed" // message; column: the alias and the stage

func passedKey(id tism.ID, p target.Passage) state.Key {
	return state.Key{Row: id[:], Column: fmt.Sprintf("%s %d", p.Last(), p.Stage)}
}

// Waiting is a message that the user has yet to pass on, as a service of an alias.
type Waiting struct {
	Message tism.ID
	Alias   keys.Address
}

func pending(s device.Tx, m shelf.Message) []shelf.Errand {
	return slices.DeleteFunc(m.Errands(), func(e shelf.Errand) bool {
		done, _ := passed.Get(s.State, passedKey(m.ID, e.Passage))
		return done
	})
}

// Queue returns what waits, oldest first, but for what the user has put in Trash or Junk.
func Queue(d *device.Device) (all []Waiting, _ error) {
	var settled []tism.ID
	_, err := device.ViewFull(d, func(s device.Tx) (wire.Nothing, error) {
		for _, id := range s.WithErrands() {
			m, absent := reading.Kept(s, id)
			if absent != nil || len(pending(s, m)) == 0 {
				settled = append(settled, id)
			} else if !slices.Contains([]shelf.FolderID{shelf.Trash, shelf.Junk, shelf.Refused}, m.Main().Folder) {
				for _, e := range pending(s, m) {
					all = append(all, Waiting{id, e.Last()})
				}
			}
		}
		return wire.Nothing{}, nil
	})
	if err != nil || len(settled) == 0 {
		return slices.Compact(all), err
	}
	return slices.Compact(all), d.Apply(func(s device.Tx) {
		for _, id := range settled {
			// A further post of it may have come meanwhile.
			if m, absent := reading.Kept(s, id); absent != nil || len(pending(s, m)) == 0 {
				s.SettleErrands(id)
			}
		}
	})
}

// Pass sends a message on to the rest of a stack: itself or, with convert, what that seals.
// The alias may be left out if the message waits for only one.
func Pass(ctx context.Context, d *device.Device, w Waiting, convert func(context.Context) (replica.Sealed, error)) (sending.Outgoing, error) {
	m, errands, err := errandsOf(d, w)
	if err != nil {
		return sending.Outgoing{}, err
	}
	a, err := present(ctx, d, errands[0].Last())
	if err != nil {
		return sending.Outgoing{}, err
	}
	var errand shelf.Errand
	next, err := device.View(d, func(s device.Tx) (next alias.Course, err error) {
		for _, errand = range errands {
			if next, err = open(s, m, a, errand); err == nil {
				break
			}
		}
		return next, err
	})
	if err != nil {
		return sending.Outgoing{}, err
	}
	thread, err := device.Peek(d, func(s device.Tx) string { return threadOf(s, m.Head) })
	if err != nil {
		return sending.Outgoing{}, err
	}
	hops, none, err := (&walk{d: d, thread: thread}).course(ctx, next, target.Passage{Path: errand.Path}, false)
	found := finding(a.Address, hops, cmp.Or(err, none))
	if found.Err != nil {
		return sending.Outgoing{}, found.Err
	}
	if convert == nil {
		convert = func(context.Context) (replica.Sealed, error) { return reading.Sealed(d, m.ID) }
	}
	message, err := convert(ctx)
	if err != nil {
		return sending.Outgoing{}, err
	}
	sent, err := post(ctx, d, message, addressee(a.Address, target.Passage{}), found)
	if err != nil || sent.ReachedNobody() {
		return sent, err
	}
	return sent, d.Apply(func(s device.Tx) { passed.Set(s.State, passedKey(m.ID, errand.Passage), true) })
}

func errandsOf(d *device.Device, w Waiting) (m shelf.Message, errands []shelf.Errand, _ error) {
	errands, err := device.ViewFull(d, func(s device.Tx) (_ []shelf.Errand, err error) {
		m, err = reading.Kept(s, w.Message)
		return slices.DeleteFunc(pending(s, m), func(e shelf.Errand) bool { return w.Alias != "" && e.Last() != w.Alias }), err
	})
	switch {
	case err != nil:
	case len(errands) == 0 && len(m.Errands()) > 0 && w.Alias == "":
		err = wire.Exists.Errorf("you have passed %.10s on already", m.ID)
	case len(errands) == 0:
		err = wire.NotFound.Errorf("%.10s does not wait for you as the service of %s; `ums alias queue` lists what does", m.ID, cmp.Or(w.Alias, "an alias"))
	case slices.ContainsFunc(errands, func(e shelf.Errand) bool { return e.Last() != errands[0].Last() }):
		err = wire.Invalid.Errorf("%.10s waits for several aliases; say which, with --alias", m.ID)
	}
	return m, errands, err
}

// open returns where an errand leads, if it is the user's to run and has skipped no service.
func open(s device.Tx, m shelf.Message, a alias.Alias, e shelf.Errand) (alias.Course, error) {
	var secrets []keys.Secret
	for _, account := range append(slices.Clip(s.Self.Ring.Former), s.Self.Account) {
		secrets = append(secrets, keys.Secret(account))
	}
	for _, l := range s.Listings(m.ID) {
		in, _ := s.Held(l.Target)
		if latest, held := s.Head(l.Target); held && in.Title.Name != "" {
			secrets = append(secrets, in.Read, latest.Read)
		}
	}
	for _, secret := range secrets {
		switch stage, err := a.Open(e.Stage, secret.Opener()); {
		case errors.Is(err, keys.ErrOpen):
		case err != nil:
			return alias.Course{}, wire.Invalid.Errorf("the stack of %s is not sound: %v", a.Address, err)
		case stage.After != keys.Public{} && (stage.After != e.Poster.Identity.Root || s.Trust(e.Poster) != people.Verified):
			return alias.Course{}, wire.Denied.Errorf("%.10s has skipped the service before you in the stack of %s", m.ID, a.Address)
		default:
			return stage.Next, nil
		}
	}
	return alias.Course{}, wire.Denied.Errorf("%s does not go through you at that stage, or no longer does", a.Address)
}

func post(ctx context.Context, d *device.Device, message replica.Sealed, r outbox.Recipient, found outbox.Finding) (sending.Outgoing, error) {
	to := outbox.Addressing{To: []outbox.Recipient{r}, Found: outbox.Findings{r: found}}
	media, err := d.MediaWanted(to.Found.Behind(to.To))
	if err = cmp.Or(err, d.CheckMedia(ctx, message, media)); err != nil {
		return sending.Outgoing{}, err
	}
	made, err := d.Post(ctx, device.Posting{Messages: []replica.Sealed{message}, Addressing: to})
	if err != nil {
		return sending.Outgoing{}, err
	}
	return sending.Outgoing{ID: message.ID, Deliveries: sending.Show(made[0].Deliveries...)}, nil
}
