package digest

import (
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	// origins has the source from which a digest took each message.
	origins state.Table[target.ID] = "digest-origin" // message; column: digest
	// arranged has the arrangement of each digest whose lists this device watches.
	arranged kv.Table[keys.Hash] = "digests-arranged" // digest
)

// Plan is what one digest lacks of its sources.
type Plan struct {
	Digest replica.Held
	// Add is in the order of posting.
	Add []Addition
	// Withheld says why nothing is taken from some sources.
	Withheld []error
}

// Addition is the post by which a message first came to any source.
type Addition struct {
	Message tism.ID
	// Home is the poster's agent.
	Home   keys.Domain
	entry  target.EntryID
	source target.ID
}

// digests returns those of the user's that follow anything, or have, by their first links.
func digests(tx outbox.Tx) map[target.ID]replica.Held {
	all := map[target.ID]replica.Held{}
	for key := range follows.All(tx.State) {
		if digest, ok := tx.Head(target.ID(key.Row)); ok && digest.Owns() && !tx.HasLeft(digest.ID) {
			all[lasting(tx, digest)] = digest
		}
	}
	return all
}

// Arrange must come before [Plans], in a transaction of its own. It has a digest's
// lists read in full if its terms or its sources have changed, and reports whether
// there is any digest.
func Arrange(tx outbox.Tx) bool {
	all := digests(tx)
	for _, key := range arranged.Keys(tx.DB, kv.Range{}) {
		if _, ok := all[target.ID(key)]; !ok {
			tx.Watch(target.ID(key), nil)
			arranged.Delete(tx.DB, key)
		}
	}
	for id, digest := range all {
		lists, now := arrangement(tx, digest, sourcesOf(tx, digest))
		if was, _ := arranged.Get(tx.DB, id[:]); was != now {
			tx.Watch(id, lists)
			arranged.Put(tx.DB, id[:], now)
		}
	}
	return len(all) > 0
}

// arrangement returns a digest's lists and its sources', and a hash of all that a
// plan depends on besides what is in those.
func arrangement(tx outbox.Tx, digest replica.Held, sources []source) (lists []target.ID, _ keys.Hash) {
	policy := tx.OwnCharter(digest.Access).Policy
	parts := [][]byte{policy.Signature[:]}
	for _, s := range append([]source{{links: linksOf(tx, digest)}}, sources...) {
		parts, lists = append(parts, codec.Encode(s.takes()), codec.Encode(s.links)), append(lists, s.links...)
	}
	return lists, keys.Sum("digest arrangement", parts...)
}

// Plans takes out of the user's digests what their sources have removed, which goes
// to the agent with the chores, and returns what they lack. It looks only at the
// messages to which something has happened, and at those that are still to be added.
func Plans(tx outbox.Tx) (plans []Plan) {
	for id, digest := range digests(tx) {
		c := comparison{tx: tx, Plan: Plan{Digest: digest}, id: id, links: linksOf(tx, digest), sources: sourcesOf(tx, digest), charter: tx.OwnCharter(digest.Access)}
		for _, s := range c.sources {
			if s.withheld {
				c.Withheld = append(c.Withheld, fmt.Errorf("%q is no longer public, so %q takes nothing from it until you run `ums follow` again", s.Title.Name, digest.Title.Name))
			}
		}
		_, now := arrangement(tx, digest, c.sources)
		if was, _ := arranged.Get(tx.DB, id[:]); was != now {
			continue // It has just been changed.
		}
		for _, message := range tx.Stirred(id) {
			c.compare(message)
		}
		c.prune()
		slices.SortFunc(c.Add, func(a, b Addition) int { return a.entry.Compare(b.entry) })
		plans = append(plans, c.Plan)
	}
	return plans
}

// timeFor dates a digest's entry just after its source's. That orders the two, and
// a post that has expired from the digest is too old to enter it again.
func timeFor(source target.EntryID) tism.Time { return source.Time() + 1 }

// fits reports whether a post is one for people to read, from nobody whom the user
// has blocked, and one that the digest would admit, now or once it is due.
func fits(tx outbox.Tx, digest *target.Charter, message tism.ID, entry target.EntryID) bool {
	m, err := tx.Message(message)
	if err != nil || !m.LetInBy(entry) || m.Head.Type != tism.Mail && m.Head.Type != tism.Text {
		return false
	}
	header := target.Header{Time: timeFor(entry), Pointer: &target.Pointer{Size: m.Size}}
	return target.Admit(digest, target.Item{Entry: target.Entry{Header: header}}, max(tx.Now, header.Time)) == nil
}

// Items logs where some of the plan's additions come from, and makes their entries.
func (p Plan) Items(tx outbox.Tx, some []Addition) (items []target.Item) {
	digest, charter := lasting(tx, p.Digest), tx.OwnCharter(p.Digest.Access)
	for _, a := range some {
		m, err := tx.Message(a.Message)
		t, ok := tx.TISM(a.Message)
		if err != nil || !ok {
			continue // It has just been removed.
		}
		item, err := tx.Self.PassOn(p.Digest.Access, replica.Sealed{TISM: t, Key: m.Key}, timeFor(a.entry))
		if tx.Fail(err); err == nil && target.Admit(&charter, item, tx.Now) == nil {
			origins.Init(tx.State, originKey(digest, a.Message), a.source)
			items = append(items, item)
		}
	}
	return items
}
