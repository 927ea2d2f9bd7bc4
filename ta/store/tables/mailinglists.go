package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/listbook"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// ListBook returns the book of mailing lists.
func (tx *Tx) ListBook() listbook.Book {
	return listbook.Book{Tx: tx.Tx, Now: tx.Now, Store: forLists{tx}}
}

// KeepHeld keeps mail that waits for a list's owner, at the owner's cost.
func (tx *Tx) KeepHeld(owner keys.Name, item target.Item) {
	tx.Charge(InternetPayer(owner), item.Weight())
	tx.Hold(item.Entry.Pointer.TISM, item.TISM, InternetPayer(owner), WithBody)
}

// ReleaseHeld undoes [Tx.KeepHeld].
func (tx *Tx) ReleaseHeld(owner keys.Name, item target.Item) {
	tx.Charge(InternetPayer(owner), -item.Weight())
	tx.Release(item.Entry.Pointer.TISM, InternetPayer(owner), WithBody)
	tx.Erased = true
}

// forLists is a transaction as a [listbook.Store].
type forLists struct{ tx *Tx }

func (s forLists) Target(id target.ID) (*target.Charter, keys.Name) { return s.tx.Board().Target(id) }

func (s forLists) Post(id target.EntryID) (*target.Item, bool) {
	e, _ := Entries.Get(s.tx.Tx, id[:])
	if item := s.tx.Item(e.Entry); item.TISM != nil {
		return &item, s.tx.NeedBody(e.Entry.Pointer.TISM, item.TISM) == nil
	}
	return nil, false
}

func (s forLists) Lists(id target.ID, message tism.ID) bool {
	return Spots.Any(s.tx.Tx, MessageKey(id, message))
}

func (s forLists) Marked(id target.ID, mark keys.Hash) bool {
	return Marks.Has(s.tx.Tx, MarkKey(id, mark))
}

func (s forLists) Spend(account keys.Name, amount int64) error {
	err := s.tx.Afford(Payer(account), max(0, amount), Ordinary, "the list's owner's")
	if err == nil {
		s.tx.Charge(Payer(account), amount)
	}
	return err
}

func (s forLists) Release(owner keys.Name, item target.Item) { s.tx.ReleaseHeld(owner, item) }

func (s forLists) Sending(list keys.Address) bool { return Backlogs.Any(s.tx.Tx, kv.Word(list)) }

func (s forLists) Remind(at tism.Time, list keys.Address) { s.tx.Schedule(at, tendList, kv.Key(list)) }

func (s forLists) Wake() { s.tx.Changes.Lists = true }
