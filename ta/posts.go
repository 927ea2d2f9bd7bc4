package ta

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.org/ums/internal/parallel"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func checkCount(count int) error {
	if count > wire.MaxItems {
		return wire.TooLarge.Errorf("a request may name %d things at most", wire.MaxItems)
	}
	return nil
}

func (a *Agent) submit(_ context.Context, from caller, posts []wire.Post) (wire.Submitted, error) {
	if err := checkCount(len(posts)); err != nil {
		return wire.Submitted{}, err
	}
	command := intake.Submit{Device: from.device}
	var sealed []target.Item
	for _, post := range posts {
		if err := cmp.Or(post.Item.Check(), checkHomes(post.Home, post.Mirrors)); err != nil {
			return wire.Submitted{}, wire.Invalid.Wrap(err)
		}
		if len(post.Memo) > wire.MaxMemo || post.Item.Entry.Hollow() {
			return wire.Submitted{}, wire.Invalid.Errorf("a post without its box, or with a memo over %d bytes", wire.MaxMemo)
		}
		checked := intake.Post{Post: post}
		if post.Internet {
			if len(post.Memo) == 0 || post.Item.TISM == nil {
				return wire.Submitted{}, wire.Invalid.Errorf("internet mail without its memo or its message")
			}
			checked.Refusal = a.mayRelay(post.Item)
		} else {
			sealed = append(sealed, post.Item)
		}
		command.Posts = append(command.Posts, checked)
	}
	results := verifyAll(sealed, a.gate.anyDescriptor)
	for i, post := range posts {
		if post.Internet {
			continue
		}
		if err := a.vet(&command.Posts[i], results[0]); err != nil {
			return wire.Submitted{}, err
		}
		results = results[1:]
	}
	queued := a.spread.Posting(command.Posts)
	submitted, err := store.Do(a.store, command)
	if err == nil {
		queued()
	}
	a.noteSubmitted(from.device.Account, posts, submitted.Outcomes, err)
	submitted.Nodes = a.nodes()
	return submitted, err
}

func checkHomes(home keys.Domain, mirrors []keys.Domain) error {
	if len(mirrors) > target.MaxMirrors {
		return fmt.Errorf("%d mirrors; the limit is %d", len(mirrors), target.MaxMirrors)
	}
	err := home.Check()
	for _, mirror := range mirrors {
		err = cmp.Or(err, mirror.Check())
	}
	return err
}

// vet takes in what the gate has said of a post. The queue retries without
// the gate, so it must never get an item that the gate could not decide on.
func (a *Agent) vet(post *intake.Post, err error) error {
	switch {
	case err == nil:
		post.Verified = true
	case !wire.Final(err):
		return err
	case !errors.Is(err, wire.NotFound), len(post.Memo) == 0, post.Home == a.config.Domain && len(post.Mirrors) == 0:
		post.Refusal = err
	}
	return nil
}

func (a *Agent) arrived(_ context.Context, from caller, entries []target.EntryID) ([]wire.Outcome, error) {
	if err := checkCount(len(entries)); err != nil {
		return nil, err
	}
	return outbound.Arrived(a.store, from.device, entries)
}

func (a *Agent) cancel(_ context.Context, from caller, entry target.EntryID) (wire.Outcome, error) {
	return store.Do(a.store, outbound.Cancel{Device: from.device, Entry: entry})
}

func (a *Agent) deliver(_ context.Context, from caller, items []target.Item) ([]wire.Delivery, error) {
	if err := checkCount(len(items)); err != nil {
		return nil, err
	}
	deliveries := make([]wire.Delivery, len(items))
	neighbour, err := a.neighbour(from)
	if err != nil {
		return nil, err
	}
	verified := intake.Deliver{Peer: neighbour.Domain}
	for i, err := range verifyAll(items, a.gate.descriptor) {
		if err != nil {
			deliveries[i].Error = a.disclose(wire.Deliver.Name, err)
		} else {
			verified.Items = append(verified.Items, items[i])
		}
	}
	verdicts, err := store.Do(a.store, verified)
	if err != nil {
		return nil, err
	}
	charters := enclosures{shown: map[target.ID]bool{}}
	for i, item := range items {
		if deliveries[i].Error == nil {
			deliveries[i], verdicts = a.answer(item, verdicts[0], &charters), verdicts[1:]
		}
	}
	now := a.now()
	parallel.Each(len(items), func(i int) {
		if deliveries[i].Error == nil {
			deliveries[i].Receipt = new(target.SignReceipt(a.signer, a.config.Domain, items[i].Entry.Header, now))
		}
	})
	a.noteDelivered(items, deliveries)
	return deliveries, nil
}

// charterWeight is that of the largest charter, with a receipt.
const charterWeight = 6 << 10

// enclosures counts the charters in one reply.
type enclosures struct {
	wire.Budget
	shown map[target.ID]bool
}

// answer returns all of a delivery but its receipt.
func (a *Agent) answer(item target.Item, verdict tables.Verdict, charters *enclosures) wire.Delivery {
	if charters.shown[item.Entry.Target] {
		verdict.Latest = nil
	}
	for _, charter := range []*target.Charter{verdict.Latest, verdict.Uncopied} {
		if charter != nil && !charters.Take(charterWeight) {
			return wire.Delivery{Error: wire.Unavailable.Errorf("the receipt does not fit this reply; ask again")}
		}
	}
	if verdict.Latest != nil {
		charters.shown[item.Entry.Target] = true
	}
	if verdict.Refusal != nil {
		return wire.Delivery{Error: a.disclose(wire.Deliver.Name, verdict.Refusal), Latest: verdict.Latest}
	}
	return wire.Delivery{Charter: verdict.Uncopied, Latest: verdict.Latest}
}

func (a *Agent) restore(_ context.Context, from caller, items []target.Item) (wire.Cursor, error) {
	if err := checkCount(len(items)); err != nil {
		return wire.Cursor{}, err
	}
	if err := cmp.Or(verifyAll(items, a.gate.descriptor)...); err != nil {
		return wire.Cursor{}, err
	}
	return store.Do(a.store, copies.Merge{Account: from.device.Account, Items: items})
}
