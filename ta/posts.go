package ta

import (
	"cmp"
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func checkCount(count int) error {
	if count > wire.MaxItems {
		return wire.TooLarge.Errorf("a request may name %d things at most", wire.MaxItems)
	}
	return nil
}

// gate checks the signatures of items for targets here, outside the writer.
// It remembers the descriptors that one request needs.
type gate struct {
	store *store.Store
	known map[target.ID]*target.Descriptor
}

func (a *Agent) newGate() gate { return gate{a.store, map[target.ID]*target.Descriptor{}} }

func (g gate) verify(item target.Item) error {
	id := item.Entry.Target
	if g.known[id] == nil {
		t, err := g.store.Home(id)
		if err != nil {
			return err
		}
		g.known[id] = &t.Charter.Descriptor
	}
	err := item.Verify(id, g.known[id])
	if errors.Is(err, keys.ErrSignature) {
		return wire.Denied.Errorf("the entry is not signed with the key that this target takes")
	}
	return wire.Invalid.Wrap(err)
}

func (a *Agent) submit(_ context.Context, from caller, posts []wire.Post) (wire.Submitted, error) {
	if err := checkCount(len(posts)); err != nil {
		return wire.Submitted{}, err
	}
	gate, command := a.newGate(), store.Submit{Device: from.device}
	for _, post := range posts {
		if err := cmp.Or(post.Item.Check(), post.Home.Check()); err != nil {
			return wire.Submitted{}, wire.Invalid.Wrap(err)
		}
		if len(post.Memo) > wire.MaxMemo || post.Item.Entry.Hollow() {
			return wire.Submitted{}, wire.Invalid.Errorf("a post without its box, or with a memo over %d bytes", wire.MaxMemo)
		}
		checked := store.Post{Post: post}
		if post.Home == a.config.Domain {
			// The queue retries without the gate, so it must never get an item
			// that the gate could not decide on.
			if checked.Refusal = gate.verify(post.Item); checked.Refusal != nil && !wire.Final(checked.Refusal) {
				return wire.Submitted{}, checked.Refusal
			}
		}
		command.Posts = append(command.Posts, checked)
	}
	return store.Do(a.store, command)
}

func (a *Agent) cancel(_ context.Context, from caller, entry target.EntryID) (wire.Outcome, error) {
	return store.Do(a.store, store.Cancel{Device: from.device, Entry: entry})
}

func (a *Agent) deliver(_ context.Context, _ caller, items []target.Item) ([]wire.Delivery, error) {
	if err := checkCount(len(items)); err != nil {
		return nil, err
	}
	gate, deliveries := a.newGate(), make([]wire.Delivery, len(items))
	var verified store.Deliver
	for i, item := range items {
		if err := gate.verify(item); err != nil {
			deliveries[i].Error = a.disclose(wire.Deliver.Name, err)
		} else {
			verified.Items = append(verified.Items, item)
		}
	}
	verdicts, err := store.Do(a.store, verified)
	if err != nil {
		return nil, err
	}
	var charters wire.Budget
	for i, item := range items {
		if deliveries[i].Error == nil {
			deliveries[i], verdicts = a.answer(item, verdicts[0], &charters), verdicts[1:]
		}
	}
	return deliveries, nil
}

// charterWeight is that of the largest charter, with a receipt.
const charterWeight = 6 << 10

func (a *Agent) answer(item target.Item, verdict store.Verdict, charters *wire.Budget) wire.Delivery {
	if verdict.Uncopied != nil && !charters.Take(charterWeight) {
		verdict.Refusal = wire.Unavailable.Errorf("the receipt does not fit this reply; ask again")
	}
	if verdict.Refusal != nil {
		return wire.Delivery{Error: a.disclose(wire.Deliver.Name, verdict.Refusal)}
	}
	receipt := target.SignReceipt(a.signer, a.config.Domain, item.Entry.Header, a.now())
	return wire.Delivery{Receipt: &receipt, Charter: verdict.Uncopied}
}

func (a *Agent) restore(_ context.Context, from caller, items []target.Item) (wire.Cursor, error) {
	if err := checkCount(len(items)); err != nil {
		return wire.Cursor{}, err
	}
	gate := a.newGate()
	for _, item := range items {
		if err := gate.verify(item); err != nil {
			return wire.Cursor{}, err
		}
	}
	return store.Do(a.store, store.Merge{Account: from.device.Account, Items: items})
}
