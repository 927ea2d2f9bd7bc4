package transcript

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// recent has people in each [Order]. It goes by whole seconds, so that a burst of lines
// moves nobody more than once.
const recent kv.Table[kv.Mark] = "recent" // order, second, blinded conversation

// maxTies bounds the search among people who last wrote in one second.
const maxTies = 20

// Order is a way to sort people, the latest first.
type Order byte

// The orders.
const (
	ByLine Order = iota
	// ByChat leaves out those who have no line of chat.
	ByChat
)

// Stretch returns the lines that count for an order.
func (t Tally) Stretch(by Order) Stretch {
	if by == ByChat {
		return t.Chat
	}
	return t.All
}

func (by Order) second(at tism.Time) kv.Key {
	return kv.Join([]byte{byte(by)}, tism.At(at.Std().Truncate(time.Second)).Bytes())
}

// rank moves a person in an order, after a change to their lines.
func (tx Tx) rank(in kv.Key, by Order, was, now Stretch) {
	old, fresh := kv.Join(by.second(was.Last.Time), in), kv.Join(by.second(now.Last.Time), in)
	if was.Lines > 0 && now.Lines > 0 && slices.Equal(old, fresh) {
		return
	}
	if was.Lines > 0 {
		recent.Delete(tx.DB, old)
	}
	if now.Lines > 0 {
		recent.Put(tx.DB, fresh, kv.Mark{})
	}
}

// People returns up to limit of those whose last line is before a point, the latest first.
func (tx Tx) People(by Order, before Point, limit int) (people []Tally) {
	if limit == 0 {
		return nil
	}
	r := kv.Range{Prefix: []byte{byte(by)}, After: by.second(before.Time + tism.Time(time.Second.Microseconds())), Backward: true}
	var last kv.Key
	for key := range recent.ScanKeys(tx.DB, r) {
		second, in := key[:len(r.After)], key[len(r.After):]
		if over := len(people) - limit; over >= maxTies || over >= 0 && !slices.Equal(second, last) {
			break
		}
		if t, _ := tallies.Get(tx.DB, in); t.Stretch(by).Last.Compare(before) < 0 {
			people, last = append(people, t), slices.Clone(second)
		}
	}
	slices.SortFunc(people, func(a, b Tally) int { return b.Stretch(by).Last.Compare(a.Stretch(by).Last) })
	return people[:min(len(people), limit)]
}
