package listbook

import (
	"bytes"
	"strings"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// How many requests for confirmation go out in one day of UTC. The counts outlive
// subscribers and lists, so deleting those earns no more.
const (
	perMailbox = 5    // from all lists together
	perList    = 100  // at the asking of others than its owner
	perOwner   = 1000 // at their own asking, from all of their lists
)

// ration counts one request for confirmation, or refuses it.
func (b Book) ration(l wire.List, address string, byOwner bool) error {
	today := tism.At(b.Now.Std().Truncate(24 * time.Hour)).Bytes()
	keyFor := func(what string) kv.Key {
		sum := keys.Sum("list requests", []byte(what))
		return kv.Join(today, sum[:])
	}
	to, asker, limit := keyFor("to "+mailbox(address)), keyFor("list "+string(l.Address)), perList
	if byOwner {
		asker, limit = keyFor("owner "+string(l.Owner)), perOwner
	}
	received, _ := requests.Get(b.Tx, to)
	asked, _ := requests.Get(b.Tx, asker)
	switch {
	case received >= perMailbox:
		return wire.Full.Errorf("%s has been asked to confirm %d times today; try again tomorrow", address, perMailbox)
	case asked >= limit:
		return wire.Full.Errorf("%d addresses have been asked to confirm today; try again tomorrow", limit)
	}
	requests.Put(b.Tx, to, received+1)
	requests.Put(b.Tx, asker, asked+1)
	const sweep = 8 // more than one request adds
	for _, key := range requests.Keys(b.Tx, kv.Range{Limit: sweep}) {
		if !bytes.HasPrefix(key, today) {
			requests.Delete(b.Tx, key)
		}
	}
	return nil
}

// mailbox returns an address without what providers ignore: case, dots and a tag.
func mailbox(address string) string {
	local, domain := untagged(address)
	return strings.ReplaceAll(local, ".", "") + "@" + domain
}

// untagged returns the parts of an address in lower case, without any tag.
func untagged(address string) (local, domain string) {
	local, domain, _ = strings.Cut(strings.ToLower(address), "@")
	local, _, _ = strings.Cut(local, "+")
	return local, domain
}
