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
	// settled has what each digest's lists were when this device last had nothing to do.
	settled kv.Table[keys.Hash] = "digests-settled" // digest
)

// Plan is what one digest needs, to match its sources.
type Plan struct {
	Digest replica.Held
	// Add is in the order of posting.
	Add    []Addition
	Remove []replica.Listing
	// Withheld says why nothing is taken from some sources.
	Withheld []error

	lists keys.Hash
}

// Addition is the post by which a message first came to any source.
type Addition struct {
	Message tism.ID
	// Home is the poster's agent.
	Home   keys.Domain
	entry  target.EntryID
	source target.ID
}

// Plans returns one for each of the user's digests whose lists have changed since
// its last [Plan.Settle].
func Plans(tx outbox.Tx) (plans []Plan) {
	seen := map[target.ID]bool{}
	for key := range follows.All(tx.State) {
		digest, ok := tx.Head(target.ID(key.Row))
		if !ok || seen[digest.ID] || !digest.Owns() || tx.HasLeft(digest.ID) {
			continue
		}
		seen[digest.ID] = true
		p, sources := Plan{Digest: digest}, sourcesOf(tx, digest)
		for i, s := range sources {
			if !s.Ended && moreOpen(tx, digest, s.Held) && readership(tx, digest) > s.Agreed {
				sources[i].Ended = true
				p.Withheld = append(p.Withheld, fmt.Errorf("%q is now more open than %q, and takes nothing from it until you run `ums follow` again", digest.Title.Name, s.Title.Name))
			}
		}
		p.lists = listsOf(tx, digest, sources)
		if was, _ := settled.Get(tx.DB, digest.ID[:]); was != p.lists {
			p.compare(tx, sources)
			plans = append(plans, p)
		}
	}
	return plans
}

// listsOf returns a hash of all that a plan depends on.
func listsOf(tx outbox.Tx, digest replica.Held, sources []source) keys.Hash {
	policy := tx.OwnCharter(digest.Access).Policy
	parts := [][]byte{policy.Signature[:]}
	for _, s := range append([]source{{Held: digest}}, sources...) {
		parts = append(parts, codec.Encode(s.following))
		for _, link := range tx.Chain(s.Held) {
			summary, err := tx.List(link.ID).Summary()
			tx.Fail(err)
			parts = append(parts, summary.Hash[:])
		}
	}
	return keys.Sum("digest lists", parts...)
}

// history is what one chain of targets has done with one message.
type history struct {
	// first is its earliest post, and listed those that still bring it, oldest first.
	first   target.EntryID
	listed  []replica.Listing
	removed bool
}

func (h history) takenOut() bool { return h.removed && len(h.listed) == 0 }

func historiesIn(tx outbox.Tx, t replica.Held) map[tism.ID]history {
	all := map[tism.ID]history{}
	for _, link := range tx.Chain(t) {
		for id, fate := range tx.Fates(link.ID) {
			h, known := all[fate.Pointer.TISM]
			if h.removed = h.removed || fate.Removed; !known {
				h.first = id
			}
			if fate.Stands {
				h.listed = append(h.listed, replica.Listing{Target: link.ID, Entry: id, Home: fate.Pointer.Home})
			}
			all[fate.Pointer.TISM] = h
		}
	}
	return all
}

func originKey(digest target.ID, message tism.ID) state.Key {
	return state.Key{Row: message[:], Column: digest.String()[:16]}
}

func (p *Plan) compare(tx outbox.Tx, sources []source) {
	type arrival struct {
		history
		source target.ID
	}
	digest, has, offered := lasting(tx, p.Digest), historiesIn(tx, p.Digest), map[tism.ID]arrival{}
	for _, s := range sources {
		for message, there := range historiesIn(tx, s.Held) {
			switch here, had := has[message]; {
			case !had:
				// The earliest decides, so a copy in another digest cannot bring back what was retracted.
				if best, ok := offered[message]; !s.Ended && (!ok || there.first.Compare(best.first) < 0) {
					offered[message] = arrival{there, s.Source}
				}
			case len(here.listed) > 1, len(here.listed) == 1 && there.takenOut():
				if origin, _ := origins.Get(tx.State, originKey(digest, message)); origin != s.Source {
					continue
				}
				// Devices that met it in different sources have each made an entry. The first stays.
				if !there.takenOut() {
					here.listed = here.listed[1:]
				}
				p.Remove = append(p.Remove, here.listed...)
			}
		}
	}
	charter := tx.OwnCharter(p.Digest.Access)
	for message, a := range offered {
		if at := slices.IndexFunc(a.listed, func(l replica.Listing) bool { return fits(tx, &charter, message, l.Entry) }); at >= 0 {
			p.Add = append(p.Add, Addition{message, a.listed[at].Home, a.listed[at].Entry, a.source})
		}
	}
	slices.SortFunc(p.Add, func(a, b Addition) int { return a.entry.Compare(b.entry) })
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

// Prune takes out what the plan removes. That goes to the agent with the chores.
func (p Plan) Prune(tx outbox.Tx) {
	victims := map[target.ID][]target.EntryID{}
	for _, l := range p.Remove {
		victims[l.Target] = append(victims[l.Target], l.Entry)
	}
	for id, some := range victims {
		if link, ok := tx.Held(id); ok && link.Owns() {
			tx.Remove(link.Access, some)
		}
	}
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

// Settle spares later syncs the comparing, if the plan has nothing to do.
func (p Plan) Settle(tx outbox.Tx) {
	if len(p.Add)+len(p.Remove)+len(p.Withheld) == 0 {
		settled.Put(tx.DB, p.Digest.ID[:], p.lists)
	}
}
